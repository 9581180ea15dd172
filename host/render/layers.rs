//! The depth, normal, albedo and id layers of a picture.

use gridray_kernels::film::Region;
use gridray_kernels::integrators::{AccumulateAovs, AovPixel};
use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::{Content, Hit, Primitive};

use super::stage::Stage;
use crate::accel::DeviceWorld;
use crate::accel::PackedGeometry;
use crate::device::{Buffer, DeviceError};
use crate::scene::{Channel, Values};
use crate::scene::{Geometry, NO_INDEX};

/// More samples than this no longer change an edge visibly.
const MOST_SAMPLES: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Layer {
    /// Distance along the line of sight, at each pixel's centre
    Depth,
    /// The shading normal in scene axes, turned towards the eye
    Normal,
    /// The base colour
    Albedo,
    /// The object, face and primitive at each pixel's centre
    Id,
}

impl Layer {
    /// The name of every channel. Those of `id` hold whole numbers.
    pub const CHANNELS: [&str; 10] = [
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

/// All layers as the kernel leaves them.
#[derive(Debug, PartialEq)]
pub struct Layers {
    pixels: Vec<AovPixel>,
    samples: u32,
    /// The depth from which the kernel measures, in scene units.
    near: f64,
}

impl Layers {
    pub(super) fn trace(
        world: &DeviceWorld,
        stage: &Stage,
        bands: impl Iterator<Item = Region>,
        spp: u32,
    ) -> Result<Self, DeviceError> {
        let mut layers = Self {
            pixels: Vec::new(),
            samples: spp.min(MOST_SAMPLES),
            near: stage.job.near,
        };
        let mut pixels = Buffer::empty(world.device());
        for region in bands {
            pixels.prepare(region.pixels())?;
            for sample in 0..layers.samples {
                let step = AccumulateAovs {
                    scene: stage.scene(world),
                    camera: stage.job.camera,
                    region,
                    sample,
                    pixels: pixels.slots(),
                };
                world.device().launch(&step, region.threads())?;
            }
            layers.pixels.append(&mut pixels.to_vec()?);
        }
        Ok(layers)
    }

    /// One layer as channels of an EXR file. `packed` must be made from `geometry`.
    pub fn channels(
        &self,
        layer: Layer,
        geometry: &Geometry,
        packed: &PackedGeometry,
    ) -> Vec<Channel> {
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
        ] = Layer::CHANNELS;
        let means = |names: [&'static str; 3], sum: fn(&AovPixel) -> Vec3| {
            (0..3)
                .map(|axis| floats(names[axis], &|pixel| sum(pixel)[axis] / self.samples as f32))
                .collect()
        };
        match layer {
            Layer::Depth => vec![floats(depth, &|pixel| {
                (f64::from(pixel.depth) / packed.space.scale + self.near) as f32
            })],
            Layer::Normal => means(normal, |pixel| pixel.normal),
            Layer::Albedo => means([red, green, blue], |pixel| pixel.albedo),
            Layer::Id => {
                let ids: Vec<_> = self
                    .pixels
                    .iter()
                    .map(|pixel| identify(pixel.shape, geometry, packed))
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
fn identify(shape: u32, geometry: &Geometry, packed: &PackedGeometry) -> [u32; 3] {
    if shape == Hit::NO_SHAPE {
        return [NO_INDEX; 3];
    }
    let (triangles, spheres) = (
        geometry.triangles.len() as u32,
        geometry.spheres.len() as u32,
    );
    match packed.shapes().classify(Content::Anything, shape / 2) {
        Primitive::Pair(_) => {
            let index = packed.triangle_sources[shape as usize].triangle();
            let triangle = &geometry.triangles[index as usize];
            [triangle.object, triangle.face, index]
        }
        Primitive::Sphere(index) => {
            let sphere = &geometry.spheres[index as usize];
            [sphere.object, sphere.face, triangles + index]
        }
        Primitive::Cone(index) => {
            let cone = &geometry.cones[index as usize];
            [cone.object, cone.face, triangles + spheres + index]
        }
    }
}
