//! Where the copies of a shape go: `scatter`, `repeat` and `ring`.

use nalgebra::{Matrix3, Point3, Quaternion, UnitQuaternion, Vector3};

use super::materials::Materials;
use super::shapes::{center, corners};
use super::table::Table;
use super::value::Value;
use crate::Result;
use gridray_scene::limits::MAX_PRIMITIVES;
use gridray_scene::{Placement, perpendicular, rotation, sin_cos_degrees};

/// A number of copies, and the placement of each by its index.
pub struct Pattern {
    pub count: usize,
    pub place: Box<dyn Fn(usize) -> Placement + Sync>,
}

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

fn pick(palette: &[u32], index: usize) -> Option<u32> {
    index.checked_rem(palette.len()).map(|index| palette[index])
}

fn repeat(table: Table, materials: &mut Materials) -> Result<Pattern> {
    table.allow(&["count", "step", "materials"])?;
    let (counts, palette) = (table.require("count")?, palette(&table, materials)?);
    let step = Vector3::from(table.require("step")?.one_or_three(Value::number)?);
    // One count makes a row along `step`; three make a lattice.
    let is_lattice = counts.is_array();
    let [nx, ny, nz] = if is_lattice {
        counts.array(count)?
    } else {
        [count(counts)?, 1, 1]
    };
    let place = move |index: usize| {
        let [x, y, z] = [index % nx, index / nx % ny, index / nx / ny];
        let steps = if is_lattice {
            Vector3::new(x, y, z)
        } else {
            Vector3::repeat(x)
        };
        let translation = step.component_mul(&steps.cast());
        Placement {
            scale: 1.0,
            rotation: None,
            translation,
            material: pick(&palette, x + y + z),
        }
    };
    Ok(Pattern {
        count: nx.saturating_mul(ny).saturating_mul(nz),
        place: Box::new(place),
    })
}

fn ring(table: Table, materials: &mut Materials) -> Result<Pattern> {
    table.allow(&["count", "center", "axis", "materials"])?;
    let (count, palette) = (count(table.require("count")?)?, palette(&table, materials)?);
    let (center, axis) = (
        center(&table)?,
        table.or("axis", Vector3::y(), Value::direction)?,
    );
    let place = move |index: usize| {
        let turn = rotation(&axis, 360.0 * index as f64 / count as f64);
        Placement {
            scale: 1.0,
            rotation: Some(turn),
            translation: center - turn * center,
            material: pick(&palette, index),
        }
    };
    Ok(Pattern {
        count,
        place: Box::new(place),
    })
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
    let seed = Random(table.or("seed", 0, |value| value.whole(0..=u64::MAX))?).bits();
    let region = Region::read(&table)?;
    let [smallest, largest] = table.or("size", [1.0; 2], |value| {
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
    let place = move |index: usize| {
        // A stream per copy makes the result independent of the threads and of `count`.
        let mut random = Random(Random(seed ^ index as u64).bits());
        Placement {
            translation: region.sample(&mut random).coords,
            scale: smallest + (largest - smallest) * random.unit(),
            material: pick(&palette, (random.bits() >> 32) as usize),
            rotation: turn.sample(&mut random),
        }
    };
    Ok(Pattern {
        count,
        place: Box::new(place),
    })
}

/// SplitMix64 (Steele, Lea and Flood, 2014). Scenes depend on its exact output.
struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// Uniform in [0, 1).
    fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// A uniform point on a circle of the given squared radius.
    fn on_circle(&mut self, square: f64) -> (f64, f64) {
        let (sin, cos) = sin_cos_degrees(360.0 * self.unit());
        (cos * square.sqrt(), sin * square.sqrt())
    }
}

#[derive(Clone, Copy)]
enum Turn {
    None,
    AboutY,
    Any,
}

impl Turn {
    fn sample(self, random: &mut Random) -> Option<Matrix3<f64>> {
        match self {
            Self::None => None,
            Self::AboutY => Some(rotation(&Vector3::y(), 360.0 * random.unit())),
            Self::Any => {
                // Shoemake, "Uniform random rotations" (1992).
                let share = random.unit();
                let ((w, x), (y, z)) = (random.on_circle(share), random.on_circle(1.0 - share));
                Some(
                    UnitQuaternion::new_unchecked(Quaternion::new(w, x, y, z))
                        .to_rotation_matrix()
                        .into_inner(),
                )
            }
        }
    }
}

/// `hollow` is the inner radius over the outer one.
enum Region {
    Box {
        min: Point3<f64>,
        size: Vector3<f64>,
    },
    Ball {
        center: Point3<f64>,
        radius: f64,
        hollow: f64,
    },
    Disc {
        center: Point3<f64>,
        axes: [Vector3<f64>; 2],
        hollow: f64,
    },
}

impl Region {
    fn read(scatter: &Table) -> Result<Self> {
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
                let [min, max] =
                    corners(&value.table()?.allow(&["min", "max", "center", "size"])?)?;
                Ok(Self::Box {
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
                Ok(Self::Ball {
                    center,
                    radius,
                    hollow,
                })
            }
            [None, None, Some(value)] => {
                let table =
                    value
                        .table()?
                        .allow(&["center", "radius", "inner_radius", "normal"])?;
                let (center, radius, hollow) = round(&table)?;
                let normal = table.or("normal", Vector3::y(), Value::direction)?;
                let side = perpendicular(&normal) * radius;
                Ok(Self::Disc {
                    center,
                    axes: [side, normal.cross(&side)],
                    hollow,
                })
            }
            _ => Err(scatter.error("`scatter` needs exactly one of `box`, `ball` and `disc`")),
        }
    }

    /// A point of uniform density.
    fn sample(&self, random: &mut Random) -> Point3<f64> {
        let mut above = |least: f64| least + (1.0 - least) * random.unit();
        match *self {
            Self::Box { min, size } => {
                min + size.component_mul(&Vector3::new(above(0.0), above(0.0), above(0.0)))
            }
            Self::Ball {
                center,
                radius,
                hollow,
            } => {
                let distance = radius * libm::cbrt(above(hollow * hollow * hollow));
                let y = above(-1.0);
                let (x, z) = random.on_circle(1.0 - y * y);
                center + Vector3::new(x, y, z) * distance
            }
            Self::Disc {
                center,
                axes: [u, v],
                hollow,
            } => {
                let square = above(hollow * hollow);
                let (x, y) = random.on_circle(square);
                center + u * x + v * y
            }
        }
    }
}
