//! Moving and copying a shape or a model into the scene.

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use super::Reader;
use super::patterns::{PATTERNS, Pattern};
use super::table::Table;
use super::value::Value;
use crate::{ErrorKind, LoadError, Result, check_counts, counts};
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Scene, Transform, rotation};

impl Reader<'_> {
    /// Adds the shapes and lights of `part` where `table` puts them.
    pub(super) fn place(&mut self, mut part: Scene, table: &Table) -> Result<()> {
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
