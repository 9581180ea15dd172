//! Every device builds the same grid, first time and again, and gives the same answers from it.

use std::sync::Arc;

use gridray::internals::accel::{
    BuildOptions, DeviceAccel, DeviceGrid, GridKind, GridOptions, GridPlan, PackedGeometry,
};
use gridray::internals::device::Device;
use gridray_scene::Geometry;

use crate::scenes::{RECIPES, Sample};
use crate::stage::{GRIDS, NESTED, Stage, UNIFORM, grid};
use crate::support::exact::{self, Shape};
use crate::support::harness::{On, Test};
use crate::support::random::{Random, seeds};
use crate::support::{data, scene_names, scenes};
use crate::{device_tests, rays, tests};

pub fn tests() -> Vec<Test> {
    let on_gpu = tests![
        random_scenes_build_alike,
        queries_are_identical_across_batches
    ];
    let mut tests: Vec<_> = on_gpu.into_iter().map(Test::needs_gpu).collect();
    tests.extend(device_tests![
        moved_spheres_rebuild_as_they_would_build,
        sorting_the_primitives_changes_no_cell
    ]);
    tests.extend(tests![a_budget_is_kept_and_used]);
    for name in scene_names() {
        let title = format!("builds::file_builds_alike::{name}");
        tests.push(Test::new(title, move || file_builds_alike(&scenes().join(name))).needs_gpu());
    }
    for name in [
        "meshes/sponza_dabrovic.obj.gz",
        "meshes/sibenik.obj.gz",
        "spd/rings.nff",
        "spd/tree.nff",
    ] {
        let title = format!("builds::file_builds_alike::{name}");
        tests.push(
            Test::new(title, move || file_builds_alike(&data(name)))
                .needs_gpu()
                .needs_data(),
        );
    }
    tests
}

/// The same cells, and the same set of references in each.
#[track_caller]
fn assert_same_grid(ours: &DeviceGrid, theirs: &DeviceGrid, context: &str) {
    assert_eq!(
        (ours.summary(), ours.layout),
        (theirs.summary(), theirs.layout),
        "{context}"
    );
    assert!(
        ours.cells.to_vec().unwrap() == theirs.cells.to_vec().unwrap(),
        "{context}: the cells differ"
    );
    let [ours, theirs] = [ours, theirs].map(crate::structure::leaves);
    assert_eq!(ours.len(), theirs.len(), "{context}");
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs, "{context}");
    }
}

/// Each leaf's references in their order, without the words between the lists.
fn lists_as_stored(grid: &DeviceGrid) -> Vec<u32> {
    let (cells, references) = (
        grid.cells.to_vec().unwrap(),
        grid.references.to_vec().unwrap(),
    );
    let leaves = cells
        .into_iter()
        .filter(|cell| !cell.is_link())
        .map(|leaf| leaf.list());
    let references = gridray_kernels::slice::Slice::from_slice(&references);
    let mut primitives = Vec::new();
    for mut list in leaves.chain(grid.lists.to_vec().unwrap()) {
        while !list.is_empty() {
            primitives.push(list.pop(&references));
        }
    }
    primitives
}

fn builds_alike(gpu: &Arc<dyn Device>, geometry: Geometry, grids: &[GridOptions], name: &str) {
    let stage = Stage::new(geometry);
    for &grid in grids {
        let cpu = On::Cpu.open();
        let (mut ours, theirs) = (stage.build(gpu, grid), stage.build(&cpu, grid));
        assert_same_grid(ours.grid(), theirs.grid(), &format!("{name}, {grid:?}"));
        ours.scene
            .accel_mut()
            .build(&ours.packed.parts[0].plan)
            .unwrap();
        assert_same_grid(
            ours.grid(),
            theirs.grid(),
            &format!("{name}, {grid:?}, rebuilt"),
        );
        let [ours, theirs] =
            [gpu, &cpu].map(|device| lists_as_stored(stage.build_with(device, grid, true).grid()));
        assert!(
            ours == theirs,
            "{name}, {grid:?}: the sorted references differ"
        );
    }
}

fn random_scenes_build_alike() {
    let gpu = On::Gpu.open();
    for (name, recipe) in RECIPES {
        for seed in seeds(2) {
            let sample = Sample::new(recipe, seed, &mut Random::new(seed));
            builds_alike(
                &gpu,
                exact::geometry(&sample.shapes),
                &GRIDS,
                &format!("{name}, seed {seed}"),
            );
        }
    }
}

fn file_builds_alike(path: &std::path::Path) {
    let geometry = gridray_formats::load(path).unwrap().geometry;
    builds_alike(&On::Gpu.open(), geometry, &[UNIFORM, NESTED], "the file");
}

fn cloud(count: usize, radius: f64) -> Stage {
    let random = &mut Random::new(0);
    let shapes: Vec<_> = (0..count)
        .map(|_| Shape::Sphere(random.point(), radius))
        .collect();
    Stage::new(exact::geometry(&shapes))
}

fn accel(device: &Arc<dyn Device>, geometry: &PackedGeometry, plan: &GridPlan) -> DeviceAccel {
    let mut accel = DeviceAccel::new(
        device,
        BuildOptions {
            keeps_scratch: true,
            ..BuildOptions::default()
        },
    );
    accel.update(geometry, plan).unwrap();
    accel
}

fn sorting_the_primitives_changes_no_cell(on: On) {
    let (device, stage) = (on.open(), cloud(20_000, 0.01));
    for grid in [UNIFORM, NESTED] {
        let mut plan = GridPlan::new(&stage.packed, grid);
        let unsorted = accel(&On::Cpu.open(), &stage.packed, &plan);
        assert!(!std::mem::replace(&mut plan.sorts_primitives, true));
        let sorted = accel(&device, &stage.packed, &plan);
        assert_same_grid(sorted.grid(), unsorted.grid(), &format!("{grid:?}"));
    }
}

/// The cloud swells, flattens and gathers, so the buffers that are reused both grow and shrink.
fn moved_spheres_rebuild_as_they_would_build(on: On) {
    let (device, stage) = (on.open(), cloud(5000, 0.02));
    for grid in [UNIFORM, NESTED] {
        let plan = GridPlan::new(&stage.packed, grid);
        let mut reused = accel(&device, &stage.packed, &plan);
        for (frame, (power, height)) in [(1, 3.0), (1, 0.01), (5, 1.0), (1, 1.0)]
            .into_iter()
            .enumerate()
        {
            let mut moved = stage.packed.clone();
            for sphere in Arc::make_mut(&mut moved.spheres) {
                sphere.center = sphere.center.map(|x| (2.0 * x).powi(power) / 2.0);
                sphere.center.y *= height;
            }
            reused.update(&moved, &plan).unwrap();
            let fresh = accel(&On::Cpu.open(), &moved, &plan);
            assert_same_grid(
                reused.grid(),
                fresh.grid(),
                &format!("{grid:?}, frame {frame}"),
            );
        }
    }
}

fn a_budget_is_kept_and_used() {
    let (cpu, stage) = (On::Cpu.open(), cloud(20_000, 0.01));
    for kind in [GridKind::Uniform, GridKind::Nested] {
        let summary = |memory| stage.build(&cpu, grid(kind, memory)).grid().summary();
        let full = summary(None).bytes;
        for budget in [full * 9 / 10, full / 2] {
            let coarser = summary(Some(budget));
            assert!(
                (budget / 4..=budget).contains(&coarser.bytes),
                "{coarser:?} for {budget}"
            );
        }
        assert_eq!(summary(Some(0)).top_level, [1; 3]);
    }
}

/// A mesh, spheres and a mixture each run a kernel of their own, and counting a fourth.
fn queries_are_identical_across_batches() {
    let devices = [On::Gpu.open(), On::Cpu.open()];
    let cases = [
        ("closed_mesh", NESTED, false),
        ("even_spheres", UNIFORM, false),
        ("vast_floor", NESTED, false),
        ("strays", UNIFORM, true),
    ];
    for (name, grid, counts) in cases {
        let (random, recipe) = (
            &mut Random::new(0),
            RECIPES.iter().find(|recipe| recipe.0 == name).unwrap().1,
        );
        let sample = Sample::new(recipe, 1, random);
        let stage = Stage::new(exact::geometry(&sample.shapes));
        // A prime number of them, so that no two batches are alike.
        let some = rays::varied(&sample, 100_003, random);
        let rays: Vec<_> = some
            .into_iter()
            .cycle()
            .take(2 * devices[0].batch_size() as usize + 77)
            .collect();
        let [(ours, our_counts), (theirs, their_counts)] = devices.each_ref().map(|device| {
            let built = stage.build_with(device, grid, true);
            let mut built = if counts { built.counting() } else { built };
            let answers = (
                built.closest_hits(&rays),
                built.occluded(&rays),
                built.scattered(&rays),
            );
            (
                answers,
                built.profiler.map(|profiler| profiler.counters().unwrap()),
            )
        });
        assert!(ours.0.iter().flatten().count() > rays.len() / 4);
        for (index, ray) in rays.iter().enumerate() {
            assert_eq!(
                (ours.0[index], ours.1[index], ours.2[index]),
                (theirs.0[index], theirs.1[index], theirs.2[index]),
                "{name}, ray {index}: {ray:?}"
            );
        }
        assert_eq!(our_counts, their_counts, "{name}");
    }
}
