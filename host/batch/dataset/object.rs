//! Reading one object, and making it ready to trace: in its place, in its light, and with its views.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::{Matrix3, Rotation3, Vector3};
use rayon::prelude::*;
use serde::Serialize;

use super::cameras::Shot;
use super::ledger::{InputFile, digest};
use super::sources::{Source, search};
use super::{Dataset, Plan, to_z_up};
use crate::batch::error::{JobError, shown};
use crate::engine::{Frame, Overrides, PackedScene};
use crate::formats::{load_panorama, load_with};
use crate::scene::{
    AlphaMode, Bounds, Color, Environment, Image, Integrator, Light, Material, Scene, Settings,
    Shape, Transform, sin_cos_degrees,
};

/// How an object is brought to a standard place and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Normalize {
    /// The box around what is visible is centred, and its longest side becomes 1.
    Cube,
    /// That box is centred, and the sphere about its centre gets a diameter of 1.
    Sphere,
    /// It keeps its place and its units.
    None,
}

impl Normalize {
    pub(crate) const NAMES: [(&str, Self); 3] = [
        ("cube", Self::Cube),
        ("sphere", Self::Sphere),
        ("none", Self::None),
    ];
}

impl std::str::FromStr for Normalize {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::NAMES
            .into_iter()
            .find(|it| it.0 == name)
            .map(|it| it.1);
        found.ok_or_else(|| format!("normalize must be cube, sphere or none, not {name:?}"))
    }
}

/// The light around the objects.
pub enum Skies {
    /// The default, which gives way to a file's own where lights are kept.
    Even(Environment),
    /// With the digest of its pixels.
    Given(Environment, String),
    /// Each object takes one of these files.
    Several(Vec<PathBuf>),
}

/// An object that is ready to trace.
pub struct Object {
    pub scene: Arc<PackedScene>,
    /// Without a camera.
    overrides: Overrides,
    pub shots: Vec<Shot>,
    /// Its place is that of the file with Z up, times `scale`, plus `offset`.
    pub scale: f64,
    pub offset: Vector3<f64>,
    pub aabb: [[f64; 3]; 2],
    /// The name of the map that it took, if there are several.
    pub sky: Option<String>,
    pub inputs: Vec<InputFile>,
}

impl Skies {
    pub fn new(dataset: &Dataset) -> Result<Self, JobError> {
        let is_image = |path: &Path| {
            let extension = path.extension().unwrap_or_default();
            ["hdr", "exr", "pfm", "png", "jpg", "jpeg"]
                .iter()
                .any(|it| extension.eq_ignore_ascii_case(it))
        };
        let given = match &dataset.environment {
            Some(folder) if folder.is_dir() => {
                return match search(folder, &dataset.output, is_image)? {
                    files if files.is_empty() => Err(JobError::Failed(format!(
                        "{} has no environment maps",
                        shown(folder)
                    ))),
                    files => Ok(Self::Several(files)),
                };
            }
            Some(file) => Some(sky_of(file)?),
            None => dataset.overrides.environment.clone(),
        };
        Ok(given.map_or_else(
            || Self::Even(even_sky()),
            |sky| {
                let pixels = sky
                    .image
                    .as_ref()
                    .map_or(&[][..], |image| bytemuck::cast_slice(&image.pixels));
                let digest = digest(
                    &[
                        pixels,
                        bytemuck::cast_slice(sky.color.as_slice()),
                        &sky.rotation.to_le_bytes(),
                    ]
                    .concat(),
                );
                Self::Given(sky, digest)
            },
        ))
    }

    /// What tells it from other skies.
    pub fn identity(&self) -> Option<String> {
        match self {
            Self::Even(_) => None,
            Self::Given(_, digest) => Some(digest.clone()),
            Self::Several(files) => {
                let mark = |file: &PathBuf| {
                    format!(
                        "{} {}\n",
                        name_of(file),
                        file.metadata().map_or(0, |it| it.len())
                    )
                };
                Some(digest(String::from_iter(files.iter().map(mark)).as_bytes()))
            }
        }
    }
}

fn name_of(file: &Path) -> String {
    file.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// As in Blender, the middle of the map lies towards +X.
fn sky_of(file: &Path) -> Result<Environment, JobError> {
    let image = Some(Arc::new(load_panorama(file)?));
    Ok(Environment {
        color: Color::repeat(1.0),
        image,
        rotation: -90.0,
        ..Environment::default()
    })
}

/// White light from all sides that varies gently, so that faces differ in any view and white is not clipped.
fn even_sky() -> Environment {
    const HEIGHT: u32 = 32;
    let pixel = |index: u32| {
        let turn = |step: u32| sin_cos_degrees((f64::from(step) + 0.5) * 180.0 / f64::from(HEIGHT));
        let ((across, y), (sin, cos)) = (turn(index / (2 * HEIGHT)), turn(index % (2 * HEIGHT)));
        let (x, z) = (across * sin, across * cos);
        [(0.68 + 0.34 * y + 0.14 * x + 0.1 * z + 0.24 * (x * x - z * z)) as f32; 3]
    };
    let image = Image {
        width: 2 * HEIGHT,
        height: HEIGHT,
        pixels: (0..2 * HEIGHT * HEIGHT).map(pixel).collect(),
    };
    Environment {
        color: Color::repeat(1.0),
        image: Some(Arc::new(image)),
        ..Environment::default()
    }
}

impl Object {
    pub fn read(plan: &Plan, source: &Source) -> Result<Self, JobError> {
        let dataset = plan.dataset;
        if let Some(file) = source
            .path
            .metadata()
            .ok()
            .filter(|it| !it.is_file() || it.len() > dataset.max_file_bytes)
        {
            let (bytes, limit, option) = (
                file.len(),
                dataset.max_file_bytes,
                dataset.load.name("max_file_size"),
            );
            return Err(JobError::Failed(match file.is_file() {
                true => format!("the file has {bytes} bytes, and {option} allows {limit}"),
                false => "it is no regular file".to_owned(),
            }));
        }
        let mut scene = load_with(&source.path, &dataset.load)?;
        let inputs = InputFile::of_all(&source.path, &scene.files);
        let up = dataset.overrides.camera.up.unwrap_or(scene.conventions.up);
        let (scale, offset) = normalize(&mut scene, up, dataset.normalize)?;
        let Bounds { min, max } = visible_bounds(&scene).ok_or_else(invisible)?;
        let [a, b] = [min, max].map(|corner| to_z_up(corner.coords));

        let (seed, mut sky) = (dataset.overrides.settings.seed.unwrap_or(0), None);
        let environment = match &plan.skies {
            Skies::Even(even) => scene
                .environment
                .take()
                .filter(|_| dataset.keep_lights)
                .unwrap_or_else(|| even.clone()),
            Skies::Given(given, _) => given.clone(),
            Skies::Several(files) => {
                let file = &files[(source.luck(seed, "sky") % files.len() as u64) as usize];
                sky = Some(name_of(file));
                sky_of(file)?
            }
        };
        if !dataset.keep_lights {
            (scene.lights, scene.adaptation) = (Vec::new(), 0.0);
        }
        (scene.settings, scene.backdrop) = (Settings::default(), None);
        let mut overrides = Overrides {
            environment: Some(environment),
            ..dataset.overrides.clone()
        };
        let settings = &mut overrides.settings;
        settings.integrator.get_or_insert(Integrator::Path);
        settings
            .transparent
            .get_or_insert(settings.figure.background.is_none());
        settings.seed = Some(source.luck(seed, "samples"));
        Ok(Self {
            scene: Arc::new(PackedScene::new(scene, dataset.grid)),
            overrides,
            shots: plan.cameras.of(source, seed),
            scale,
            offset,
            aabb: [a.inf(&b).into(), a.sup(&b).into()],
            sky,
            inputs,
        })
    }

    /// Each view has noise of its own.
    pub fn frame(&self, view: usize) -> Result<Frame, JobError> {
        let mut overrides = self.overrides.clone();
        self.shots[view].apply(&mut overrides);
        overrides.settings.seed = overrides
            .settings
            .seed
            .map(|seed| seed.wrapping_add(view as u64));
        Frame::new(&self.scene, &overrides).map_err(|error| JobError::Failed(error.to_string()))
    }
}

fn invisible() -> JobError {
    JobError::Failed("nothing of it is visible, or it has no size".to_owned())
}

fn is_invisible(material: &Material) -> bool {
    match material.alpha_mode {
        AlphaMode::Opaque => false,
        AlphaMode::Mask { cutoff } => material.alpha < cutoff,
        AlphaMode::Blend => material.alpha == 0.0,
    }
}

/// The boxes of the scene's own visible shapes, and of its instances.
fn visible_boxes(scene: &Scene) -> impl ParallelIterator<Item = Bounds> {
    let own = scene
        .geometry
        .shapes()
        .filter(|shape| !is_invisible(&scene.materials[shape.labels().material as usize]));
    own.map(|shape| shape.bounds()).chain(
        scene
            .geometry
            .prototypes
            .par_iter()
            .flat_map(|it| it.boxes()),
    )
}

fn visible_bounds(scene: &Scene) -> Option<Bounds> {
    visible_boxes(scene).reduce_with(Bounds::union)
}

/// Turns `up` to Y, and brings the scene to its standard place. Returns the scale, and the offset with Z up.
fn normalize(
    scene: &mut Scene,
    up: Vector3<f64>,
    how: Normalize,
) -> Result<(f64, Vector3<f64>), JobError> {
    if up.normalize() != Vector3::y() {
        let turn = Rotation3::rotation_between(&up, &Vector3::y()).map_or(
            Matrix3::from_diagonal(&[1.0, -1.0, -1.0].into()),
            Matrix3::from,
        );
        // A quarter turn must be exact.
        let linear = turn.map(|it| {
            if (it - it.round()).abs() < 1e-12 {
                it.round()
            } else {
                it
            }
        });
        place(
            scene,
            &Transform {
                linear,
                translation: Vector3::zeros(),
            },
            1.0,
        );
    }
    scene.conventions.up = Vector3::y();
    let bounds = visible_bounds(scene).ok_or_else(invisible)?;
    let (center, size) = match how {
        Normalize::Cube => (bounds.center(), bounds.size().max()),
        Normalize::Sphere => (bounds.center(), 2.0 * radius_about(scene, &bounds)),
        Normalize::None => (Default::default(), 1.0),
    };
    let scale = Some(1.0 / size)
        .filter(|scale| scale.is_normal())
        .ok_or_else(invisible)?;
    let translation = center.coords * -scale;
    place(
        scene,
        &Transform {
            linear: Matrix3::identity() * scale,
            translation,
        },
        scale,
    );
    Ok((scale, to_z_up(translation).add_scalar(0.0)))
}

/// How far what is visible reaches from the middle of its bounds.
fn radius_about(scene: &Scene, bounds: &Bounds) -> f64 {
    let (center, geometry) = (bounds.center(), &scene.geometry);
    let of_box = |own: Bounds| (own.max - center).sup(&(center - own.min)).norm();
    let of_shape = |shape| match shape {
        Shape::Triangle(triangle, _) => (triangle.corners.iter())
            .map(|&it| (geometry.positions[it as usize] - center).norm())
            .fold(0.0, f64::max),
        Shape::Sphere(sphere) => (sphere.center - center).norm() + sphere.radius,
        shape => of_box(shape.bounds()),
    };
    let own = geometry
        .shapes()
        .filter(|shape| !is_invisible(&scene.materials[shape.labels().material as usize]));
    let instances = geometry
        .prototypes
        .par_iter()
        .flat_map(|it| it.boxes())
        .map(of_box);
    own.map(of_shape).chain(instances).reduce(|| 0.0, f64::max)
}

/// Moves a scene so that it looks as it did: lamps and absorption follow the scale.
fn place(scene: &mut Scene, transform: &Transform, scale: f64) {
    scene.transform(transform);
    scene.annotations.transform(transform);
    for light in &mut scene.lights {
        if let Light::Point { intensity, .. } | Light::Spot { intensity, .. } = light {
            *intensity = intensity.map(|it| (f64::from(it) * scale * scale) as f32);
        }
    }
    for attenuation in scene
        .materials
        .iter_mut()
        .filter_map(|it| it.attenuation.as_mut())
    {
        attenuation.distance = (f64::from(attenuation.distance) * scale) as f32;
    }
}
