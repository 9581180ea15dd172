//! Tracing depths on a finer raster than the picture's, a strip at a time.

use std::ops::Range;
use std::sync::Arc;

use gridray_kernels::camera::{Lens, RayGenerator};
use gridray_kernels::film::Region;
use gridray_kernels::material::Material;
use rayon::prelude::*;

use crate::accel::RenderSpace;
use crate::device::DeviceError;
use crate::engine::aov::AovFilm;
use crate::engine::camera::Frustum;
use crate::engine::device_scene::DeviceScene;
use crate::engine::packed_scene::PackedScene;
use crate::engine::shading::PackedMaterials;

/// A picture with fewer rows than this gets three depths across each pixel, and any other two.
const SMALL_PICTURE: u32 = 1000;
/// About the depths in one strip.
const STRIP_SAMPLES: u32 = 1 << 22;

/// The depths of some rows, in scene units; infinite for a miss.
pub struct Depths {
    pub values: Vec<f32>,
    /// The samples in a row.
    pub width: usize,
    /// The sample rows above the first one here.
    pub top: usize,
    /// The samples across a pixel.
    pub factor: usize,
}

impl Depths {
    pub fn per_pixel(&self) -> usize {
        self.factor * self.factor
    }

    pub fn of_pixel(&self, column: usize, row: usize) -> impl Iterator<Item = f32> {
        let rows = self.values[(row * self.factor - self.top) * self.width..].chunks(self.width);
        rows.take(self.factor)
            .flat_map(move |row| &row[column * self.factor..][..self.factor])
            .copied()
    }
}

/// The depths of one set of surfaces, and how plainly those are seen, from 0 to 1.
pub struct Layer {
    pub depths: Depths,
    pub visibility: f32,
}

pub struct DepthCamera<'a> {
    scene: &'a mut DeviceScene,
    packed: &'a PackedScene,
    pub frustum: &'a Frustum,
    /// The picture's, with finer pixels and no lens.
    camera: RayGenerator,
    space: RenderSpace,
    /// That of the picture.
    pub size: [u32; 2],
    factor: u32,
    /// The materials of each layer, with its visibility.
    layers: Vec<(PackedMaterials, f32)>,
    film: AovFilm,
}

impl<'a> DepthCamera<'a> {
    pub fn new(
        (scene, packed): (&'a mut DeviceScene, &'a PackedScene),
        (frustum, camera, space): (&'a Frustum, RayGenerator, RenderSpace),
        size: [u32; 2],
    ) -> Self {
        // Rays pass a translucent surface at random, which would make edges everywhere. So one layer
        // has such surfaces solid, and a second has them gone.
        let own = packed.materials();
        let with_cutoff = |cutoff: &dyn Fn(&Material) -> f32| {
            let cut = |material: &Material| match material.is(Material::BLENDED) {
                true => Material {
                    flags: material.flags & !Material::BLENDED | Material::MASKED,
                    cutoff: cutoff(material),
                    ..*material
                },
                false => *material,
            };
            PackedMaterials {
                list: Arc::new(own.list.iter().map(cut).collect()),
                ..own.clone()
            }
        };
        let blended = own.list.iter().filter(|it| it.is(Material::BLENDED));
        let layers = match blended.map(|it| it.alpha).reduce(f32::max) {
            None => vec![(own.clone(), 1.0)],
            Some(alpha) => vec![
                (with_cutoff(&|it| it.alpha / 2.0), 1.0),
                (with_cutoff(&|_| 1.0), 1.0 - alpha),
            ],
        };
        let factor = if size[1] < SMALL_PICTURE { 3 } else { 2 };
        let mut projection = camera.projection;
        for across in [&mut projection.anchor, &mut projection.direction] {
            across.right /= factor as f32;
            across.down /= factor as f32;
        }
        projection.half_size = projection.half_size.map(|half| half * factor as f32);
        Self {
            factor,
            camera: RayGenerator {
                projection,
                lens: Lens::default(),
                seed: 0,
                ..camera
            },
            film: AovFilm::new(scene.device()),
            space,
            scene,
            packed,
            frustum,
            size,
            layers,
        }
    }

    /// The picture's rows, in runs that bound the memory.
    pub fn strips(&self) -> impl Iterator<Item = Range<u32>> + use<> {
        let [width, height] = self.size;
        let rows = (STRIP_SAMPLES / (width * self.factor * self.factor))
            .max(height / 64)
            .max(1);
        (0..height)
            .step_by(rows as usize)
            .map(move |top| top..height.min(top + rows))
    }

    /// Each layer's depths in these rows of the picture, and in `margin` more above and below them.
    pub fn trace(&mut self, rows: Range<u32>, margin: u32) -> Result<Vec<Layer>, DeviceError> {
        let (size, space) = (self.size.map(|side| side * self.factor), self.space);
        let [top, bottom] = [
            rows.start.saturating_sub(margin),
            self.size[1].min(rows.end + margin),
        ]
        .map(|row| row * self.factor);
        let (near, per_unit) = (self.frustum.near as f32, space.scale as f32);
        let band_rows = (self.scene.device().batch_size() / size[0]).max(8);
        let mut layers = Vec::new();
        for (materials, visibility) in &self.layers {
            self.scene.set_materials(self.packed, materials)?;
            let mut values = Vec::new();
            for row in (top..bottom).step_by(band_rows as usize) {
                let region = Region {
                    corner: [0, row],
                    size: [size[0], band_rows.min(bottom - row)],
                };
                (self.film).accumulate(
                    (self.scene, self.packed),
                    (self.camera, &space),
                    region,
                    0,
                )?;
                values.par_extend(
                    self.film
                        .pixels
                        .to_vec()?
                        .par_iter()
                        .map(|pixel| pixel.depth / per_unit + near),
                );
            }
            let depths = Depths {
                values,
                width: size[0] as usize,
                top: top as usize,
                factor: self.factor as usize,
            };
            layers.push(Layer {
                depths,
                visibility: *visibility,
            });
        }
        Ok(layers)
    }
}
