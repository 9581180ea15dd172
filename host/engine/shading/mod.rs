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

use gridray_kernels::lights::{EmissiveSlot, Emitters, Lights, PunctualLight};
use gridray_kernels::material::{Appearance, Material, Rgba16, Uv};
use gridray_kernels::math::Float4;
use gridray_kernels::scene_view::SceneView;
use gridray_kernels::shading::{PhongMaterial, Surfaces};
use gridray_kernels::trace::Accel;

use self::albedos::DeviceAlbedos;
use self::textures::DeviceTextures;
use crate::device::{Device, DeviceError, Mirror};

struct DeviceAttributes {
    corner_uvs: Mirror<Uv>,
    corner_tangents: Mirror<Float4>,
    backed: Mirror<u32>,
    corner_colors: Mirror<Rgba16>,
    sphere_colors: Mirror<Rgba16>,
}

impl DeviceAttributes {
    fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            corner_uvs: Mirror::new(device),
            corner_tangents: Mirror::new(device),
            backed: Mirror::new(device),
            corner_colors: Mirror::new(device),
            sphere_colors: Mirror::new(device),
        }
    }

    fn bytes(&self) -> u64 {
        self.corner_uvs.bytes()
            + self.corner_tangents.bytes()
            + self.corner_colors.bytes()
            + self.sphere_colors.bytes()
    }
}

pub struct DeviceShading {
    device: Arc<dyn Device>,
    materials: Mirror<Material>,
    pub phong: Mirror<PhongMaterial>,
    textures: DeviceTextures,
    pub albedos: DeviceAlbedos,
    /// One for each part.
    attributes: Vec<DeviceAttributes>,
    /// The flags of all materials together.
    flags: u32,
    punctual_lights: Mirror<PunctualLight>,
    emitter_shapes: Mirror<u32>,
    emitter_ends: Mirror<u32>,
    emissive_slots: Mirror<EmissiveSlot>,
    emissive_slot_ends: Mirror<u32>,
    environment_pixels: Mirror<Float4>,
    environment_rows: Mirror<u32>,
    environment_columns: Mirror<u32>,
    environment_guides: Mirror<u32>,
}

impl DeviceShading {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            materials: Mirror::new(device),
            phong: Mirror::new(device),
            textures: DeviceTextures::new(device),
            albedos: DeviceAlbedos::new(device),
            attributes: vec![DeviceAttributes::new(device)],
            flags: 0,
            punctual_lights: Mirror::new(device),
            emitter_shapes: Mirror::new(device),
            emitter_ends: Mirror::new(device),
            emissive_slots: Mirror::new(device),
            emissive_slot_ends: Mirror::new(device),
            environment_pixels: Mirror::new(device),
            environment_rows: Mirror::new(device),
            environment_columns: Mirror::new(device),
            environment_guides: Mirror::new(device),
        }
    }

    pub fn set_part_count(&mut self, count: usize) {
        (self.attributes).resize_with(count, || DeviceAttributes::new(&self.device));
    }

    pub fn set_corner_uvs(&mut self, part: usize, uvs: &Arc<Vec<Uv>>) -> Result<(), DeviceError> {
        self.attributes[part].corner_uvs.update(uvs).map(drop)
    }

    pub fn set_materials(&mut self, materials: &PackedMaterials) -> Result<(), DeviceError> {
        self.materials.update(&materials.list)?;
        self.phong.update(&materials.phong)?;
        self.textures.update(&materials.textures)?;
        for (own, packed) in self.attributes.iter_mut().zip(&materials.attributes) {
            own.corner_tangents.update(&packed.corner_tangents)?;
            own.backed.update(&packed.backed)?;
            own.corner_colors.update(&packed.corner_colors)?;
            own.sphere_colors.update(&packed.sphere_colors)?;
        }
        self.flags = materials.flags;
        Ok(())
    }

    pub fn set_lights(&mut self, lights: &PackedLights) -> Result<(), DeviceError> {
        self.punctual_lights.update(&lights.lamps)?;
        self.emitter_shapes.update(&lights.emitters.shapes)?;
        self.emitter_ends.update(&lights.emitters.ends)?;
        self.emissive_slots.update(&lights.emitters.slots)?;
        self.emissive_slot_ends.update(&lights.emitters.slot_ends)?;
        self.environment_pixels.update(&lights.environment.pixels)?;
        self.environment_rows.update(&lights.environment.rows)?;
        self.environment_columns
            .update(&lights.environment.columns)?;
        self.environment_guides.update(&lights.environment.guides)?;
        Ok(())
    }

    /// The device memory of its large arrays.
    pub fn bytes(&self) -> u64 {
        let corners: u64 = self.attributes.iter().map(DeviceAttributes::bytes).sum();
        let environment = self.environment_pixels.bytes()
            + self.environment_columns.bytes()
            + self.environment_guides.bytes();
        self.materials.bytes() + self.textures.bytes() + corners + environment
    }

    pub fn view<'a>(
        &'a self,
        part: usize,
        accel: Accel<'a>,
        surfaces: Surfaces<'a>,
    ) -> SceneView<'a> {
        let own = &self.attributes[part];
        SceneView {
            accel,
            surfaces,
            appearance: Appearance {
                materials: self.materials.slice(),
                textures: self.textures.view(),
                albedos: self.albedos.view(),
                corner_uvs: own.corner_uvs.slice(),
                corner_tangents: own.corner_tangents.slice(),
                backed: own.backed.slice(),
                corner_colors: own.corner_colors.slice(),
                sphere_colors: own.sphere_colors.slice(),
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
                slots: self.emissive_slots.slice(),
                slot_ends: self.emissive_slot_ends.slice(),
            },
            environment: lights.environment.over(
                self.environment_pixels.slice(),
                [
                    self.environment_rows.slice(),
                    self.environment_columns.slice(),
                    self.environment_guides.slice(),
                ],
            ),
            pmf: lights.pmf(),
        }
    }
}
