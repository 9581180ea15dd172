//! The AOVs of a picture: its depth, normal, albedo and ids.

use std::sync::Arc;

use gridray_kernels::camera::RayGenerator;
use gridray_kernels::film::Region;
use gridray_kernels::integrators::{AovPixel, BasicAovs, FullAovs, InstancedAovs};
use gridray_kernels::material::Material;
use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::Hit;

use super::device_scene::DeviceScene;
use super::frame::Frame;
use super::packed_scene::PackedScene;
use crate::accel::RenderSpace;
use crate::device::{Buffer, Device, DeviceError};
use crate::scene::{Channel, NO_INDEX, Values};

/// More samples than this no longer change an edge visibly.
const MOST_SAMPLES: u32 = 256;

/// An arbitrary output variable: something other than light that a picture holds for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Aov {
    /// `depth.Z`: the z-depth at each pixel's centre, which is infinite for a miss.
    Depth,
    /// `normal.X`, `.Y` and `.Z`: the shading normal in scene axes, turned towards the camera.
    Normal,
    /// `albedo.R`, `.G` and `.B`: the base colour.
    Albedo,
    /// `id.object`, `.face` and `.primitive`: the shape at each pixel's centre. Where the file repeats
    /// objects, `id.instance` tells their copies apart.
    Id,
}

impl std::str::FromStr for Aov {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::NAMES
            .into_iter()
            .find(|&(own, _)| own == name)
            .map(|(_, aov)| aov);
        found.ok_or_else(|| {
            format!(
                "there is no AOV {name:?}; choose from {}",
                Self::NAMES.map(|(own, _)| own).join(", ")
            )
        })
    }
}

impl Aov {
    /// Each, with what flags call it, in the order of their channels.
    pub(crate) const NAMES: [(&str, Self); 4] = [
        ("depth", Self::Depth),
        ("normal", Self::Normal),
        ("albedo", Self::Albedo),
        ("id", Self::Id),
    ];

    /// The name of every channel. Those of `id` hold whole numbers.
    pub(crate) const CHANNELS: [&str; 11] = [
        "depth.Z",
        "normal.X",
        "normal.Y",
        "normal.Z",
        "albedo.R",
        "albedo.G",
        "albedo.B",
        "id.object",
        "id.face",
        "id.primitive",
        "id.instance",
    ];
}

/// All AOVs as the kernel leaves them.
#[derive(Debug, PartialEq)]
pub struct Aovs {
    pixels: Vec<AovPixel>,
    /// The slot at each pixel's centre, if the scene has any.
    slots: Vec<u32>,
    samples: u32,
    /// The depth from which the kernel measures, in scene units.
    near: f64,
}

impl Aovs {
    /// Traces `bands` of rows, from the top. The scene must be set to the frame.
    pub fn trace(
        scene: &DeviceScene,
        frame: &Frame,
        bands: impl Iterator<Item = Region>,
        spp: u32,
    ) -> Result<Self, DeviceError> {
        let mut aovs = Self {
            pixels: Vec::new(),
            slots: Vec::new(),
            samples: spp.min(MOST_SAMPLES),
            near: frame.view.near.unwrap_or(0.0),
        };
        // The rays of one seed serve all, so that no AOV depends on it.
        let camera = RayGenerator {
            seed: 0,
            ..frame.camera
        };
        let mut film = AovFilm::new(scene.device());
        for region in bands {
            for sample in 0..aovs.samples {
                film.accumulate(
                    (scene, &frame.scene),
                    (camera, &frame.space),
                    region,
                    sample,
                )?;
            }
            aovs.pixels.append(&mut film.pixels.to_vec()?);
            aovs.slots.append(&mut film.slots.to_vec()?);
        }
        Ok(aovs)
    }

    /// The channels of the `wanted` AOVs, each once. `scene` is the one that was traced.
    pub fn channels(&self, wanted: &[Aov], scene: &PackedScene) -> Vec<Channel> {
        let all = Aov::NAMES.into_iter().map(|(_, aov)| aov);
        let wanted = all.filter(|aov| wanted.contains(aov));
        wanted
            .flat_map(|aov| self.channels_of(aov, scene))
            .collect()
    }

    fn channels_of(&self, aov: Aov, scene: &PackedScene) -> Vec<Channel> {
        let floats = |name, value: &dyn Fn(&AovPixel) -> f32| Channel {
            name,
            values: Values::Floats(self.pixels.iter().map(value).collect()),
        };
        let [
            depth,
            normal @ ..,
            red,
            green,
            blue,
            object,
            face,
            primitive,
            instance,
        ] = Aov::CHANNELS;
        let means = |names: [&'static str; 3], sum: fn(&AovPixel) -> Vec3| {
            (0..3)
                .map(|axis| floats(names[axis], &|pixel| sum(pixel)[axis] / self.samples as f32))
                .collect()
        };
        match aov {
            Aov::Depth => vec![floats(depth, &|pixel| {
                (f64::from(pixel.depth) / scene.space().scale + self.near) as f32
            })],
            Aov::Normal => means(normal, |pixel| pixel.normal),
            Aov::Albedo => means([red, green, blue], |pixel| pixel.albedo),
            Aov::Id => {
                let slots = self.slots.iter().copied().chain(std::iter::repeat(0));
                let ids = Vec::from_iter(
                    self.pixels
                        .iter()
                        .zip(slots)
                        .map(|(pixel, slot)| identify(slot, pixel.shape, scene)),
                );
                let channel = |(index, name)| Channel {
                    name,
                    values: Values::Indices(ids.iter().map(|id: &[u32; 4]| id[index]).collect()),
                };
                let names = [object, face, primitive]
                    .into_iter()
                    .chain(scene.copies().first().map(|_| instance));
                names.enumerate().map(channel).collect()
            }
        }
    }
}

/// The values of the channels of [`Aov::Id`].
fn identify(slot: u32, shape: u32, scene: &PackedScene) -> [u32; 4] {
    if shape == Hit::NO_SHAPE {
        return [NO_INDEX; 4];
    }
    let name = scene.name(slot, shape);
    let first = scene
        .copies()
        .get(name.object as usize)
        .map_or(name.object, |it| it.first_instance);
    [name.object, name.face, name.primitive, first + name.copy]
}

/// The AOVs of one region on a device.
pub(super) struct AovFilm {
    pub pixels: Buffer<AovPixel>,
    slots: Buffer<u32>,
}

impl AovFilm {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            pixels: Buffer::empty(device),
            slots: Buffer::empty(device),
        }
    }

    /// Adds one sample to each pixel. Sample 0 starts the region afresh.
    pub fn accumulate(
        &mut self,
        (scene, packed): (&DeviceScene, &PackedScene),
        (camera, space): (RayGenerator, &RenderSpace),
        region: Region,
        sample: u32,
    ) -> Result<(), DeviceError> {
        let (device, threads, instanced) =
            (scene.device(), region.threads(), scene.instanced(space));
        if sample == 0 {
            self.pixels.prepare(region.pixels())?;
            self.slots
                .prepare(instanced.map_or(0, |_| region.pixels()))?;
        }
        let (scene, pixels, slots) = (
            scene.view(),
            self.pixels.slice_mut(),
            self.slots.slice_mut(),
        );
        if let Some(scene) = instanced {
            device.launch(
                &InstancedAovs {
                    scene,
                    camera,
                    region,
                    sample,
                    pixels,
                    slots,
                },
                threads,
            )
        } else if packed.materials().have(Material::TEXTURED) {
            device.launch(
                &FullAovs {
                    scene,
                    camera,
                    region,
                    sample,
                    pixels,
                    slots,
                },
                threads,
            )
        } else {
            device.launch(
                &BasicAovs {
                    scene,
                    camera,
                    region,
                    sample,
                    pixels,
                    slots,
                },
                threads,
            )
        }
    }
}
