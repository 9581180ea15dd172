//! A vast floor or a far speck at most doubles the tests per ray, and a spike adds only its own.

use std::path::Path;

use gridray::Ray;
use gridray::internals::accel::GridOptions;
use gridray_formats::{load, load_bytes};
use gridray_scene::{Bounds, Geometry, NO_INDEX, Triangle};

use crate::rays::ray;
use crate::scenes::blob;
use crate::stage::Stage;
use crate::support::exact::{self, Vector, across};
use crate::support::harness::{On, Test};
use crate::support::random::Random;
use crate::support::{data, scenes};

type Model = fn() -> Geometry;

pub fn tests() -> Vec<Test> {
    let own: [(&str, Model); 7] = [
        ("lone_sphere", || written("[[sphere]]\nradius = 0.5")),
        ("box", || written("[[box]]\nsize = 1")),
        ("cloud", || {
            written("[[sphere]]\nradius = 0.01\nscatter = { count = 8000, box = { size = 1 } }")
        }),
        ("blob", || {
            exact::geometry(&blob(&mut Random::new(0), 4, 0.05))
        }),
        ("torus", || {
            written("[[torus]]\nradius = 0.4\ntube_radius = 0.1")
        }),
        ("teapot", || {
            load(&scenes().join("teapot.toml")).unwrap().geometry
        }),
        ("castle", || {
            load(&scenes().join("castle.toml")).unwrap().geometry
        }),
    ];
    let bunny: Model = || load(&data("meshes/bun_zipper.ply.gz")).unwrap().geometry;
    let test = |(name, model): (&str, Model)| {
        Test::new(format!("effort::at_most_doubles::{name}"), move || {
            at_most_doubles(&model())
        })
    };
    own.map(test)
        .into_iter()
        .chain([test(("bunny", bunny)).needs_data()])
        .collect()
}

fn written(text: &str) -> Geometry {
    load_bytes(Path::new("model.toml"), text.as_bytes())
        .unwrap()
        .geometry
}

fn at_most_doubles(model: &Geometry) {
    let bounds = model.bounds().unwrap();
    let (center, size) = (bounds.center().coords, bounds.size().max());
    let stray = center + Vector::new(0.6, 0.5, -0.7) * 1e5 * size;
    let with = |triangles: &[[Vector; 3]]| {
        let mut geometry = model.clone();
        for points in triangles {
            let corners = [0, 1, 2].map(|corner| geometry.positions.len() as u32 + corner);
            geometry
                .positions
                .extend(points.map(nalgebra::Point3::from));
            geometry.triangles.push(Triangle {
                corners,
                normals: [NO_INDEX; 3],
                material: 0,
                object: 0,
                face: 0,
            });
        }
        geometry
    };
    let corner = |x: f64, z: f64| Vector::new(x * 1e5 * size, bounds.min.y, z * 1e5 * size);
    let floor =
        [1.0, -1.0].map(|side| [corner(-side, side), corner(side, side), corner(side, -side)]);
    let speck = [
        stray,
        stray + Vector::x() * 0.01 * size,
        stray + Vector::y() * 0.01 * size,
    ];
    let mut unused = model.clone();
    unused.positions.push(stray.into());
    let changed = [
        ("a floor", with(&floor)),
        ("a far speck", with(&[speck])),
        ("an unused vertex", unused),
    ];
    let alone = tests_per_ray(model.clone(), &bounds);
    for (change, geometry) in changed {
        let tests = tests_per_ray(geometry, &bounds);
        assert!(
            tests <= 2.0 * alone,
            "{change} takes the tests per ray from {alone} to {tests}"
        );
    }

    // One corner of a box is in half its triangles, so moving it makes another model.
    if model.triangles.len() > 12 {
        let corner = model.triangles[model.triangles.len() / 3].corners[0];
        let mut spiked = model.clone();
        spiked.positions[corner as usize] = stray.into();
        let own = (model.triangles.iter()).filter(|triangle| triangle.corners.contains(&corner));
        let (pairs, tests) = (own.count().div_ceil(2), tests_per_ray(spiked, &bounds));
        assert!(
            tests <= alone + pairs as f64,
            "a spike of {pairs} pairs takes the tests per ray from {alone} to {tests}"
        );
    }
}

/// Over a square picture that the model fills, with a shadow ray for each hit.
fn tests_per_ray(geometry: Geometry, model: &Bounds) -> f64 {
    const SIDE: u32 = 96;
    let (center, diagonal) = (model.center().coords, model.size().norm());
    let (sight, light) = (
        -Vector::new(0.25, 0.3, 0.85),
        center + Vector::new(1.0, 1.5, 0.8) * diagonal,
    );
    let [x, y] = across(sight).map(|axis| axis * sight.norm() * 20f64.to_radians().tan());
    let place = |pixel: u32| (f64::from(pixel) + 0.5) / f64::from(SIDE) * 2.0 - 1.0;
    let eye = |index| {
        ray(
            center - sight * diagonal,
            sight + x * place(index % SIDE) + y * place(index / SIDE),
        )
    };
    let eyes: Vec<_> = (0..SIDE * SIDE).map(eye).collect();

    let mut built = Stage::new(geometry)
        .build_with(&On::Cpu.open(), GridOptions::default(), true)
        .counting();
    let hits = built.closest_hits(&eyes);
    let shadows = eyes.iter().zip(hits).filter_map(|(eye, hit)| {
        let origin = eye.origin.coords + eye.direction * hit?.t * 0.999;
        Some(Ray {
            far: 1.0,
            ..ray(origin, light - origin)
        })
    });
    built.occluded(&shadows.collect::<Vec<_>>());
    let counters = built.profiler.unwrap().counters().unwrap().unwrap();
    assert!(counters.primary_hits > counters.primary / 5);
    counters.tests as f64 / counters.rays() as f64
}
