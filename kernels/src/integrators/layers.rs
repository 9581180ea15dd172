//! What the eye rays first meet: the guides of a denoiser and the mattes of a compositor.

use bytemuck::{Pod, Zeroable};

use crate::camera::Eye;
use crate::entry::Step;
use crate::film::Region;
use crate::math::{Vec3, normalize_or};
use crate::ray::Line;
use crate::scenery::Scenery;
use crate::shapes::{Content, Hit};
use crate::trace::General;
use crate::view::Slots;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct LayerPixel {
    /// The sum of the base colours of its samples.
    pub albedo: Vec3,
    /// How far along the line of sight the hit at its centre lies; infinite for a miss.
    pub depth: f32,
    /// The sum of the shading normals of its samples, each turned towards the eye.
    pub normal: Vec3,
    /// The shape at its centre, or [`Hit::NO_SHAPE`].
    pub shape: u32,
}

/// Adds one sample to each pixel of a region. Sample 0 starts them afresh, and traces their centres.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct AddToLayers<'a> {
    pub scenery: Scenery<'a>,
    pub eye: Eye,
    pub region: Region,
    pub sample: u32,
    pub pixels: Slots<'a, LayerPixel>,
}

impl Step for AddToLayers<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let Self {
            scenery,
            eye,
            region,
            sample,
            ..
        } = self;
        let Some([x, y]) = region.place(thread) else {
            return;
        };
        let (index, pixel) = (
            y * region.size[0] + x,
            [region.corner[0] + x, region.corner[1] + y],
        );
        let mut is_centre = *sample == 0;
        let mut layers = if is_centre {
            LayerPixel::zeroed()
        } else {
            self.pixels.get(index)
        };
        loop {
            let ray = if is_centre {
                eye.camera.ray(pixel, [0.5; 2])
            } else {
                eye.ray(pixel, *sample)
            };
            let line = Line::new(&ray);
            let hit = scenery.first_hit::<General>(&line, &mut ());
            let hit = Hit {
                w: if hit.is_some() {
                    line.t(hit.w)
                } else {
                    f32::INFINITY
                },
                ..hit
            };
            if is_centre {
                (layers.depth, layers.shape, is_centre) = (hit.w - ray.near, hit.shape, false);
                continue;
            }
            if hit.is_some() {
                let direction = normalize_or(ray.direction, Vec3::z());
                let (surface, point) = scenery.surface(Content::Anything, &ray, direction, &hit);
                layers.albedo += point.material.finish.color.component_mul(&point.dye());
                layers.normal += surface.shading_normal;
            }
            return self.pixels.set(index, layers);
        }
    }
}
