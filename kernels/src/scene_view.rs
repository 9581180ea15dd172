//! Shapes together with how they look, and rays through those that have holes or hidden backs.
//!
//! Where a method or a kernel is generic over `FULL`, the one without leaves out all of [`Material::FULL`].

use crate::aggregate::Line;
use crate::material::{Appearance, Bsdf, LayeredBsdf, Lookup, Material, Point, Slots};
use crate::math::{Basis, Vec3, dot, hash, largest_magnitude};
use crate::observer::Observer;
use crate::ray::{Ray, ShearedRay};
use crate::sampling::unit;
use crate::shading::{Surface, Surfaces};
use crate::shapes::{Content, Hit, Primitive, Shapes};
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

/// Which surfaces a ray passes through.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    /// Whether the backs of [`Material::CULLED`] triangles are among them.
    pub culls: bool,
    /// Whether a blended surface counts where its alpha is at least a half, and not by chance.
    pub is_definite: bool,
}

impl Sight {
    /// That of a ray of a picture.
    #[inline(always)]
    pub fn culling(culls: bool) -> Self {
        Self {
            culls,
            is_definite: false,
        }
    }
}

/// The `slots` in a full kernel, and none in another.
#[inline(always)]
pub const fn slots_if(is_full: bool, slots: Slots) -> Slots {
    if is_full { slots } else { Slots::NONE }
}

impl SceneView<'_> {
    /// The index of the material at a hit.
    #[inline(always)]
    pub fn material(&self, content: Content, hit: &Hit) -> u32 {
        self.surfaces.material(&self.accel.shapes, content, hit)
    }

    /// Whether the material at a hit has any of the flags.
    #[inline(always)]
    pub fn is(&self, content: Content, hit: &Hit, flags: u32) -> bool {
        self.flags & flags != 0
            && (self.appearance.materials.get(self.material(content, hit))).is(flags)
    }

    /// The material at a hit, with some of its textures read unfiltered.
    #[inline(always)]
    pub fn point(&self, content: Content, hit: &Hit, position: Vec3, slots: Slots) -> Point<'_> {
        let (shapes, material) = (&self.accel.shapes, self.material(content, hit));
        let mut point = Point::new(&self.appearance, shapes, content, hit, position, material);
        point.read(slots);
        point
    }

    /// The surface at a hit whose `w` is the ray's `t`.
    #[inline(always)]
    pub fn surface(
        &self,
        content: Content,
        ray: &Ray,
        direction: Vec3,
        hit: &Hit,
        lookup: Lookup,
    ) -> (Surface, Point<'_>) {
        let travel = ray.direction * hit.w;
        let (mut surface, point) =
            self.surface_at(content, ray.origin + travel, direction, hit, lookup);
        // Going by `t` takes a few more roundings, each of the size of the whole way.
        surface.clearance += 4.0 * f32::EPSILON * largest_magnitude(travel);
        (surface, point)
    }

    /// The surface at a hit whose `position` is known, for a ray of unit `direction`.
    #[inline(always)]
    pub fn surface_at(
        &self,
        content: Content,
        position: Vec3,
        direction: Vec3,
        hit: &Hit,
        lookup: Lookup,
    ) -> (Surface, Point<'_>) {
        let mut surface = self.bare_surface(content, position, direction, hit);
        let mut point = self.point(content, hit, position, Slots::NONE);
        point.read_surface(lookup, &mut surface, direction);
        (surface, point)
    }

    /// The same without its material, and so without a normal map.
    #[inline(always)]
    pub fn bare_surface(
        &self,
        content: Content,
        position: Vec3,
        direction: Vec3,
        hit: &Hit,
    ) -> Surface {
        (self.surfaces).at(&self.accel.shapes, content, position, direction, hit)
    }

    /// Whether a ray meets the back of a triangle that it passes through: because another face lies against
    /// that, or because it `culls`. The ray's `direction`, of any length, is rarely asked for.
    #[inline(always)]
    pub fn is_hidden(
        &self,
        content: Content,
        hit: &Hit,
        culls: bool,
        direction: impl FnOnce() -> Vec3,
    ) -> bool {
        let Primitive::Pair(pair) = self.accel.shapes.classify(content, hit.primitive()) else {
            return false;
        };
        let backed = &self.appearance.backed;
        let has_hidden_back = (!backed.is_empty()
            && backed.get(hit.shape / 32) >> (hit.shape % 32) & 1 != 0)
            || (culls && self.is(content, hit, Material::CULLED));
        has_hidden_back && {
            let outwards = (self.accel.shapes.pair(pair)).area_normal(hit.is_second_of_pair());
            dot(outwards, direction()) > 0.0
        }
    }

    /// The closest hit that is neither in a hole nor on a hidden back. Materials are read between
    /// searches, not during them, which keeps the walk short. Alpha is never filtered, so that a hole
    /// is the same to every ray.
    #[inline(always)]
    pub fn first_hit<V: Variant, const FULL: bool>(
        &self,
        line: &impl Line,
        sight: Sight,
        observer: &mut impl Observer,
    ) -> Hit {
        let sheared = line.sheared();
        let mut traversal = Traversal::<V>::new(&self.accel, sheared);
        let mut after = After {
            shapes: &self.accel.shapes,
            passed: Hit::none(f32::NEG_INFINITY),
        };
        loop {
            let hit = traversal.search(&mut after, observer);
            if !hit.is_some()
                || (line.covers(&hit) && self.stops::<FULL>(V::CONTENT, sheared, &hit, sight))
            {
                return hit;
            }
            after.passed = hit;
        }
    }

    #[inline(always)]
    fn stops<const FULL: bool>(
        &self,
        content: Content,
        sheared: &ShearedRay,
        hit: &Hit,
        sight: Sight,
    ) -> bool {
        if self.is_hidden(content, hit, sight.culls, || sheared.per_w()) {
            return false;
        }
        if !self.is(content, hit, Material::MASKED | Material::BLENDED) {
            return true;
        }
        let point = self.point(
            content,
            hit,
            sheared.point(hit.w),
            slots_if(FULL, Slots::ALPHA),
        );
        if sight.is_definite {
            return point.coverage() >= 0.5;
        }
        // Adding zero gives either zero the same bits.
        let bits = |value: f32| (value + 0.0).to_bits();
        let luck = hash(
            hash(hash(bits(sheared.offset[0]) ^ hit.shape) ^ bits(sheared.offset[1])) ^ bits(hit.w),
        );
        unit(luck) < point.coverage()
    }

    /// How a surface scatters into a ray of unit `direction`, and the basis in which it does.
    #[inline(always)]
    pub fn bsdf<const FULL: bool, const COMPENSATES: bool>(
        &self,
        surface: &Surface,
        point: &Point,
        direction: Vec3,
    ) -> (LayeredBsdf, Basis) {
        let (material, albedos) = (&point.material, &self.appearance.albedos);
        let params = point.params(point.dye());
        let normal = surface.usable_normal(surface.shading_normal, direction, params.has_facets());
        let basis = Basis::around(normal);
        let view = basis.to_local(-direction);
        let base = Bsdf::new(
            &params,
            FULL.then_some(material.layers.specular_color),
            (view, surface.is_entering),
            (albedos, material.glass_table),
            COMPENSATES,
        );
        if !FULL || !material.is(Material::LAYERED) {
            return (LayeredBsdf::bare(base), basis);
        }
        let coat_normal = basis.to_local(surface.usable_normal(point.coat_normal, direction, true));
        let directions = [view, coat_normal, basis.to_local(surface.normal)];
        (
            LayeredBsdf::new(base, &material.layers, directions, albedos),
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
