//! The light that reaches a surface straight from its sources, and ambient occlusion.

use core::f32::consts::FRAC_1_PI;

use super::{Tree, Whitted};
use crate::aggregate::{Aggregate, Intersection};
use crate::lights::Illumination;
use crate::material::{Material, Slots};
use crate::math::{Basis, Vec3, dot, hash, largest_magnitude, max, normalize_or, reflect};
use crate::observer::Observer;
use crate::sampling::{unit, warp};
use crate::scene_view::{SceneView, slots_if};
use crate::shading::{Crossings, Filter, Medium, PhongMaterial, Surface};
use crate::shapes::{Content, Hit};
use crate::trace::Variant;

impl<V: Variant, O: Observer, const RICH: bool, const FULL: bool, A: Aggregate>
    Tree<'_, V, O, RICH, FULL, A>
{
    /// What the surface emits, and reflects of the ambient light and of each source. `varied` is
    /// its material if that may differ from the one in the table.
    #[inline(always)]
    pub(super) fn direct_light(
        &mut self,
        surface: &Surface,
        varied: &PhongMaterial,
        direction: Vec3,
        medium: Medium,
    ) -> Vec3 {
        let whitted = self.whitted;
        let (lamps, is_occluded) = (
            whitted.lights.lamps.len(),
            RICH && whitted.occlusion_range > 0.0,
        );
        let material = whitted.material(surface, varied);
        let mut total = material.emission;
        if !is_occluded {
            total += material.diffuse.component_mul(&whitted.ambient);
        }
        // After the lamps come the glowing shapes, and then the ambient light.
        let glowing = lamps + u32::from(RICH && !whitted.lights.emitters.shapes.is_empty());
        for index in 0..glowing + u32::from(is_occluded) {
            let light = if !RICH {
                whitted.lights.lamps.get(index).shine_evenly(surface)
            } else {
                let [u, v] = self.draw();
                if index < lamps {
                    whitted
                        .lights
                        .lamps
                        .get(index)
                        .sample(surface, [unit(u), unit(v)])
                } else if index < glowing {
                    whitted.lights.emitters.sample::<FULL, A>(
                        &whitted.scene,
                        V::CONTENT,
                        surface,
                        [hash(u ^ hash(v)), u, v],
                    )
                } else {
                    whitted.ambient_light(surface, [u, v])
                }
            };
            let cosine = dot(light.direction, surface.shading_normal);
            if cosine > 0.0 {
                // Loaded again so that it holds no registers during the last light's shadow ray.
                let material = whitted.material(surface, varied);
                let response = if RICH && index == glowing {
                    material.diffuse * (cosine * FRAC_1_PI)
                } else {
                    material.response(
                        light.direction,
                        cosine,
                        reflect(direction, surface.shading_normal),
                    )
                };
                let unshadowed = response.component_mul(&light.irradiance);
                if whitted.exhaustive || largest_magnitude(unshadowed) > 0.0 {
                    self.rays += 1;
                    let filter = MaterialFilter {
                        whitted,
                        content: V::CONTENT,
                    };
                    let passed = (whitted.scene).transmittance::<V>(
                        (&light.shadow_ray, medium),
                        &filter,
                        self.observer,
                    );
                    total += unshadowed.component_mul(&passed);
                }
            }
        }
        total
    }

    #[inline(always)]
    fn draw(&mut self) -> [u32; 2] {
        self.draws += 1;
        self.sampler.bits(self.draws - 1)
    }
}

impl<const RICH: bool, const FULL: bool, A> Whitted<'_, RICH, FULL, A> {
    /// One sample of the ambient light. Half of those of an image go where it is bright.
    #[inline(always)]
    fn ambient_light(&self, surface: &Surface, [u, v]: [u32; 2]) -> Illumination {
        let (environment, normal) = (&self.lights.environment, surface.shading_normal);
        let u_again = if self.is_sky_ambient { u << 1 } else { u };
        let direction = if self.is_sky_ambient && u >> 31 == 1 {
            environment.sample([u_again, v]).0
        } else {
            Basis::around(normal).to_scene(warp::cosine([unit(u_again), unit(v)]))
        };
        let (mut radiance, mut density) = (
            self.ambient,
            max(dot(direction, normal), f32::EPSILON) * FRAC_1_PI,
        );
        if self.is_sky_ambient {
            (radiance, density) = (
                environment.radiance(direction),
                0.5 * (density + environment.density(direction)),
            );
        }
        let mut light = Illumination::distant(surface, direction, radiance, density);
        light.shadow_ray.far = self.occlusion_range;
        // A smooth normal reaches below the shape's own horizon, which would shade an open surface.
        if dot(direction, surface.normal) < 0.0 {
            light.shadow_ray.direction = reflect(direction, surface.normal);
        }
        light
    }
}

/// Lets a material's transmission through, and all light through its holes.
struct MaterialFilter<'a, const RICH: bool, const FULL: bool, A> {
    whitted: &'a Whitted<'a, RICH, FULL, A>,
    content: Content,
}

impl<const RICH: bool, const FULL: bool, A> MaterialFilter<'_, RICH, FULL, A> {
    #[inline(always)]
    fn material(&self, part: &SceneView, hit: &Hit) -> PhongMaterial {
        self.whitted.materials.get(part.material(self.content, hit))
    }
}

impl<const RICH: bool, const FULL: bool, A: Aggregate> Filter
    for MaterialFilter<'_, RICH, FULL, A>
{
    const ABSORBS: bool = FULL;

    #[inline(always)]
    fn is_opaque(&self, part: &SceneView, hit: &Hit) -> bool {
        self.whitted.opaque_shadows
            || largest_magnitude(self.material(part, hit).transmission) == 0.0
                && !(RICH && part.is(self.content, hit, Material::MASKED | Material::BLENDED))
    }

    #[inline(always)]
    fn passes(&self, at: &Intersection, crossings: &mut Crossings) -> Vec3 {
        /// What the light that passes depends on.
        const SLOTS: Slots =
            (Slots::ALPHA.with(Slots::COLOR)).with(Slots::TRANSMISSION.with(Slots::METALLIC));
        let (part, content, hit) = (self.whitted.scene.part(at.slot), self.content, &at.hit);
        let material = self.material(part, hit);
        if !RICH {
            return material.transmission;
        }
        if part.is_hidden(content, hit, false, || at.direction) {
            return Vec3::repeat(1.0);
        }
        let point = part.point(content, hit, at.position, slots_if(FULL, SLOTS));
        let (coverage, mut through) = (point.coverage(), material.varied(&point).transmission);
        if FULL && point.material.is(Material::ABSORBING) {
            let direction = normalize_or(at.direction, Vec3::z());
            let surface = part.bare_surface(content, at.position, direction, hit);
            let materials = &part.appearance.materials;
            through.component_mul_assign(&crossings.pass(
                materials,
                hit.w,
                &surface,
                &point.material,
            ));
        }
        (through * coverage).add_scalar(1.0 - coverage)
    }
}
