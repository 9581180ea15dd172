//! Where the copies of a shape go: in rows, lattices and rings, or at random.
//!
//! Each pattern takes a `palette` of material indices. With an empty one, copies keep their own.

use nalgebra::{Matrix3, Point3, Quaternion, UnitQuaternion, Vector3};

use super::{Placement, perpendicular, rotation, sin_cos_degrees};

/// A number of copies, and the placement of each by its index.
pub struct Pattern {
    pub count: usize,
    pub place: Box<dyn Fn(usize) -> Placement + Sync>,
}

impl Pattern {
    fn new(count: usize, place: impl Fn(usize) -> Placement + Sync + 'static) -> Self {
        Self {
            count,
            place: Box::new(place),
        }
    }

    /// Copies that are each one `step` beyond the last, and take turns in the palette.
    pub fn row(count: usize, step: Vector3<f64>, palette: Vec<u32>) -> Self {
        Self::new(count, move |index| {
            moved(step * index as f64, pick(&palette, index))
        })
    }

    /// So many copies along each axis, which alternate in the palette like a chessboard.
    pub fn lattice([nx, ny, nz]: [usize; 3], step: Vector3<f64>, palette: Vec<u32>) -> Self {
        Self::new(nx.saturating_mul(ny).saturating_mul(nz), move |index| {
            let cell = Vector3::new(index % nx, index / nx % ny, index / nx / ny);
            moved(step.component_mul(&cell.cast()), pick(&palette, cell.sum()))
        })
    }

    /// Copies that are turned evenly about the unit `axis` through `center`.
    pub fn ring(count: usize, center: Point3<f64>, axis: Vector3<f64>, palette: Vec<u32>) -> Self {
        Self::new(count, move |index| {
            let turn = rotation(&axis, 360.0 * index as f64 / count as f64);
            Placement {
                rotation: Some(turn),
                ..moved(center - turn * center, pick(&palette, index))
            }
        })
    }

    /// Copies at uniformly random places in `region`, each with a scale from the range `sizes`.
    pub fn scatter(
        count: usize,
        seed: u64,
        region: Region,
        sizes: [f64; 2],
        turn: Turn,
        palette: Vec<u32>,
    ) -> Self {
        let (seed, [smallest, largest]) = (Random(seed).bits(), sizes);
        Self::new(count, move |index| {
            // A stream per copy makes the result independent of the threads and of `count`.
            let mut random = Random(Random(seed ^ index as u64).bits());
            Placement {
                translation: region.sample(&mut random).coords,
                scale: smallest + (largest - smallest) * random.unit(),
                material: pick(&palette, (random.bits() >> 32) as usize),
                rotation: turn.sample(&mut random),
            }
        })
    }
}

fn moved(translation: Vector3<f64>, material: Option<u32>) -> Placement {
    Placement {
        scale: 1.0,
        rotation: None,
        translation,
        material,
    }
}

fn pick(palette: &[u32], index: usize) -> Option<u32> {
    index.checked_rem(palette.len()).map(|index| palette[index])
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

/// How scattered copies are turned at random.
#[derive(Clone, Copy)]
pub enum Turn {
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

/// Where copies are scattered. `hollow` is the inner radius over the outer one.
pub enum Region {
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
        normal: Vector3<f64>,
        radius: f64,
        hollow: f64,
    },
}

impl Region {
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
                normal,
                radius,
                hollow,
            } => {
                let square = above(hollow * hollow);
                let (x, y) = random.on_circle(square);
                let side = perpendicular(&normal) * radius;
                center + side * x + normal.cross(&side) * y
            }
        }
    }
}
