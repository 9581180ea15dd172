//! A scene in the kernels' form, ready for any device.

use std::sync::{Arc, Mutex, OnceLock};

use gridray_kernels::material::Uv;
use gridray_kernels::query::ShapeIds;
use nalgebra::Point3;
use rayon::prelude::*;

use super::auto::{Facts, Survey};
use super::once::once;
use super::shading::{PackedEnvironment, PackedMaterials, corner_uvs};
use crate::accel::{GridOptions, GridPlan, PackedGeometry, RenderSpace};
use crate::device::ElementType;
use crate::scene::{Bounds, Environment, Scene};

/// Clones share all large arrays, and a device uploads only those that it does not hold yet. What
/// only pictures or only queries need is packed on first use.
#[derive(Clone)]
pub struct PackedScene {
    source: Arc<Scene>,
    geometry: PackedGeometry,
    options: GridOptions,
    pub plan: GridPlan,
    /// Within this box, spheres move without a new plan for the grid.
    room: Option<Bounds>,
    facts: Arc<Facts>,
    attributes: Arc<Attributes>,
    exact_centers: OnceLock<Arc<Vec<[f64; 3]>>>,
    environment: LatestEnvironment,
}

/// What stays the same when spheres move.
#[derive(Default)]
struct Attributes {
    materials: OnceLock<PackedMaterials>,
    corner_uvs: OnceLock<Arc<Vec<Uv>>>,
    ids: OnceLock<Arc<Vec<ShapeIds>>>,
    triangle_normals: OnceLock<Arc<Vec<[f32; 3]>>>,
}

/// The environment that was packed last, which the next picture most likely has too.
type LatestEnvironment = Arc<Mutex<Option<(Environment, PackedEnvironment)>>>;

impl PackedScene {
    pub fn new(scene: impl Into<Arc<Scene>>, options: GridOptions) -> Self {
        Self::in_space(scene.into(), options, None, Arc::default())
    }

    /// Another frame of the same movie. It keeps this one's render space, so that what stands still
    /// is rounded the same way throughout.
    pub fn next_frame(&self, scene: Scene) -> Self {
        let environment = Arc::clone(&self.environment);
        Self::in_space(
            scene.into(),
            self.options,
            Some(self.geometry.space),
            environment,
        )
    }

    fn in_space(
        source: Arc<Scene>,
        options: GridOptions,
        space: Option<RenderSpace>,
        environment: LatestEnvironment,
    ) -> Self {
        let (geometry, subject) = PackedGeometry::in_space(&source.geometry, space);
        Self {
            plan: GridPlan::new(&geometry, options),
            room: subject.map(|subject| subject.grown_by(subject.size().max() / 2.0)),
            facts: Arc::new(Facts::with_subject(subject)),
            attributes: Arc::default(),
            exact_centers: OnceLock::new(),
            source,
            geometry,
            options,
            environment,
        }
    }

    /// The same scene to render with each sphere at `center(index)`, if the grid's plan still holds.
    /// Its source, and so its automatic view and light, stay this one's.
    pub fn with_centers(&self, center: impl Fn(usize) -> Point3<f64> + Sync) -> Option<Self> {
        let spheres = &self.source.geometry.spheres;
        let stays = |index: usize| spheres[index].center == center(index);
        let is_in_room = |index: usize| self.room.is_some_and(|room| room.holds(center(index)));
        // An outlier has bounds and an equation of its own, which would have to move with it.
        let plan_holds = self.geometry.outlier_spheres().all(stays)
            && (0..spheres.len())
                .into_par_iter()
                .all(|index| is_in_room(index) || stays(index));
        plan_holds.then(|| Self {
            geometry: self.geometry.with_centers(&center),
            exact_centers: OnceLock::new(),
            ..self.clone()
        })
    }

    /// Puts each sphere of the source at a new centre. Unless the plan holds, all is packed anew.
    pub fn move_spheres(&mut self, centers: &[Point3<f64>]) {
        let moved = self
            .with_centers(|index| centers[index])
            .map(|moved| moved.geometry);
        let spheres = Arc::make_mut(&mut self.source)
            .geometry
            .spheres
            .par_iter_mut();
        spheres
            .zip(centers)
            .for_each(|(sphere, center)| sphere.center = *center);
        match moved {
            Some(geometry) => {
                (self.geometry, self.facts, self.exact_centers) =
                    (geometry, Arc::default(), OnceLock::new());
            }
            None => *self = Self::new(Arc::clone(&self.source), self.options),
        }
    }

    pub fn source(&self) -> &Scene {
        &self.source
    }

    pub fn geometry(&self) -> &PackedGeometry {
        &self.geometry
    }

    pub fn survey(&self) -> Survey<'_> {
        Survey {
            scene: &self.source,
            facts: &self.facts,
        }
    }

    /// What to tell a user whose rays have origins of this type, if that is too coarse where the scene lies.
    pub fn precision_warning(&self, origins: ElementType) -> Option<String> {
        const SAMPLES: usize = 255;
        let (geometry, subject) = (&self.source.geometry, self.survey().subject()?);
        let farthest = subject.min.coords.amax().max(subject.max.coords.amax()) as f32;
        let step = f64::from(farthest.next_up() - farthest);
        let count = geometry.primitive_count();
        let sample = (0..count).step_by(count.div_ceil(SAMPLES));
        let sizes: Vec<_> = sample
            .map(|shape| geometry.shape(shape).bounds().size().max())
            .filter(|&size| size > 0.0)
            .collect();
        let are_finer = 2 * sizes.iter().filter(|&&size| size < step).count() > sizes.len();
        (origins == ElementType::F32 && are_finer).then(|| format!("the rays are float32, which steps by {step} where the scene lies, and that is more than most of its faces measure; give them as float64"))
    }

    pub(super) fn materials(&self) -> &PackedMaterials {
        once(&self.attributes.materials, || {
            PackedMaterials::new(&self.source, &self.geometry)
        })
    }

    pub(super) fn corner_uvs(&self) -> &Arc<Vec<Uv>> {
        once(&self.attributes.corner_uvs, || {
            corner_uvs(&self.source, &self.geometry).into()
        })
    }

    pub(super) fn ids(&self) -> &Arc<Vec<ShapeIds>> {
        once(&self.attributes.ids, || {
            self.geometry.ids(&self.source.geometry).into()
        })
    }

    pub(super) fn triangle_normals(&self) -> &Arc<Vec<[f32; 3]>> {
        once(&self.attributes.triangle_normals, || {
            self.geometry.triangle_normals(&self.source.geometry).into()
        })
    }

    /// The spheres' centres in render space, before rounding.
    pub(super) fn exact_centers(&self) -> &Arc<Vec<[f64; 3]>> {
        let (spheres, space) = (
            self.source.geometry.spheres.par_iter(),
            &self.geometry.space,
        );
        once(&self.exact_centers, || {
            Arc::new(
                spheres
                    .map(|sphere| space.exact(sphere.center).into())
                    .collect(),
            )
        })
    }

    pub(super) fn pack_environment(&self, environment: &Environment) -> PackedEnvironment {
        let latest = || self.environment.lock().expect("cloning does not panic");
        let is_same = |(other, _): &(Environment, _)| {
            let is_same_image = match (&environment.image, &other.image) {
                (Some(own), Some(other)) => Arc::ptr_eq(own, other) || own == other,
                (own, other) => own.is_none() && other.is_none(),
            };
            (environment.color, environment.rotation) == (other.color, other.rotation)
                && is_same_image
        };
        let known = latest().clone().filter(is_same);
        let packed =
            known.map_or_else(|| PackedEnvironment::new(environment), |(_, packed)| packed);
        *latest() = Some((environment.clone(), packed.clone()));
        packed
    }
}
