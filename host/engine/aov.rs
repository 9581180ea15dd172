//! The AOVs of a picture: its depth, normal, albedo and ids.

use gridray_kernels::camera::RayGenerator;
use gridray_kernels::film::Region;
use gridray_kernels::integrators::{AovPixel, BasicAovs, FullAovs};
use gridray_kernels::material::Material;
use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::Hit;

use super::device_scene::DeviceScene;
use super::frame::Frame;
use super::packed_scene::PackedScene;
use crate::device::{Buffer, DeviceError};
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
    /// `id.object`, `.face` and `.primitive`: the shape at each pixel's centre.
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
    pub(crate) const CHANNELS: [&str; 10] = [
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
    ];
}

/// All AOVs as the kernel leaves them.
#[derive(Debug, PartialEq)]
pub struct Aovs {
    pixels: Vec<AovPixel>,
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
            samples: spp.min(MOST_SAMPLES),
            near: frame.view.near.unwrap_or(0.0),
        };
        // The rays of one seed serve all, so that no AOV depends on it.
        let camera = RayGenerator {
            seed: 0,
            ..frame.camera
        };
        let mut pixels = Buffer::empty(scene.device());
        for region in bands {
            pixels.prepare(region.pixels())?;
            for sample in 0..aovs.samples {
                accumulate(scene, &frame.scene, camera, (region, sample), &mut pixels)?;
            }
            aovs.pixels.append(&mut pixels.to_vec()?);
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
        ] = Aov::CHANNELS;
        let means = |names: [&'static str; 3], sum: fn(&AovPixel) -> Vec3| {
            (0..3)
                .map(|axis| floats(names[axis], &|pixel| sum(pixel)[axis] / self.samples as f32))
                .collect()
        };
        match aov {
            Aov::Depth => vec![floats(depth, &|pixel| {
                (f64::from(pixel.depth) / scene.geometry().space.scale + self.near) as f32
            })],
            Aov::Normal => means(normal, |pixel| pixel.normal),
            Aov::Albedo => means([red, green, blue], |pixel| pixel.albedo),
            Aov::Id => {
                let ids: Vec<_> = self
                    .pixels
                    .iter()
                    .map(|pixel| identify(pixel.shape, scene))
                    .collect();
                let channel = |(index, name)| Channel {
                    name,
                    values: Values::Indices(ids.iter().map(|id: &[u32; 3]| id[index]).collect()),
                };
                [object, face, primitive]
                    .into_iter()
                    .enumerate()
                    .map(channel)
                    .collect()
            }
        }
    }
}

/// A shape's object, its face there, and its place among all triangles, then spheres, then cones.
fn identify(shape: u32, scene: &PackedScene) -> [u32; 3] {
    if shape == Hit::NO_SHAPE {
        return [NO_INDEX; 3];
    }
    let geometry = &scene.source().geometry;
    let index = scene.geometry().source_of(geometry, shape);
    let labels = geometry.shape(index).labels();
    [labels.object, labels.face, index as u32]
}

/// Adds one sample to the pixels of a region.
pub(super) fn accumulate(
    scene: &DeviceScene,
    packed: &PackedScene,
    camera: RayGenerator,
    (region, sample): (Region, u32),
    pixels: &mut Buffer<AovPixel>,
) -> Result<(), DeviceError> {
    let (device, scene, pixels) = (scene.device(), scene.view(), pixels.slice_mut());
    match packed.materials().have(Material::TEXTURED) {
        true => device.launch(
            &FullAovs {
                scene,
                camera,
                region,
                sample,
                pixels,
            },
            region.threads(),
        ),
        false => device.launch(
            &BasicAovs {
                scene,
                camera,
                region,
                sample,
                pixels,
            },
            region.threads(),
        ),
    }
}
