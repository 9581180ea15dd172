//! The `material` tables, and looking materials up by name.

use std::collections::BTreeMap;

use super::table::suggest;
use super::value::Value;
use crate::formats::Result;
use crate::formats::text::quote;
use crate::scene::{Color, Material};

/// The materials of the scene so far. One is added when it is first used.
#[derive(Default)]
pub struct Materials<'a> {
    pub list: Vec<Material>,
    named: BTreeMap<&'a str, (Material, Option<u32>)>,
    default: Option<u32>,
}

impl<'a> Materials<'a> {
    pub fn read(tables: Value<'a>) -> Result<Self> {
        let named = tables.table()?.values().map(|value| {
            if !value.is_table() {
                return Err(value
                    .error("a material needs a name")
                    .advise("Start it with a line such as [material.clay]"));
            }
            Ok((value.key, (material(value)?, None)))
        });
        Ok(Self {
            named: named.collect::<Result<_>>()?,
            ..Self::default()
        })
    }

    /// The index of the material that `value` names, or spells out as a table.
    pub fn index(&mut self, value: Value) -> Result<u32> {
        if value.is_table() {
            return Ok(push(&mut self.list, material(value)?));
        }
        let name = value.string()?;
        if let Some((material, index)) = self.named.get_mut(name) {
            return Ok(*index.get_or_insert_with(|| push(&mut self.list, material.clone())));
        }
        let known: Vec<_> = self.named.keys().copied().collect();
        let advice = if known.is_empty() {
            "Define it in a [material.NAME] table".to_owned()
        } else {
            suggest(name, &known)
        };
        Err(value
            .error(format!("unknown material {}", quote(name.as_bytes())))
            .advise(advice))
    }

    /// The index of the material of shapes that name none.
    pub fn default_index(&mut self) -> u32 {
        *self
            .default
            .get_or_insert_with(|| push(&mut self.list, Material::default()))
    }
}

fn push(list: &mut Vec<Material>, material: Material) -> u32 {
    list.push(material);
    list.len() as u32 - 1
}

fn material(value: Value) -> Result<Material> {
    const FINISH: [&str; 4] = ["metallic", "roughness", "transmission", "ior"];
    let table = value
        .table()?
        .allow(&[&FINISH[..], &["color", "specular", "emission"]].concat())?;
    let default = Material::default();
    let has_finish = FINISH.iter().any(|key| table.get(key).is_some());
    let metallic = table.or("metallic", 0.0, Value::fraction)?;
    let transmission = table.or("transmission", 0.0, Value::fraction)?;
    let specular = table.or(
        "specular",
        if has_finish { 1.0 } else { 0.0 },
        Value::fraction,
    )?;
    let plain_color = match (transmission > 0.0, metallic > 0.0) {
        (true, _) => Color::repeat(1.0),
        (false, true) => Color::repeat(0.9),
        (false, false) => default.color,
    };
    let is_polished = metallic > 0.0
        || transmission > 0.0
        || specular > 0.0 && (table.get("ior").is_some() || !has_finish);
    Ok(Material {
        color: table.or("color", plain_color, |value| {
            value.one_or_three(Value::fraction).map(Color::from)
        })?,
        metallic,
        roughness: table.or(
            "roughness",
            if is_polished { 0.0 } else { 1.0 },
            Value::fraction,
        )?,
        specular,
        transmission,
        ior: table.or("ior", default.ior, |value| {
            Ok(value.number_that("from 0.1 to 10", |ior| (0.1..=10.0).contains(&ior))? as f32)
        })?,
        emission: table.or("emission", default.emission, Value::light)?,
        ..default
    })
}
