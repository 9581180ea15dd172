//! Instances as the integrators see them.

use cuda_std::GpuFloat;

use super::{Entered, Instance, RaySearch, TopLevel, WideRay};
use crate::aggregate::{Aggregate, Intersection, Line, Placement};
use crate::lights::Emitters;
use crate::math::wide::{self, Wide, narrow, widen};
use crate::math::{Vec3, fma, largest_magnitude, normalize_or};
use crate::observer::{Observer, RayKind};
use crate::query::{RenderSpace, ShapeIds};
use crate::ray::{Ray, ShearedRay};
use crate::scene_view::{SceneView, Sight};
use crate::shading::{Crossings, Filter, Medium, Surface, transmittance};
use crate::shapes::{Content, Hit};
use crate::trace::Variant;

/// The first world of an upper level, all of whose prototypes have the same materials.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct InstancedScene<'a> {
    pub top: TopLevel<'a>,
    /// No shape is stored in it, so each picture may centre it on its own camera.
    pub space: RenderSpace,
    pub shared: SceneView<'a>,
}

impl InstancedScene<'_> {
    #[inline(always)]
    fn search(&self, ray: &Ray) -> RaySearch<'_> {
        let unit = wide::inverse_of_power(self.space.scale());
        RaySearch {
            top: &self.top,
            ray: WideRay {
                origin: self.space.to_scene(widen(ray.origin)),
                direction: wide::scaled(widen(ray.direction), unit),
                near: ray.near.into(),
                far: ray.far.into(),
            },
            world: 0,
            skip: ShapeIds::NONE,
            leaves: None,
        }
    }

    #[inline(always)]
    fn line(&self, search: &RaySearch, slot: u32, far: f64) -> (&SceneView<'_>, SlotLine) {
        let instance = self.top.instances.get(slot);
        let line = SlotLine {
            entered: search.enter(slot, &instance, far),
            slot,
            near: search.ray.near,
            far,
        };
        (&self.top.prototype(&instance).scene, line)
    }
}

impl Aggregate for InstancedScene<'_> {
    const HAS_INSTANCES: bool = true;

    fn suits<V: Variant>(&self) -> bool {
        self.top.suits::<V>()
    }

    #[inline(always)]
    fn shared(&self) -> &SceneView<'_> {
        &self.shared
    }

    #[inline(always)]
    fn part(&self, slot: u32) -> &SceneView<'_> {
        &self.top.prototype(self.top.instances.at(slot)).scene
    }

    #[inline(always)]
    fn placement(&self, slot: u32) -> impl Placement {
        InSlot {
            scene: self,
            instance: self.top.instances.at(slot),
            slot,
        }
    }

    #[inline(always)]
    fn intersect<V: Variant, const FULL: bool>(
        &self,
        (kind, ray): (RayKind, &Ray),
        sight: Option<Sight>,
        observer: &mut impl Observer,
    ) -> Intersection {
        observer.ray(kind, ray);
        let (search, sight) = (self.search(ray), sight.unwrap_or(Sight::culling(false)));
        let mut best = Intersection {
            slot: u32::MAX,
            ..Intersection::along(ray, Hit::none(ray.far))
        };
        let mut far = search.ray.far;
        if let Some(mut slots) = search.slots() {
            while let Some(slot) = search.next(&mut slots, far) {
                observer.instance(slot);
                let (part, line) = self.line(&search, slot, far);
                let hit = part.first_hit::<V, FULL>(&line, sight, observer);
                if hit.is_some() && (line.entered.t(&hit) < far || slot < best.slot) {
                    (far, best) = (line.entered.t(&hit), line.intersection(&hit));
                }
            }
        }
        observer.instance(best.slot);
        observer.outcome(kind, &best.hit);
        best
    }

    /// Slots come in no order, so each has its own media. The ray's first medium counts only if it meets the
    /// surface of none.
    #[inline(always)]
    fn transmittance<V: Variant>(
        &self,
        (ray, mut medium): (&Ray, Medium),
        filter: &impl Filter,
        observer: &mut impl Observer,
    ) -> Vec3 {
        observer.ray(RayKind::Shadow, ray);
        let (search, mut light) = (self.search(ray), Vec3::repeat(1.0));
        if let Some(mut slots) = search.slots() {
            while let Some(slot) = search.next(&mut slots, search.ray.far) {
                observer.instance(slot);
                let (part, line) = self.line(&search, slot, search.ray.far);
                let mut crossings = Crossings::new(ray, Medium::CLEAR);
                let (passed, hit) =
                    transmittance::<V, _>((part, &line), filter, &mut crossings, observer);
                light.component_mul_assign(&passed);
                if largest_magnitude(light) == 0.0 {
                    observer.outcome(RayKind::Shadow, &line.intersection(&hit).hit);
                    return light;
                }
                if crossings.has_met_medium {
                    medium = Medium::CLEAR;
                }
            }
        }
        observer.outcome(RayKind::Shadow, &Hit::none(ray.far));
        light.component_mul(&Crossings::new(ray, medium).rest(&self.shared.appearance.materials))
    }

    #[inline(always)]
    fn emitter_spread(
        &self,
        content: Content,
        at: &Intersection,
        _surface: &Surface,
        origin: Vec3,
    ) -> f32 {
        let (part, placement) = (self.part(at.slot), self.placement(at.slot));
        let direction = normalize_or(at.direction, Vec3::z());
        let surface = part.bare_surface(content, at.position, direction, &at.hit);
        let origin = placement.point_to_part(origin);
        Emitters::area_per_steradian(&part.accel.shapes, content, &at.hit, &surface, origin)
            * placement.emitter_factor(placement.direction_from_part(direction))
    }
}

struct SlotLine {
    entered: Entered,
    slot: u32,
    near: f64,
    far: f64,
}

impl Line for SlotLine {
    #[inline(always)]
    fn sheared(&self) -> &ShearedRay {
        &self.entered.sheared
    }

    #[inline(always)]
    fn covers(&self, hit: &Hit) -> bool {
        let t = self.entered.t(hit);
        (t > self.near) & (t <= self.far)
    }

    #[inline(always)]
    fn intersection(&self, hit: &Hit) -> Intersection {
        Intersection {
            hit: Hit {
                w: self.entered.t(hit) as f32,
                ..*hit
            },
            slot: self.slot,
            position: self.entered.sheared.point(hit.w),
            direction: self.entered.local.direction,
        }
    }
}

struct InSlot<'a> {
    scene: &'a InstancedScene<'a>,
    instance: &'a Instance,
    slot: u32,
}

impl InSlot<'_> {
    /// The length in the scene of a unit of render space.
    #[inline(always)]
    fn unit(&self) -> f64 {
        wide::inverse_of_power(self.scene.space.scale())
    }

    #[inline(always)]
    fn vector_to_part(&self, vector: Vec3) -> Wide {
        wide::times(
            &self.instance.to_local,
            wide::scaled(widen(vector), self.unit()),
        )
    }
}

impl Placement for InSlot<'_> {
    #[inline(always)]
    fn point_to_part(&self, point: Vec3) -> Vec3 {
        narrow(
            self.instance
                .local_point(self.scene.space.to_scene(widen(point))),
        )
    }

    #[inline(always)]
    fn direction_to_part(&self, unit: Vec3) -> (Vec3, f32) {
        let way = self.vector_to_part(unit);
        let length = wide::length(way);
        (narrow(wide::scaled(way, 1.0 / length)), length as f32)
    }

    #[inline(always)]
    fn direction_from_part(&self, unit: Vec3) -> Vec3 {
        let linear = self.scene.top.pose(self.slot).linear;
        narrow(wide::normalized(wide::times(&linear, widen(unit))))
    }

    #[inline(always)]
    fn normal_from_part(&self, unit: Vec3) -> Vec3 {
        self.instance.scene_normal(unit)
    }

    #[inline(always)]
    fn surface_from_part(&self, surface: Surface) -> Surface {
        let InstancedScene { top, space, .. } = self.scene;
        let position = narrow(space.exact(top.scene_point(self.slot, widen(surface.position))));
        // A step along this vector raises a point over the part's surface by the square of its length.
        let gradient = wide::times(
            &wide::transposed(&self.instance.to_local),
            widen(surface.normal),
        );
        let clearance = f64::from(surface.clearance) / (wide::length(gradient) * self.unit());
        Surface {
            position,
            normal: self.normal_from_part(surface.normal),
            shading_normal: self.normal_from_part(surface.shading_normal),
            clearance: fma(
                Surface::CLEARANCE,
                largest_magnitude(position),
                clearance as f32,
            ),
            ..surface
        }
    }

    #[inline(always)]
    fn emitter_factor(&self, direction: Vec3) -> f32 {
        let (to_local, unit) = (&self.instance.to_local, self.unit());
        let stretch = wide::length(self.vector_to_part(direction)) / unit;
        let solid_angle =
            GpuFloat::abs(wide::determinant(to_local)) / (stretch * stretch * stretch);
        (solid_angle * Instance::area_scale(to_local) / (unit * unit)) as f32
    }
}
