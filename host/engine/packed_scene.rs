//! A scene in the kernels' form, ready for any device.

use std::sync::{Arc, Mutex, OnceLock};

use gridray_kernels::material::Uv;
use gridray_kernels::query::{Copies, ShapeIds};
use nalgebra::Point3;
use rayon::prelude::*;

use super::auto::{Facts, Survey};
use super::once::once;
use super::parts::{self, Part, ShapeName, Slots};
use super::shading::{PackedEnvironment, PackedMaterials, corner_uvs};
use crate::accel::outliers::Selection;
use crate::accel::{GridOptions, PackedGeometry, RenderSpace, clusters, find_subject};
use crate::device::ElementType;
use crate::scene::{Bounds, Environment, Scene};

/// Clones share all large arrays, and a device uploads only those that it does not hold yet. What
/// only pictures or only queries need is packed on first use.
#[derive(Clone)]
pub struct PackedScene {
    source: Arc<Scene>,
    /// What the automatic choices look at, if the source has instances.
    stand_in: Option<Arc<Scene>>,
    /// There is at least one.
    pub parts: Vec<Part>,
    /// Present unless the scene is one part that stands where it is.
    slots: Option<Arc<Slots>>,
    /// Where lights and rays are. With slots, each picture may move its centre.
    space: RenderSpace,
    options: GridOptions,
    /// Within this box, spheres move without a new plan for the grid.
    room: Option<Bounds>,
    facts: Arc<Facts>,
    attributes: Arc<Attributes>,
    environment: LatestEnvironment,
}

/// What stays the same when spheres move.
#[derive(Default)]
struct Attributes {
    materials: OnceLock<PackedMaterials>,
    ids: OnceLock<Vec<Arc<Vec<ShapeIds>>>>,
    copies: OnceLock<Arc<Vec<Copies>>>,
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
        Self::in_space(scene.into(), self.options, Some(self.space), environment)
    }

    fn in_space(
        source: Arc<Scene>,
        options: GridOptions,
        space: Option<RenderSpace>,
        environment: LatestEnvironment,
    ) -> Self {
        let (shapes, stand_in) = (&source.geometry, source.stand_in().map(Arc::new));
        let selection = Selection::new(shapes);
        let clusters = selection
            .rest
            .and_then(|rest| clusters::of_geometry(shapes, &rest));
        let subject = match &stand_in {
            Some(stand_in) => find_subject(&stand_in.geometry),
            None => selection.subject(shapes),
        };
        let (parts, slots, space) = if clusters.is_none() && stand_in.is_none() {
            let space = space.unwrap_or_else(|| RenderSpace::around(selection.rest.as_ref()));
            let geometry = PackedGeometry::in_space(shapes, &selection, space);
            (vec![Part::whole(geometry, options)], None, space)
        } else {
            let (parts, slots) = parts::divide(shapes, clusters, subject, options);
            let space = space.unwrap_or_else(|| RenderSpace::around(subject.as_ref()));
            (parts, Some(Arc::new(slots)), space)
        };
        Self {
            room: subject.map(|subject| subject.grown_by(subject.size().max() / 2.0)),
            facts: Arc::new(Facts::with_subject(subject)),
            attributes: Arc::default(),
            source,
            stand_in,
            parts,
            slots,
            space,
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
        let plan_holds = self.slots.is_none()
            && self.geometry().outlier_spheres().all(stays)
            && (0..spheres.len())
                .into_par_iter()
                .all(|index| is_in_room(index) || stays(index));
        plan_holds.then(|| {
            let mut moved = self.clone();
            moved.parts[0].geometry = self.geometry().with_centers(&center);
            moved.parts[0].exact_centers = OnceLock::new();
            moved
        })
    }

    /// Puts each sphere of the source at a new centre. Unless the plan holds, all is packed anew.
    pub fn move_spheres(&mut self, centers: &[Point3<f64>]) {
        let moved = self
            .with_centers(|index| centers[index])
            .map(|moved| moved.parts);
        let spheres = Arc::make_mut(&mut self.source)
            .geometry
            .spheres
            .par_iter_mut();
        spheres
            .zip(centers)
            .for_each(|(sphere, center)| sphere.center = *center);
        match moved {
            Some(parts) => (self.parts, self.facts) = (parts, Arc::default()),
            None => *self = Self::new(Arc::clone(&self.source), self.options),
        }
    }

    pub fn source(&self) -> &Scene {
        &self.source
    }

    /// That of the first part, which is all unless there are slots.
    pub fn geometry(&self) -> &PackedGeometry {
        &self.parts[0].geometry
    }

    pub fn slots(&self) -> Option<&Slots> {
        self.slots.as_deref()
    }

    pub fn space(&self) -> &RenderSpace {
        &self.space
    }

    /// The part in a slot, and the first ids there. Without slots, any number will do.
    pub(super) fn part_in(&self, slot: u32) -> (usize, ShapeIds) {
        let member = self.slots().map(|slots| slots.members[slot as usize]);
        member.map_or((0, ShapeIds::ZERO), |member| {
            (member.prototype as usize, member.first_ids)
        })
    }

    /// What the file calls the kernels' shape number `shape` in a slot.
    pub fn name(&self, slot: u32, shape: u32) -> ShapeName {
        let (part, first) = self.part_in(slot);
        self.parts[part].name(&self.source.geometry, shape, &first)
    }

    pub fn survey(&self) -> Survey<'_> {
        Survey {
            scene: self.stand_in.as_ref().unwrap_or(&self.source),
            facts: &self.facts,
        }
    }

    /// What to tell a user whose rays have origins of this type, if that is too coarse where the scene lies.
    pub fn precision_warning(&self, origins: ElementType) -> Option<String> {
        const SAMPLES: usize = 255;
        let (geometry, subject) = (&self.survey().scene.geometry, self.survey().subject()?);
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
            PackedMaterials::new(&self.source, (&self.parts, self.slots()), &self.space)
        })
    }

    pub(super) fn corner_uvs(&self, part: usize) -> &Arc<Vec<Uv>> {
        let part = &self.parts[part];
        once(&part.attributes.corner_uvs, || {
            corner_uvs(
                &self.source.materials,
                part.shapes(&self.source.geometry),
                &part.geometry,
            )
            .into()
        })
    }

    pub(super) fn ids(&self, part: usize) -> &Arc<Vec<ShapeIds>> {
        &once(&self.attributes.ids, || {
            parts::ids(&self.source.geometry, &self.parts)
        })[part]
    }

    /// It is empty if the file repeats no object.
    pub(super) fn copies(&self) -> &Arc<Vec<Copies>> {
        once(&self.attributes.copies, || {
            parts::copies(&self.source.geometry).into()
        })
    }

    /// The number of the file's instances: the copies of all its objects.
    pub fn instance_count(&self) -> usize {
        let geometry = &self.source.geometry;
        self.copies().last().map_or(geometry.objects.len(), |last| {
            last.first_instance as usize
                + geometry.copies_of(geometry.objects.len() as u32 - 1).0 as usize
        })
    }

    pub(super) fn triangle_normals(&self, part: usize) -> &Arc<Vec<[f32; 3]>> {
        let part = &self.parts[part];
        once(&part.attributes.triangle_normals, || {
            part.geometry
                .triangle_normals(part.shapes(&self.source.geometry))
                .into()
        })
    }

    /// The centres of a part's spheres in its space, before rounding.
    pub(super) fn exact_centers(&self, part: usize) -> &Arc<Vec<[f64; 3]>> {
        let part = &self.parts[part];
        let (spheres, space) = (
            part.shapes(&self.source.geometry).spheres.par_iter(),
            &part.geometry.space,
        );
        once(&part.exact_centers, || {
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
