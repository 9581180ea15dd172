//! A sensor's colour: the diffuse, textured surface under direct light with shadows.

use core::f32::consts::FRAC_1_PI;

use super::{Field, RaySource, RenderSpace, ShapeIds};
use crate::entry::Step;
use crate::instance::{RaySearch, TopLevel, WideRay};
use crate::lights::{PunctualKind, PunctualLight};
use crate::material::{Lookup, Material, Point, Slots};
use crate::math::wide::{self, Wide};
use crate::math::{Vec3, dot, max, normalize_or};
use crate::ray::Ray;
use crate::shading::Surface;
use crate::shapes::{Content, Hit};
use crate::slice::Slice;
use crate::trace::{AnyHit, Closest, General};

#[repr(C)]
#[derive(DeviceLayout)]
pub struct Shade<'a> {
    pub top: TopLevel<'a>,
    pub rays: RaySource<'a>,
    /// None of them may be a sun with a size.
    pub lights: Slice<'a, PunctualLight>,
    pub light_space: RenderSpace,
    /// Whether the lights are directional ones in a camera's axes, with y down and z ahead.
    pub follows_camera: bool,
    /// The irradiance from the sensor itself, which casts no shadow that the sensor could see.
    pub headlight: Vec3,
    pub ambient: Vec3,
    pub colors: Field<'a>,
}

impl Step for Shade<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let index = self.rays.ray_of(thread);
        let search = self.rays.search(&self.top, index);
        let found = search.find::<General, Closest>(&mut ());
        if !found.hit.is_some() {
            return self.colors.vector(index, Vec3::zeros());
        }
        let (instance, scene) = (
            self.top.instances.get(found.slot),
            self.top.scene(found.slot),
        );
        let entered = search.enter(found.slot, &instance, found.t);
        let place = entered.sheared.point(found.hit.w);
        let (ray, hit) = (
            Ray::new(place, entered.local.direction),
            Hit {
                w: 0.0,
                ..found.hit
            },
        );
        let (local, point) = scene.surface(
            Content::Anything,
            &ray,
            normalize_or(ray.direction, Vec3::z()),
            &hit,
            Lookup::unfiltered(Point::BASE_COLOR.with(Slots::EMISSION).with(Slots::NORMAL)),
        );
        let (albedo, emission) = (point.base_color(), point.emission(local.is_entering));
        if point.material.is(Material::UNLIT) {
            return self.colors.vector(index, albedo.add_scalar(0.0));
        }

        let position = self.top.scene_point(found.slot, wide::widen(place));
        let surface = Surface {
            position: wide::narrow(self.light_space.exact(position)),
            normal: instance.scene_normal(local.normal),
            shading_normal: instance.scene_normal(local.shading_normal),
            clearance: 0.0,
            ..local
        };
        let facing = |direction: Vec3| max(dot(surface.shading_normal, direction), 0.0);
        let mut irradiance =
            self.headlight * facing(-wide::narrow(wide::normalized(search.ray.direction)));
        for number in 0..self.lights.len() {
            let mut light = self.lights.get(number);
            if self.follows_camera {
                let view = self.rays.place(index).position;
                let (_, way) = self
                    .rays
                    .sensor
                    .placed(&view, (Vec3::zeros(), light.place), || search.world);
                light.place = wide::narrow(wide::normalized(way));
            }
            let lit = light.shine(&surface);
            let unit = if light.kind == PunctualKind::DIRECTIONAL {
                1.0
            } else {
                1.0 / self.light_space.scale()
            };
            let way: Wide = wide::scaled(wide::widen(lit.shadow_ray.direction), unit);
            let shadow = RaySearch {
                ray: WideRay {
                    origin: position,
                    direction: way,
                    near: 0.0,
                    far: lit.shadow_ray.far.into(),
                },
                skip: ShapeIds::NONE,
                leaves: Some(wide::widen(surface.normal)),
                ..search
            };
            if dot(surface.normal, lit.direction) > 0.0
                && !shadow.find::<General, AnyHit>(&mut ()).hit.is_some()
            {
                irradiance += lit.irradiance * facing(lit.direction);
            }
        }
        let color = albedo.component_mul(&(irradiance * FRAC_1_PI + self.ambient)) + emission;
        self.colors.vector(index, color.add_scalar(0.0));
    }
}
