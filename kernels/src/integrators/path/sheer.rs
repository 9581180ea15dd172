//! What a path's shadow rays pass through.

use crate::aggregate::{Aggregate, Intersection, Placement};
use crate::material::{Ggx, Lookup, Material, Slots};
use crate::math::{Vec3, normalize_or};
use crate::scene_view::{SceneView, slots_if};
use crate::shading::{Crossings, Filter};
use crate::shapes::{Content, Hit};

/// Lets light through holes and panes, and that of a punctual source through smooth solid glass too.
///
/// No path could find such a source by refraction, so its light goes straight, as through a slab, and is
/// counted once. A source with a size is found by refraction, and keeps its caustics.
pub struct Sheer<'a, const FULL: bool, A> {
    scene: &'a A,
    content: Content,
    /// The flags of the glass that lets it through.
    glass: u32,
}

impl<'a, const FULL: bool, A> Sheer<'a, FULL, A> {
    #[inline(always)]
    pub fn new(scene: &'a A, content: Content, is_punctual: bool) -> Self {
        let solid = if FULL && is_punctual {
            Material::SOLID_GLASS
        } else {
            0
        };
        Self {
            scene,
            content,
            glass: Material::THIN_GLASS | solid,
        }
    }
}

impl<const FULL: bool, A: Aggregate> Filter for Sheer<'_, FULL, A> {
    const ABSORBS: bool = FULL;

    #[inline(always)]
    fn is_opaque(&self, part: &SceneView, hit: &Hit) -> bool {
        !part.is(self.content, hit, Material::NON_OPAQUE | self.glass)
    }

    #[inline(always)]
    fn passes(&self, at: &Intersection, crossings: &mut Crossings) -> Vec3 {
        /// The textures that decide how much light glass lets through. The others change that little, and
        /// would take many registers in the middle of a walk.
        const SLOTS: Slots = (Slots::COLOR.with(Slots::METALLIC).with(Slots::TRANSMISSION))
            .with(Slots::ROUGHNESS.with(Slots::SPECULAR));
        let (part, content, hit) = (self.scene.part(at.slot), self.content, &at.hit);
        if part.is_hidden(content, hit, false, || at.direction) {
            return Vec3::repeat(1.0);
        }
        let coverage =
            (part.point(content, hit, at.position, slots_if(FULL, Slots::ALPHA))).coverage();
        let mut through = Vec3::zeros();
        if part.is(content, hit, self.glass) {
            let direction = (self.scene.placement(at.slot))
                .direction_from_part(normalize_or(at.direction, Vec3::z()));
            let lookup = Lookup::unfiltered(slots_if(FULL, SLOTS));
            let (mut surface, mut point) = self.scene.surface_on(content, at, direction, lookup);
            let mut left = Vec3::repeat(1.0);
            if FULL {
                left = crossings.pass(&part.appearance.materials, hit.w, &surface, &point.material);
            }
            // Replacing the roughness by a constant leaves out the code of rough facets.
            if Ggx::new(core::mem::take(&mut point.material.params.roughness)).is_smooth() {
                // The ray is not bent, so it has the angle that light has outside the glass.
                surface.is_entering = true;
                let bsdf = part.bsdf::<FULL, false>(&surface, &point, direction).0;
                through = bsdf.straight_through().component_mul(&left);
            }
        }
        (through * coverage).add_scalar(1.0 - coverage)
    }
}
