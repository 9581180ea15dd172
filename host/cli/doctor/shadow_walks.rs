//! Shadow walks that stop and resume at every cell, against unbroken ones and against no grid.

use std::sync::Arc;

use gridray_kernels::entry::probe::{PausedWalk, ResumeWalks};
use gridray_kernels::math::Vec3;
use gridray_kernels::ray::{Ray, ShearedRay};
use gridray_kernels::trace::{AnyHit, test_every_primitive};

use super::scenes;
use super::{Finding, scattered};
use crate::accel::GridKind;
use crate::device::{Buffer, Device, DeviceError, cpu};
use crate::engine::PackedScene;

/// Each kind of shape, and a crowd that gets a finer grid. None is an outlier.
const SHAPES: &str = "
[[sphere]]
radius = 0.04
scatter = { count = 200, seed = 1, ball = { radius = 1 } }
[[sphere]]
radius = 0.004
scatter = { count = 600, seed = 2, ball = { radius = 0.15 } }
[[triangle]]
vertices = [[0, 0, 0], [0.2, 0, 0], [0, 0.2, 0]]
scatter = { count = 150, seed = 3, ball = { radius = 1 }, turn = 'any' }
[[cylinder]]
base = [0, 0, 0]
apex = [0, 0.2, 0]
radius = 0.02
scatter = { count = 100, seed = 4, ball = { radius = 1 }, turn = 'any' }
";
const RAYS: u32 = 512;
/// Far more than any walk here has, so that a broken one ends.
const MOST_CELLS: u32 = 2000;

pub fn check(device: &Arc<dyn Device>) -> Finding {
    let scene = scenes::read(SHAPES)?;
    let packed =
        [GridKind::Uniform, GridKind::Nested].map(|kind| scenes::pack(scene.clone(), kind));
    let rays: Vec<_> = (0..RAYS)
        .map(|index| ray(index, packed[0].geometry().space.scale))
        .collect();
    let shapes = packed[0].geometry().shapes();
    let is_blocked =
        |ray| test_every_primitive(&shapes, &ShearedRay::new(ray), &mut AnyHit).is_some();
    let blocked: Vec<_> = rays.iter().map(is_blocked).collect();
    let mut stops = 0;
    for scene in &packed {
        let kind = scene.parts[0].plan.kind;
        let unbroken = walk(&cpu::open(), scene, &rays, MOST_CELLS)?;
        let resumed = walk(device, scene, &rays, 1)?;
        let summary = |walk: &PausedWalk| (walk.cells, walk.route, walk.is_blocked == 1);
        for (index, (resumed, unbroken)) in resumed.iter().zip(&unbroken).enumerate() {
            let expected = (unbroken.cells, unbroken.route, blocked[index]);
            if summary(resumed) != expected || resumed.has_ended != 1 {
                return Err(format!(
                    "in the {kind:?} grid, {:?} ends as {resumed:?}; \
                     its cells, route and answer should be {expected:?}",
                    rays[index]
                )
                .into());
            }
            stops += resumed.cells;
        }
    }
    let blocked = blocked.iter().filter(|&&is_blocked| is_blocked).count();
    Ok(format!(
        "{RAYS} rays, {blocked} of them blocked, resume rightly at {stops} cells"
    ))
}

/// From a point in or around the shapes to a light among them.
fn ray(index: u32, scale: f64) -> Ray {
    let point = |first: u32, reach: f64| {
        let coordinate = |axis| (2.0 * scattered(index, first + axis as u32) - 1.0) * reach * scale;
        Vec3::from_fn(|axis, _| coordinate(axis) as f32)
    };
    let (from, to) = (point(0, 1.5), point(3, 0.5));
    Ray {
        far: 1.0,
        ..Ray::new(from, to - from)
    }
}

/// Launches until every walk has ended.
fn walk(
    device: &Arc<dyn Device>,
    packed: &Arc<PackedScene>,
    rays: &[Ray],
    most_cells: u32,
) -> Result<Vec<PausedWalk>, DeviceError> {
    let mut scheduler = scenes::scheduler(device);
    let scene = &mut scheduler.first().scene;
    scene.set_geometry(packed)?;
    let rays = Buffer::from_slice(device, rays)?;
    let mut walks = Buffer::<PausedWalk>::empty(device);
    walks.prepare_zeroed(rays.len())?;
    for _ in 0..MOST_CELLS {
        let kernel = ResumeWalks {
            accel: scene.accel().view(),
            rays: rays.slice(),
            walks: walks.slice_mut(),
            most_cells,
        };
        device.launch(&kernel, rays.len())?;
        if walks.to_vec()?.iter().all(|walk| walk.has_ended == 1) {
            break;
        }
    }
    walks.to_vec()
}
