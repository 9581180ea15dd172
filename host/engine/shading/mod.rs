//! Materials and lights: packing them, and their copies on a device.

mod albedos;
mod backed;
mod emitters;
mod environment;
mod lights;
mod materials;
mod mipmap;
mod tangents;
mod textures;

pub use environment::PackedEnvironment;
pub use lights::{PackedLights, pack_light};
pub use materials::PackedMaterials;
pub use textures::corner_uvs;

use std::sync::Arc;

use gridray_kernels::lights::{Emitters, Lights, PunctualLight};
use gridray_kernels::material::{Appearance, Material, Rgba16, Uv};
use gridray_kernels::math::Float4;
use gridray_kernels::scene_view::SceneView;
use gridray_kernels::shading::{PhongMaterial, Surfaces};
use gridray_kernels::trace::Accel;

use self::albedos::DeviceAlbedos;
use self::textures::DeviceTextures;
use crate::device::{Device, DeviceError, Mirror};

pub struct DeviceShading {
    materials: Mirror<Material>,
    pub phong: Mirror<PhongMaterial>,
    textures: DeviceTextures,
    pub albedos: DeviceAlbedos,
    pub corner_uvs: Mirror<Uv>,
    corner_tangents: Mirror<Float4>,
    backed: Mirror<u32>,
    corner_colors: Mirror<Rgba16>,
    sphere_colors: Mirror<Rgba16>,
    /// The flags of all materials together.
    flags: u32,
    punctual_lights: Mirror<PunctualLight>,
    emitter_shapes: Mirror<u32>,
    emitter_ends: Mirror<u32>,
    environment_pixels: Mirror<Float4>,
    environment_rows: Mirror<u32>,
    environment_columns: Mirror<u32>,
}

impl DeviceShading {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            materials: Mirror::new(device),
            phong: Mirror::new(device),
            textures: DeviceTextures::new(device),
            albedos: DeviceAlbedos::new(device),
            corner_uvs: Mirror::new(device),
            corner_tangents: Mirror::new(device),
            backed: Mirror::new(device),
            corner_colors: Mirror::new(device),
            sphere_colors: Mirror::new(device),
            flags: 0,
            punctual_lights: Mirror::new(device),
            emitter_shapes: Mirror::new(device),
            emitter_ends: Mirror::new(device),
            environment_pixels: Mirror::new(device),
            environment_rows: Mirror::new(device),
            environment_columns: Mirror::new(device),
        }
    }

    pub fn set_materials(&mut self, materials: &PackedMaterials) -> Result<(), DeviceError> {
        self.materials.update(&materials.list)?;
        self.phong.update(&materials.phong)?;
        self.textures.update(&materials.textures)?;
        self.corner_tangents.update(&materials.corner_tangents)?;
        self.backed.update(&materials.backed)?;
        self.corner_colors.update(&materials.corner_colors)?;
        self.sphere_colors.update(&materials.sphere_colors)?;
        self.flags = materials.flags;
        Ok(())
    }

    pub fn set_lights(&mut self, lights: &PackedLights) -> Result<(), DeviceError> {
        self.punctual_lights.update(&lights.lamps)?;
        self.emitter_shapes.update(&lights.emitters.shapes)?;
        self.emitter_ends.update(&lights.emitters.ends)?;
        self.environment_pixels.update(&lights.environment.pixels)?;
        self.environment_rows.update(&lights.environment.rows)?;
        self.environment_columns
            .update(&lights.environment.columns)?;
        Ok(())
    }

    /// The device memory of its large arrays.
    pub fn bytes(&self) -> u64 {
        let corners = self.corner_uvs.bytes()
            + self.corner_tangents.bytes()
            + self.corner_colors.bytes()
            + self.sphere_colors.bytes();
        let environment = self.environment_pixels.bytes() + self.environment_columns.bytes();
        self.materials.bytes() + self.textures.bytes() + corners + environment
    }

    pub fn view<'a>(&'a self, accel: Accel<'a>, surfaces: Surfaces<'a>) -> SceneView<'a> {
        SceneView {
            accel,
            surfaces,
            appearance: Appearance {
                materials: self.materials.slice(),
                textures: self.textures.view(),
                albedos: self.albedos.view(),
                corner_uvs: self.corner_uvs.slice(),
                corner_tangents: self.corner_tangents.slice(),
                backed: self.backed.slice(),
                corner_colors: self.corner_colors.slice(),
                sphere_colors: self.sphere_colors.slice(),
            },
            flags: self.flags,
        }
    }

    /// `lights` are those that were set last.
    pub fn lights(&self, lights: &PackedLights) -> Lights<'_> {
        Lights {
            lamps: self.punctual_lights.slice(),
            first_sun: lights.first_sun,
            emitters: Emitters {
                shapes: self.emitter_shapes.slice(),
                ends: self.emitter_ends.slice(),
            },
            environment: lights.environment.over(
                self.environment_pixels.slice(),
                self.environment_rows.slice(),
                self.environment_columns.slice(),
            ),
            pmf: lights.pmf(),
        }
    }
}
