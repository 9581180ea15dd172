//! The keys that copy a shape: `scatter`, `repeat` and `ring`.

use nalgebra::Vector3;

use super::materials::Materials;
use super::shapes::{center, corners};
use super::value::{Table, Value};
use crate::Result;
use gridray_scene::limits::MAX_PRIMITIVES;
use gridray_scene::pattern::{Pattern, Region, Turn};

type Reader = fn(Table, &mut Materials) -> Result<Pattern>;

/// The keys of the patterns, in the order in which they apply.
pub const PATTERNS: [(&str, Reader); 3] =
    [("scatter", scatter), ("repeat", repeat), ("ring", ring)];

fn count(value: Value) -> Result<usize> {
    value.whole(1..=MAX_PRIMITIVES)
}

fn palette(table: &Table, materials: &mut Materials) -> Result<Vec<u32>> {
    table.or("materials", Vec::new(), |list| {
        list.list(|name| materials.index(name))
    })
}

fn repeat(table: Table, materials: &mut Materials) -> Result<Pattern> {
    table.allow(&["count", "step", "materials"])?;
    let (counts, palette) = (table.require("count")?, palette(&table, materials)?);
    let step = Vector3::from(table.require("step")?.one_or_three(Value::number)?);
    Ok(if counts.is_array() {
        Pattern::lattice(counts.array(count)?, step, palette)
    } else {
        Pattern::row(count(counts)?, step, palette)
    })
}

fn ring(table: Table, materials: &mut Materials) -> Result<Pattern> {
    table.allow(&["count", "center", "axis", "materials"])?;
    let (count, palette) = (count(table.require("count")?)?, palette(&table, materials)?);
    let axis = table.or("axis", Vector3::y(), Value::direction)?;
    Ok(Pattern::ring(count, center(&table)?, axis, palette))
}

fn scatter(table: Table, materials: &mut Materials) -> Result<Pattern> {
    table.allow(&[
        "count",
        "seed",
        "box",
        "ball",
        "disc",
        "size",
        "turn",
        "materials",
    ])?;
    let (count, palette) = (count(table.require("count")?)?, palette(&table, materials)?);
    let seed = table.or("seed", 0, |value| value.whole(0..=u64::MAX))?;
    let region = region(&table)?;
    let sizes = table.or("size", [1.0; 2], |value| {
        match value.array(Value::positive)? {
            [low, high] if low > high => {
                Err(value.must_be("the smallest size and then the largest"))
            }
            range => Ok(range),
        }
    })?;
    let turn = table.or("turn", Turn::None, |value| {
        value.choice(&[
            ("none", Turn::None),
            ("y", Turn::AboutY),
            ("any", Turn::Any),
        ])
    })?;
    Ok(Pattern::scatter(count, seed, region, sizes, turn, palette))
}

fn region(scatter: &Table) -> Result<Region> {
    let round = |table: &Table| {
        let radius = table.require("radius")?.positive()?;
        let inner = table.or("inner_radius", 0.0, |value| {
            value.number_that("from 0 to `radius`", |inner| {
                (0.0..=radius).contains(&inner)
            })
        })?;
        Ok((center(table)?, radius, inner / radius))
    };
    match ["box", "ball", "disc"].map(|key| scatter.get(key)) {
        [Some(value), None, None] => {
            let [min, max] = corners(&value.table()?.allow(&["min", "max", "center", "size"])?)?;
            Ok(Region::Box {
                min,
                size: max - min,
            })
        }
        [None, Some(value), None] => {
            let (center, radius, hollow) =
                round(
                    &value
                        .table()?
                        .allow(&["center", "radius", "inner_radius"])?,
                )?;
            Ok(Region::Ball {
                center,
                radius,
                hollow,
            })
        }
        [None, None, Some(value)] => {
            let table = value
                .table()?
                .allow(&["center", "radius", "inner_radius", "normal"])?;
            let (center, radius, hollow) = round(&table)?;
            let normal = table.or("normal", Vector3::y(), Value::direction)?;
            Ok(Region::Disc {
                center,
                normal,
                radius,
                hollow,
            })
        }
        _ => Err(scatter.error("`scatter` needs exactly one of `box`, `ball` and `disc`")),
    }
}
