//! The project's own TOML scene file, which docs/scene-file.md describes.

mod keyframes;
mod materials;
mod particles;
mod patterns;
mod shapes;
mod swept;
mod syntax;
mod table;
mod textures;
mod value;
mod view;

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use self::materials::Materials;
use self::patterns::{PATTERNS, Pattern};
use self::shapes::{SHAPES, Shape};
use self::table::Table;
use self::textures::Images;
use self::value::Value;
use super::warnings::Warnings;
use super::{
    ErrorKind, LoadError, NumberedName, ParticleOptions, Result, Source, check_counts, counts,
    files, load_included,
};
use crate::limits::MAX_COORDINATE;
use crate::scene::{Camera, CameraKeys, Scene, Settings, Transform, rotation};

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
    let images = Images::new(source.folder());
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
                    &[&["file", "lights", "up"][..], &ParticleOptions::KEYS].concat(),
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

    fn model(&mut self, table: &Table) -> Result<Scene> {
        let file = table.require("file")?;
        let (folder, name) = (self.source.folder(), file.string()?);
        let replacement = table.optional("material", |name| self.materials.index(name))?;
        let series = || Some(folder.join(name)).filter(|path| NumberedName::of(path).is_some());
        let path = files::find(folder, name).or_else(series).ok_or_else(|| {
            let error = LoadError::new(
                ErrorKind::Io,
                format!("there is no file {}", folder.join(name).display()),
            );
            error
                .at(file.place())
                .advise("Paths are relative to the scene file")
        })?;
        let chain = self
            .source
            .chain_to(&path)
            .map_err(|error| error.at(file.place()))?;
        let options = particles::options(table, folder)?;
        let mut model = load_included(
            &path,
            &chain,
            &self.source.options.or(&options),
            self.source.moment,
        )?;
        options
            .check_use(&mut model, false)
            .map_err(|error| error.at(table.place()))?;

        for warning in &model.warnings {
            self.warnings.add_distinct(&format!("{name}: {warning}"));
        }
        if model.camera != Camera::default()
            || model.settings != Settings::default()
            || model.environment.is_some()
        {
            self.warnings
                .add("a model's own camera, environment and render settings are ignored");
        }
        self.scene.numbered_files = self.scene.numbered_files.max(model.numbered_files);
        let first = self.materials.list.len() as u32;
        model
            .geometry
            .relabel(|material, _, _| *material = replacement.unwrap_or(first + *material));
        if replacement.is_none() {
            self.materials.list.append(&mut model.materials);
        }
        if let Some(prefix) = table.optional("name", Value::string)? {
            for object in &mut model.geometry.objects {
                *object = format!("{prefix}/{object}");
            }
        }
        if !table.or("lights", true, Value::flag)? {
            model.lights.clear();
        }
        Ok(model)
    }

    /// Adds the shapes and lights of `part` where `table` puts them.
    fn place(&mut self, mut part: Scene, table: &Table) -> Result<()> {
        if let Some(transform) = transform(table)? {
            if part.geometry.transform(&transform) > 0 {
                self.warnings.add("spheres and cones that a scale stretches out of round are drawn as smooth meshes");
            }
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
        self.check_room(&part, 1)
            .map_err(|error| error.at(table.place()))?;
        if !is_within_reach(&part) {
            return Err(table.error(format!(
                "this is scaled or moved beyond ±{MAX_COORDINATE:e}"
            )));
        }
        self.scene.add_particles(part.particles);
        self.scene.geometry.append(part.geometry);
        self.scene.lights.append(&mut part.lights);
        Ok(())
    }

    fn check_room(&self, part: &Scene, copies: usize) -> Result<()> {
        let (present, added) = (counts(&self.scene), counts(part));
        check_counts(std::array::from_fn(|k| {
            added[k].saturating_mul(copies).saturating_add(present[k])
        }))
    }

    fn copies(&self, part: Scene, Pattern { count, place }: &Pattern) -> Result<Scene> {
        self.check_room(&part, *count)?;
        let lights = part
            .lights
            .iter()
            .flat_map(|light| (0..*count).map(|copy| light.transformed(&place(copy).transform())))
            .collect();
        let geometry = part.geometry.copies(*count, place).map_err(|_| {
            LoadError::new(
                ErrorKind::Limit,
                format!("there is not enough memory for {count} copies"),
            )
        })?;
        Ok(Scene {
            geometry,
            lights,
            particles: part.particles.map(|particles| particles.times(*count)),
            ..Scene::default()
        })
    }
}

/// Turn a model's `up` to Y, scale, rotate, then translate; `None` if the table has none of them.
fn transform(table: &Table) -> Result<Option<Transform>> {
    let factor =
        |value: Value| value.number_that("non-zero", |factor| factor.abs() >= 1.0 / MAX_COORDINATE);
    let scale = table.optional("scale", |value| value.one_or_three(factor))?;
    let turn = table.optional("rotate", |value| {
        if value.is_table() {
            let table = value.table()?.allow(&["axis", "angle"])?;
            return Ok(rotation(
                &table.require("axis")?.direction()?,
                table.require("angle")?.number()?,
            ));
        }
        let angles = value.vector()?;
        Ok(rotation(&Vector3::z(), angles.z)
            * rotation(&Vector3::y(), angles.y)
            * rotation(&Vector3::x(), angles.x))
    })?;
    let translation = table.optional("translate", Value::vector)?;
    let upright = table.optional("up", |value| {
        let turns = [
            ("x", (Vector3::z(), 90.0)),
            ("y", (Vector3::x(), 0.0)),
            ("z", (Vector3::x(), -90.0)),
            ("-x", (Vector3::z(), -90.0)),
            ("-y", (Vector3::x(), 180.0)),
            ("-z", (Vector3::x(), 90.0)),
        ];
        value
            .choice(&turns)
            .map(|(axis, angle)| rotation(&axis, angle))
    })?;
    let scale = scale.map(|scale| Matrix3::from_diagonal(&scale.into()));
    let linear = [turn, scale, upright]
        .into_iter()
        .flatten()
        .reduce(|outer, inner| outer * inner);
    Ok(
        (linear.is_some() || translation.is_some()).then(|| Transform {
            linear: linear.unwrap_or_else(Matrix3::identity),
            translation: translation.unwrap_or_default(),
        }),
    )
}

/// Nested scales multiply, so coordinates can outgrow the limit on each number in a file.
fn is_within_reach(part: &Scene) -> bool {
    let near =
        |point: &Point3<f64>, radius: f64| point.iter().all(|x| x.abs() + radius <= MAX_COORDINATE);
    let geometry = &part.geometry;
    geometry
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
