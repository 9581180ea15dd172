//! The `material` tables, and looking materials up by name.

use std::collections::BTreeMap;

use super::textures::Images;
use super::value::{Table, Value};
use crate::Result;
use crate::text::quote;
use crate::text::suggest;
use gridray_scene::{AlphaMode, Attenuation, Color, Material, Textures};

/// The materials of the scene so far. One is added when it is first used.
pub struct Materials<'a> {
    pub list: Vec<Material>,
    named: BTreeMap<&'a str, (Material, Option<u32>)>,
    default: Option<u32>,
    images: &'a Images<'a>,
}

impl<'a> Materials<'a> {
    pub fn read(tables: Option<Value<'a>>, images: &'a Images<'a>) -> Result<Self> {
        let tables = tables.map(Value::table).transpose()?;
        let named = tables.into_iter().flat_map(Table::values).map(|value| {
            if !value.is_table() {
                return Err(value
                    .error("a material needs a name")
                    .advise("Start it with a line such as [material.clay]"));
            }
            Ok((value.key, (material(value, images)?, None)))
        });
        Ok(Self {
            named: named.collect::<Result<_>>()?,
            list: Vec::new(),
            default: None,
            images,
        })
    }

    /// The index of the material that `value` names, or spells out as a table.
    pub fn index(&mut self, value: Value) -> Result<u32> {
        if value.is_table() {
            return Ok(push(&mut self.list, material(value, self.images)?));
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

    /// Gives the materials that have been used by name their entries in `names`.
    pub fn name(&self, names: &mut Vec<String>) {
        names.resize(self.list.len(), String::new());
        for (&name, (_, index)) in &self.named {
            index.inspect(|&index| name.clone_into(&mut names[index as usize]));
        }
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

fn material(value: Value, images: &Images) -> Result<Material> {
    /// Any of these makes `specular` default to 1.
    const SPECULAR_KEYS: [&str; 9] = [
        "metallic",
        "roughness",
        "transmission",
        "ior",
        "metallic_texture",
        "roughness_texture",
        "transmission_texture",
        "specular_color",
        "specular_color_texture",
    ];
    const OTHER_KEYS: [&str; 26] = [
        "color",
        "specular",
        "emission",
        "one_sided",
        "thin",
        "alpha",
        "alpha_cutoff",
        "normal_scale",
        "color_texture",
        "alpha_texture",
        "emission_texture",
        "normal_texture",
        "specular_texture",
        "sheen",
        "sheen_roughness",
        "sheen_texture",
        "sheen_roughness_texture",
        "clearcoat",
        "clearcoat_roughness",
        "clearcoat_texture",
        "clearcoat_roughness_texture",
        "clearcoat_normal_texture",
        "attenuation_color",
        "attenuation_distance",
        "unlit",
        "cull_backfaces",
    ];
    let table = value
        .table()?
        .allow(&[&SPECULAR_KEYS[..], &OTHER_KEYS].concat())?;
    let default = Material::default();
    let texture = |key: &str| table.optional(key, |value| images.texture(value));
    let textures = Textures {
        color: texture("color_texture")?,
        alpha: texture("alpha_texture")?,
        metallic: texture("metallic_texture")?,
        roughness: texture("roughness_texture")?,
        transmission: texture("transmission_texture")?,
        emission: texture("emission_texture")?,
        normal: texture("normal_texture")?,
        specular: texture("specular_texture")?,
        specular_color: texture("specular_color_texture")?,
        glossiness: None,
        sheen: texture("sheen_texture")?,
        sheen_roughness: texture("sheen_roughness_texture")?,
        clearcoat: texture("clearcoat_texture")?,
        clearcoat_roughness: texture("clearcoat_roughness_texture")?,
        clearcoat_normal: texture("clearcoat_normal_texture")?,
    };
    // A texture multiplies its factor, which therefore defaults to 1.
    let factor = |texture: &Option<_>| f32::from(texture.is_some());
    let has_specular_key = SPECULAR_KEYS.iter().any(|key| table.get(key).is_some());
    let metallic = table.or("metallic", factor(&textures.metallic), Value::fraction)?;
    let transmission = table.or(
        "transmission",
        factor(&textures.transmission),
        Value::fraction,
    )?;
    let specular = table.or(
        "specular",
        if has_specular_key {
            1.0
        } else {
            factor(&textures.specular)
        },
        Value::fraction,
    )?;
    let plain_color = match (
        transmission > 0.0 || textures.color.is_some(),
        metallic > 0.0,
    ) {
        (true, _) => Color::repeat(1.0),
        (false, true) => Color::repeat(0.9),
        (false, false) => default.color,
    };
    let is_polished = metallic > 0.0
        || transmission > 0.0
        || specular > 0.0 && (table.get("ior").is_some() || !has_specular_key);
    let thin = table.or("thin", false, Value::flag)?;
    let normal_scale = table.or("normal_scale", 1.0, Value::number)? as f32;
    let sheen_roughness = if textures.sheen_roughness.is_some() {
        1.0
    } else {
        0.5
    };
    Ok(Material {
        color: table.or("color", plain_color, shares)?,
        metallic,
        roughness: table.or(
            "roughness",
            if is_polished && textures.roughness.is_none() {
                0.0
            } else {
                1.0
            },
            Value::fraction,
        )?,
        specular,
        specular_color: table.or("specular_color", default.specular_color, Value::light)?,
        transmission,
        attenuation: attenuation(&table, transmission > 0.0 && !thin)?,
        sheen: table.or("sheen", Color::repeat(factor(&textures.sheen)), shares)?,
        sheen_roughness: table.or("sheen_roughness", sheen_roughness, Value::fraction)?,
        clearcoat: table.or("clearcoat", factor(&textures.clearcoat), Value::fraction)?,
        clearcoat_roughness: table.or(
            "clearcoat_roughness",
            factor(&textures.clearcoat_roughness),
            Value::fraction,
        )?,
        unlit: table.or("unlit", false, Value::flag)?,
        cull_backfaces: table.or("cull_backfaces", false, Value::flag)?,
        ior: table.or("ior", default.ior, |value| {
            Ok(value.number_that("from 0.1 to 10", |ior| (0.1..=10.0).contains(&ior))? as f32)
        })?,
        emission: table.or(
            "emission",
            Color::repeat(factor(&textures.emission)),
            Value::light,
        )?,
        one_sided: table.or("one_sided", false, Value::flag)?,
        thin,
        alpha: table.or("alpha", 1.0, Value::fraction)?,
        alpha_mode: alpha_mode(&table)?,
        normal_scale,
        clearcoat_normal_scale: normal_scale,
        textures,
        phong: None,
    })
}

/// A colour whose channels run from 0 to 1.
fn shares(value: Value) -> Result<Color> {
    value.one_or_three(Value::fraction).map(Color::from)
}

fn attenuation(table: &Table, is_solid_glass: bool) -> Result<Option<Attenuation>> {
    let Some(key) = table
        .get("attenuation_color")
        .or(table.get("attenuation_distance"))
    else {
        return Ok(None);
    };
    if !is_solid_glass {
        return Err(key
            .error("only solid glass absorbs light")
            .advise("Give the material a `transmission`, and leave out `thin`"));
    }
    Ok(Some(Attenuation {
        color: shares(table.require("attenuation_color")?)?,
        distance: (table.or("attenuation_distance", 1.0, Value::positive)? as f32)
            .max(f32::MIN_POSITIVE),
    }))
}

fn alpha_mode(table: &Table) -> Result<AlphaMode> {
    let has_alpha = table.get("alpha").or(table.get("alpha_texture")).is_some();
    Ok(match table.optional("alpha_cutoff", Value::fraction)? {
        Some(cutoff) => AlphaMode::Mask { cutoff },
        None if has_alpha => AlphaMode::Blend,
        None => AlphaMode::Opaque,
    })
}
