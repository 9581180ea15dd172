//! The project's own TOML scene file, which docs/scene-file.md describes.

mod keyframes;
mod materials;
mod model;
mod particles;
mod patterns;
mod placing;
mod shapes;
mod swept;
mod syntax;
mod table;
mod textures;
mod value;
mod view;

use self::materials::Materials;
use self::patterns::PATTERNS;
use self::shapes::{SHAPES, Shape};
use self::table::Table;
use self::textures::Images;
use self::value::Value;
use super::warnings::Warnings;
use super::{LoadOptions, Result, Source};
use gridray_scene::{Camera, CameraKeys, Scene, Settings};

const VERSION: u32 = 1;
/// The top-level keys that occur once.
const SECTIONS: [&str; 5] = ["version", "render", "camera", "environment", "material"];
/// The top-level keys that may repeat, apart from the shapes.
const ENTRIES: [&str; 4] = ["model", "point_light", "spot_light", "directional_light"];
/// The keys of every shape and model, apart from the patterns.
const COMMON_KEYS: [&str; 5] = ["name", "material", "scale", "rotate", "translate"];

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
    let mut reader = Reader {
        source,
        scene: Scene {
            settings: root.or("render", Settings::default(), view::settings)?,
            camera: camera_keys
                .at(source.options.frame.unwrap_or(0))
                .or(&camera),
            camera_keys,
            environment: root.optional("environment", |value| view::environment(value, &images))?,
            ..Scene::default()
        },
        materials: Materials::read(root.get("material"), &images)?,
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
    Ok(Scene {
        materials: reader.materials.list,
        warnings: reader.warnings.into_messages(),
        ..reader.scene
    })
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
    scene: Scene,
    materials: Materials<'a>,
    warnings: Warnings,
}

impl Reader<'_> {
    fn entry(&mut self, entry: Value) -> Result<()> {
        let table = entry.table()?;
        let allow = |own: &[&str]| {
            table.allow(&[own, &COMMON_KEYS, &PATTERNS.map(|(key, _)| key)].concat())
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
}
