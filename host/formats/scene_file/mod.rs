//! The project's own TOML scene file, which docs/scene-file.md describes.

mod keyframes;
pub mod keys;
mod materials;
mod model;
mod particles;
mod patterns;
mod shapes;
mod syntax;
mod textures;
mod transform;
mod value;
mod view;

use nalgebra::Point3;
use rayon::prelude::*;

use self::materials::Materials;
use self::patterns::PATTERNS;
use self::shapes::{SHAPES, Shape};
use self::textures::Images;
use self::value::{Table, Value};
use super::warnings::Warnings;
use super::{ErrorKind, LoadError, LoadOptions, Result, Source, check_counts, counts};
use crate::capacity::{check_instances, instance_count};
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::pattern::Pattern;
use gridray_scene::{Bounds, is_worth_instancing};
use gridray_scene::{Camera, CameraKeys, Preset, Scene, Settings};

const VERSION: u32 = 1;
/// The top-level keys that occur once.
const SECTIONS: [&str; 5] = ["version", "render", "camera", "environment", "material"];
/// The top-level keys that may repeat, apart from the shapes.
const ENTRIES: [&str; 4] = ["model", "point_light", "spot_light", "directional_light"];

pub fn read(source: &Source) -> Result<Scene> {
    let text = syntax::prepare(source.bytes);
    let document = syntax::parse(&text)?;
    let root = Table::root(&text, &document);
    // The version comes first: a later one explains any unknown key.
    root.optional("version", check_version)?;
    root.allow(
        &SECTIONS
            .into_iter()
            .chain(ENTRIES)
            .chain(SHAPES.iter().map(|shape| shape.name))
            .collect::<Vec<_>>(),
    )?;

    let camera = root.or("camera", Camera::default(), view::camera)?;
    let camera_keys = root.or("camera", CameraKeys::default(), keyframes::read)?;
    let images = Images::new(source);
    let (environment, backdrop) = root.or("environment", (None, None), |value| {
        view::environment(value, &images)
    })?;
    let settings = root.or("render", Settings::default(), view::settings)?;
    let mut reader = Reader {
        preset: settings.figure.preset,
        source,
        scene: Scene {
            settings,
            camera: camera_keys
                .at(source.options.frame.unwrap_or(0))
                .or(&camera),
            camera_keys,
            environment,
            backdrop,
            ..Scene::default()
        },
        materials: Materials::read(root.get("material"), &images)?,
        copied: 0,
        warnings: Warnings::default(),
    };
    let mut entries = Vec::new();
    for value in root.values().filter(|value| !SECTIONS.contains(&value.key)) {
        // `[sphere]` for `[[sphere]]` has only one meaning.
        entries.extend(if value.is_array() {
            value.list(Ok)?
        } else {
            vec![value]
        });
    }
    // Objects are numbered in the order of the file.
    entries.sort_by_key(|entry| entry.offset());
    entries
        .into_iter()
        .try_for_each(|entry| reader.entry(entry))?;
    reader.materials.name(&mut reader.scene.material_names);
    Ok(Scene {
        materials: reader.materials.list,
        warnings: reader.warnings.into_messages(),
        ..reader.scene
    })
}

/// The table that has this key, among those whose keys are named as flags are.
pub fn table_of_key(key: &str) -> Option<&'static str> {
    let tables = [
        ("render", view::RENDER_KEYS),
        ("camera", view::CAMERA_KEYS),
        ("model", &LoadOptions::KEYS),
    ];
    let found = tables.into_iter().find(|(_, keys)| keys.contains(&key));
    found.map(|(table, _)| table)
}

fn check_version(value: Value) -> Result<()> {
    match value.whole(1..=u32::MAX)? {
        VERSION => Ok(()),
        later => Err(value
            .error(format!(
                "the file is version {later}, but this program reads version {VERSION}"
            ))
            .advise("Update gridray")),
    }
}

struct Reader<'a> {
    source: &'a Source<'a>,
    /// That of `[render]`, which holds for each model.
    preset: Option<Preset>,
    scene: Scene,
    materials: Materials<'a>,
    /// The shapes that patterns have added by copying.
    copied: usize,
    warnings: Warnings,
}

impl Reader<'_> {
    fn entry(&mut self, entry: Value) -> Result<()> {
        let table = entry.table()?;
        let allow = |own: &[&str]| {
            table.allow(
                &[
                    own,
                    &["name", "material"],
                    &transform::KEYS,
                    &PATTERNS.map(|(key, _)| key),
                ]
                .concat(),
            )
        };
        if let Some(shape) = SHAPES.iter().find(|shape| shape.name == entry.key) {
            let part = self.shape(shape, &allow(shape.keys)?)?;
            return self.place(part, &table);
        }
        match entry.key {
            "point_light" => self.scene.lights.push(view::point_light(table)?),
            "spot_light" => self.scene.lights.push(view::spot_light(table)?),
            "directional_light" => self.scene.lights.push(view::directional_light(table)?),
            _ => {
                let part = self.model(&allow(
                    &[&["file", "lights", "up"][..], &LoadOptions::KEYS].concat(),
                )?)?;
                self.place(part, &table)?;
            }
        }
        Ok(())
    }

    fn shape(&mut self, shape: &Shape, table: &Table) -> Result<Scene> {
        let mut geometry = (shape.read)(table)?;
        let index = table
            .optional("material", |name| self.materials.index(name))?
            .unwrap_or_else(|| self.materials.default_index());
        geometry.relabel(|material, _, _| *material = index);
        geometry
            .objects
            .push(table.or("name", shape.name, Value::string)?.to_owned());
        Ok(Scene {
            geometry,
            ..Scene::default()
        })
    }

    /// Adds the shapes and lights of `part` where `table` puts them.
    fn place(&mut self, mut part: Scene, table: &Table) -> Result<()> {
        if let Some(transform) = transform::read(table)? {
            if part.geometry.transform(&transform) > 0 {
                self.warnings.add("spheres and cones that a scale stretches out of round are drawn as smooth meshes");
            }
            part.annotations.transform(&transform);
            part.lights = part
                .lights
                .iter()
                .map(|light| light.transformed(&transform))
                .collect();
        }
        for (key, read) in PATTERNS {
            if let Some(value) = table.get(key) {
                let pattern = read(value.table()?, &mut self.materials)?;
                part = self
                    .copies(part, &pattern)
                    .map_err(|error| error.at(value.place()))?;
            }
        }
        self.check_room(&part, 1, false)
            .map_err(|error| error.at(table.place()))?;
        if !is_in_range(&part) {
            return Err(table.error(format!(
                "this is scaled or moved beyond ±{MAX_COORDINATE:e}"
            )));
        }
        self.scene.add_particles(part.particles);
        self.scene.annotations.append(part.annotations);
        self.scene.geometry.append(part.geometry);
        self.scene.lights.append(&mut part.lights);
        Ok(())
    }

    /// If the copies are instances, the part's shapes are stored once.
    fn check_room(&self, part: &Scene, copies: usize, are_instances: bool) -> Result<()> {
        let (present, stored, geometry) = (counts(&self.scene), counts(part), &part.geometry);
        let own = [
            geometry.primitive_count(),
            geometry.positions.len(),
            geometry.normals.len(),
        ];
        let copied = |k: usize| {
            own.get(k)
                .map_or(stored[k], |&own| if are_instances { 0 } else { own })
        };
        check_counts(std::array::from_fn(|k| {
            copied(k)
                .saturating_mul(copies - 1)
                .saturating_add(present[k] + stored[k])
        }))?;
        let instances =
            (instance_count(geometry) + usize::from(are_instances)).saturating_mul(copies);
        check_instances(instances.saturating_add(instance_count(&self.scene.geometry)))
    }

    fn copies(&mut self, mut part: Scene, Pattern { count, place }: &Pattern) -> Result<Scene> {
        let shapes = part.geometry.primitive_count();
        let are_instances = is_worth_instancing(shapes, *count, self.copied);
        self.check_room(&part, *count, are_instances)?;
        self.copied += if are_instances {
            0
        } else {
            shapes * (count - 1)
        };
        let lights = part
            .lights
            .iter()
            .flat_map(|light| (0..*count).map(|copy| light.transformed(&place(copy).transform())))
            .collect();
        // A view closes in on the first copy.
        part.annotations.transform(&place(0).transform());
        let geometry = part
            .geometry
            .copies(*count, place, are_instances)
            .map_err(|_| {
                LoadError::new(
                    ErrorKind::Limit,
                    format!("there is not enough memory for {count} copies"),
                )
            })?;
        Ok(Scene {
            geometry,
            lights,
            annotations: part.annotations,
            particles: part.particles.map(|particles| particles.times(*count)),
            ..Scene::default()
        })
    }
}

/// Nested scales multiply, so coordinates can outgrow the limit on each number in a file.
fn is_in_range(part: &Scene) -> bool {
    let near =
        |point: &Point3<f64>, radius: f64| point.iter().all(|x| x.abs() + radius <= MAX_COORDINATE);
    let geometry = &part.geometry;
    let is_near = |own: Bounds| near(&own.min, 0.0) && near(&own.max, 0.0);
    geometry.prototypes.iter().all(|it| it.boxes().all(is_near))
        && geometry
            .positions
            .par_iter()
            .all(|position| near(position, 0.0))
        && geometry
            .spheres
            .par_iter()
            .all(|sphere| near(&sphere.center, sphere.radius))
        && geometry
            .cones
            .par_iter()
            .all(|cone| near(&cone.base, cone.base_radius) && near(&cone.apex, cone.apex_radius))
}
