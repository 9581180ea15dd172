//! A scene that is ready to be traced, in any grid on any device.

use std::sync::Arc;

use gridray::internals::accel::{BuildOptions, DeviceGrid, GridKind, GridOptions, PackedGeometry};
use gridray::internals::device::{Device, Launcher, Profiler};
use gridray::internals::engine::{DeviceScene, PackedScene, RayCaster};
use gridray::internals::{closest_hits, occlusions};
use gridray::{ArrayMut, Field, Hit, HitsMut, Ray, Rays};
use gridray_scene::{Geometry, Scene};

pub const UNIFORM: GridOptions = grid(GridKind::Uniform, None);
pub const NESTED: GridOptions = grid(GridKind::Nested, None);
/// Both kinds, also with too little memory and with none.
pub const GRIDS: [GridOptions; 5] = [
    UNIFORM,
    NESTED,
    grid(GridKind::Uniform, Some(8_000)),
    grid(GridKind::Nested, Some(60_000)),
    grid(GridKind::Nested, Some(0)),
];

pub const fn grid(kind: GridKind, memory: Option<u64>) -> GridOptions {
    GridOptions {
        kind: Some(kind),
        memory,
    }
}

pub struct Stage {
    pub scene: Arc<Scene>,
    pub packed: PackedGeometry,
}

/// A stage in one grid on one device.
pub struct Built {
    pub packed: Arc<PackedScene>,
    pub scene: DeviceScene,
    pub caster: RayCaster,
    /// It counts the work of all queries so far.
    pub profiler: Option<Profiler>,
}

impl Stage {
    pub fn new(geometry: Geometry) -> Self {
        Self {
            packed: PackedGeometry::new(&geometry),
            scene: Arc::new(Scene {
                geometry,
                ..Scene::default()
            }),
        }
    }

    pub fn build(&self, device: &Arc<dyn Device>, grid: GridOptions) -> Built {
        self.build_with(device, grid, false)
    }

    /// With `sorts_references`, all devices make the same tests in the same order.
    pub fn build_with(
        &self,
        device: &Arc<dyn Device>,
        grid: GridOptions,
        sorts_references: bool,
    ) -> Built {
        let options = BuildOptions {
            keeps_scratch: true,
            sorts_references,
            expected_rays: None,
        };
        self.build_as(device, grid, options)
    }

    pub fn build_as(
        &self,
        device: &Arc<dyn Device>,
        grid: GridOptions,
        options: BuildOptions,
    ) -> Built {
        let packed = Arc::new(PackedScene::new(Arc::clone(&self.scene), grid));
        let mut scene = DeviceScene::new(device, options);
        scene.set_geometry(&packed).unwrap();
        Built {
            packed,
            scene,
            caster: RayCaster::new(device),
            profiler: None,
        }
    }
}

impl Built {
    pub fn counting(self) -> Self {
        Self {
            profiler: Some(Profiler::counting(self.scene.device()).unwrap()),
            ..self
        }
    }

    pub fn grid(&self) -> &DeviceGrid {
        self.scene.accel().grid()
    }

    pub fn closest_hits(&mut self, rays: &[Ray]) -> Vec<Option<Hit>> {
        closest_hits(
            &mut self.caster,
            (&mut self.scene, &self.packed),
            rays,
            self.profiler.as_mut(),
        )
        .unwrap()
    }

    pub fn occluded(&mut self, rays: &[Ray]) -> Vec<bool> {
        occlusions(
            &mut self.caster,
            (&mut self.scene, &self.packed),
            rays,
            self.profiler.as_mut(),
        )
        .unwrap()
    }

    /// Each ray's `t` from the persistent kernels, which scattered rays get. Their occlusion must agree
    /// with a `t` in f32, for which the limits of arrays hold.
    pub fn scattered(&mut self, rays: &[Ray]) -> Vec<f64> {
        let (origins, directions): (Vec<[f64; 3]>, Vec<[f64; 3]>) = rays
            .iter()
            .map(|ray| {
                (
                    <[f64; 3]>::from(ray.origin),
                    <[f64; 3]>::from(ray.direction),
                )
            })
            .unzip();
        let (near, far): (Vec<_>, Vec<_>) = rays.iter().map(|ray| (ray.near, ray.far)).unzip();
        let (mut t, mut occluded) = (vec![0.0_f64; rays.len()], vec![0_u8; rays.len()]);
        let rays = Rays::new(&origins[..], &directions[..])
            .near(&near[..])
            .far(&far[..])
            .coherent(false);
        let device = Arc::clone(self.scene.device());
        let launcher = &mut Launcher::new(device.stream());
        let mut narrow = vec![0.0_f32; t.len()];
        for output in [ArrayMut::from(&mut t[..]), ArrayMut::from(&mut narrow[..])] {
            let hits = &mut HitsMut::new().with(Field::T, output);
            self.caster
                .intersect((&mut self.scene, &self.packed), &rays, hits, launcher)
                .unwrap();
        }
        self.caster
            .intersect(
                (&mut self.scene, &self.packed),
                &rays,
                &mut HitsMut::new().with(Field::Occluded, &mut occluded[..]),
                launcher,
            )
            .unwrap();
        assert!(narrow.iter().map(|t| u8::from(t.is_finite())).eq(occluded));
        t
    }
}
