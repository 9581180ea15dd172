//! A job's materials and lights on one device.

use std::sync::Arc;

use gridray_kernels::lights::{Emitters, LightPmf, Lights, PunctualLight};
use gridray_kernels::material::{
    Albedo, AlbedoTable, Appearance, Material, Rgba16, Texture, Textures, Uv,
};
use gridray_kernels::math::Float4;
use gridray_kernels::scene_view::SceneView;

use super::Job;
use crate::accel::DeviceWorld;
use crate::device::{Buffer, Device, DeviceError};
use crate::scene::srgb_to_linear;

pub struct Stage<'a> {
    pub job: &'a Job,
    materials: Buffer<Material>,
    textures: Buffer<Texture>,
    texels: Buffer<u32>,
    srgb: Buffer<f32>,
    albedos: Buffer<Albedo>,
    corner_uvs: Buffer<Uv>,
    corner_colors: Buffer<Rgba16>,
    sphere_colors: Buffer<Rgba16>,
    lamps: Buffer<PunctualLight>,
    emitter_shapes: Buffer<u32>,
    emitter_ends: Buffer<u32>,
    sky_pixels: Buffer<Float4>,
    sky_rows: Buffer<u32>,
    sky_columns: Buffer<u32>,
    pmf: LightPmf,
}

impl<'a> Stage<'a> {
    pub fn new(device: &Arc<dyn Device>, job: &'a Job) -> Result<Self, DeviceError> {
        let Job {
            materials, lights, ..
        } = job;
        let srgb: Vec<_> = (0..=255)
            .map(|code| srgb_to_linear(f64::from(code) / 255.0) as f32)
            .collect();
        Ok(Self {
            job,
            materials: Buffer::from_slice(device, &materials.list)?,
            textures: Buffer::from_slice(device, &materials.textures.list)?,
            texels: Buffer::from_slice(device, &materials.textures.texels)?,
            srgb: Buffer::from_slice(device, &srgb)?,
            albedos: Buffer::from_slice(device, &materials.albedos)?,
            corner_uvs: Buffer::from_slice(device, &materials.corner_uvs)?,
            corner_colors: Buffer::from_slice(device, &materials.corner_colors)?,
            sphere_colors: Buffer::from_slice(device, &materials.sphere_colors)?,
            lamps: Buffer::from_slice(device, &lights.lamps)?,
            emitter_shapes: Buffer::from_slice(device, &lights.emitters.shapes)?,
            emitter_ends: Buffer::from_slice(device, &lights.emitters.ends)?,
            sky_pixels: Buffer::from_slice(device, &lights.environment.pixels)?,
            sky_rows: Buffer::from_slice(device, &lights.environment.rows)?,
            sky_columns: Buffer::from_slice(device, &lights.environment.columns)?,
            pmf: lights.pmf(),
        })
    }

    pub fn scene<'b>(&'b self, world: &'b DeviceWorld) -> SceneView<'b> {
        SceneView {
            world: world.view(),
            surfaces: world.surfaces(),
            appearance: Appearance {
                materials: self.materials.view(),
                textures: Textures {
                    list: self.textures.view(),
                    texels: self.texels.view(),
                    srgb: self.srgb.view(),
                },
                albedos: AlbedoTable(self.albedos.view()),
                corner_uvs: self.corner_uvs.view(),
                corner_colors: self.corner_colors.view(),
                sphere_colors: self.sphere_colors.view(),
            },
            flags: self.job.materials.flags,
        }
    }

    pub fn lights(&self) -> Lights<'_> {
        let lights = &self.job.lights;
        Lights {
            lamps: self.lamps.view(),
            first_sun: lights.first_sun,
            emitters: Emitters {
                shapes: self.emitter_shapes.view(),
                ends: self.emitter_ends.view(),
            },
            environment: lights.environment.over(
                self.sky_pixels.view(),
                self.sky_rows.view(),
                self.sky_columns.view(),
            ),
            pmf: self.pmf,
        }
    }
}
