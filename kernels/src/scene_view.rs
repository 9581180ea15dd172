//! Shapes together with how they look, and rays through those that have holes.

use crate::material::{Appearance, Bsdf, Material, Point};
use crate::math::{Basis, Vec3, dot, hash, largest_magnitude, normalize_or};
use crate::observer::Observer;
use crate::ray::{Ray, ShearedRay};
use crate::sampling::unit;
use crate::shading::{Surface, Surfaces};
use crate::shapes::{Content, Hit, Shapes};
use crate::trace::{Accel, HitAction, HitFilter, Traversal, Variant};

#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct SceneView<'a> {
    pub accel: Accel<'a>,
    pub surfaces: Surfaces<'a>,
    pub appearance: Appearance<'a>,
    /// The flags of all materials together.
    pub flags: u32,
}

impl SceneView<'_> {
    #[inline(always)]
    pub fn point(&self, content: Content, hit: &Hit, position: Vec3) -> Point<'_> {
        let material = self.surfaces.material(&self.accel.shapes, content, hit);
        Point::new(
            &self.appearance,
            &self.accel.shapes,
            content,
            hit,
            position,
            material,
        )
    }

    /// Whether the material at a hit has any of the flags.
    #[inline(always)]
    pub fn is(&self, content: Content, hit: &Hit, flags: u32) -> bool {
        self.flags & flags != 0 && {
            let material = self.surfaces.material(&self.accel.shapes, content, hit);
            self.appearance.materials.get(material).is(flags)
        }
    }

    /// The closest hit that is not in a hole. Textures are read between searches, not during them,
    /// which keeps the walk short.
    #[inline(always)]
    pub fn first_hit<V: Variant>(&self, sheared: &ShearedRay, observer: &mut impl Observer) -> Hit {
        let mut traversal = Traversal::<V>::new(&self.accel, sheared);
        let mut after = After {
            shapes: &self.accel.shapes,
            passed: Hit::none(f32::NEG_INFINITY),
        };
        loop {
            let hit = traversal.search(&mut after, observer);
            if !hit.is_some() || !self.is(V::CONTENT, &hit, Material::MASKED | Material::BLENDED) {
                return hit;
            }
            // Adding zero gives either zero the same bits.
            let bits = |value: f32| (value + 0.0).to_bits();
            let luck = hash(
                hash(hash(bits(sheared.offset[0]) ^ hit.shape) ^ bits(sheared.offset[1]))
                    ^ bits(hit.w),
            );
            if unit(luck)
                < self
                    .point(V::CONTENT, &hit, sheared.point(hit.w))
                    .coverage()
            {
                return hit;
            }
            after.passed = hit;
        }
    }

    /// The surface at a hit whose `w` is the ray's `t`, with its normal map applied.
    #[inline(always)]
    pub fn surface(
        &self,
        content: Content,
        ray: &Ray,
        direction: Vec3,
        hit: &Hit,
    ) -> (Surface, Point<'_>) {
        let travel = ray.direction * hit.w;
        let position = ray.origin + travel;
        let mut surface = self
            .surfaces
            .at(&self.accel.shapes, content, position, direction, hit);
        // Going by `t` takes a few more roundings, each of the size of the whole way.
        surface.clearance += 4.0 * f32::EPSILON * largest_magnitude(travel);
        let point = self.point(content, hit, position);
        surface.shading_normal = point.shading_normal(&surface);
        (surface, point)
    }

    /// How a surface scatters into a ray of unit `direction`, and the basis in which it does.
    #[inline(always)]
    pub fn bsdf(&self, surface: &Surface, point: &Point, direction: Vec3) -> (Bsdf, Basis) {
        /// At a silhouette a smooth normal can face away, and is turned back this far.
        const LEAST_COSINE: f32 = 1.0 / 1024.0;
        let mut normal = surface.shading_normal;
        let cosine = -dot(normal, direction);
        if cosine < LEAST_COSINE {
            normal = normalize_or(normal - direction * (LEAST_COSINE - cosine), -direction);
        }
        let basis = Basis::around(normal);
        let (params, view) = (point.params(point.dye()), basis.to_local(-direction));
        (
            Bsdf::new(&params, view, surface.is_entering, &self.appearance.albedos),
            basis,
        )
    }
}

/// Keeps the first hit after `passed`.
struct After<'a> {
    shapes: &'a Shapes<'a>,
    passed: Hit,
}

impl HitFilter for After<'_> {
    #[inline(always)]
    fn filter(&mut self, hit: &Hit) -> HitAction {
        if self.shapes.comes_before(&self.passed, hit) {
            HitAction::Keep
        } else {
            HitAction::Ignore
        }
    }
}
