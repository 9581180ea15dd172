//! The unit cell of a periodic system.

use nalgebra::{Matrix3, Point3, Vector3};

use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Cone, Transform};

/// The radius of the lines that show a cell, over the size of all that is repeated.
const LINE_RADIUS: f64 = 1.0 / 550.0;

#[derive(Clone, Copy)]
pub struct Cell {
    /// The three edges, as columns.
    pub edges: Matrix3<f64>,
    inverse: Matrix3<f64>,
    /// The corner that they start from.
    pub origin: Point3<f64>,
    /// For each edge, whether the system repeats along it.
    pub is_periodic: [bool; 3],
    pub setting: Setting,
}

/// What a cell is to its contents.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// The box of a simulation.
    Simulation,
    /// The unit cell of a crystal, which its atoms fill.
    Crystal,
    /// One that a figure seldom wants: that of a macromolecule's crystal, or the box of a volume.
    Nominal,
}

impl Cell {
    /// A simulation's box. `None` if the edges enclose no volume, which is how files say that there is no cell.
    pub fn from_edges(edges: [[f64; 3]; 3]) -> Option<Self> {
        let edges = Matrix3::from(edges);
        let inverse = edges.try_inverse()?;
        let is_sane = (edges.iter().chain(&inverse)).all(|x| x.abs() <= MAX_COORDINATE);
        is_sane.then_some(Self {
            edges,
            inverse,
            origin: Point3::origin(),
            is_periodic: [true; 3],
            setting: Setting::Simulation,
        })
    }

    pub fn at(self, origin: Point3<f64>) -> Self {
        Self { origin, ..self }
    }

    pub fn repeating(self, is_periodic: [bool; 3]) -> Self {
        Self {
            is_periodic,
            ..self
        }
    }

    pub fn in_setting(self, setting: Setting) -> Self {
        Self { setting, ..self }
    }

    pub fn transformed(self, transform: &Transform) -> Option<Self> {
        let Self { edges, inverse, .. } = Self::from_edges((transform.linear * self.edges).into())?;
        Some(Self {
            edges,
            inverse,
            ..self.at(transform.point(&self.origin))
        })
    }

    /// From the lengths a, b and c and the angles α, β and γ in degrees. The edge a lies along x,
    /// and b in the xy plane. The PDB gives a structure without a cell a cube of 1 Å.
    pub fn from_parameters([a, b, c, alpha, beta, gamma]: [f64; 6]) -> Option<Self> {
        if [a, b, c] == [1.0; 3] {
            return None;
        }
        let cos = |degrees: f64| libm::cos(degrees.to_radians());
        let sin_gamma = libm::sin(gamma.to_radians());
        let (x, y) = (cos(beta), (cos(alpha) - cos(beta) * cos(gamma)) / sin_gamma);
        Self::from_edges([
            [a, 0.0, 0.0],
            [b * cos(gamma), b * sin_gamma, 0.0],
            [c * x, c * y, c * (1.0 - x * x - y * y).sqrt()],
        ])
    }

    pub fn center(&self) -> Point3<f64> {
        self.origin + self.edges.column_sum() / 2.0
    }

    /// An offset in units of the edges.
    pub fn fractions(&self, offset: Vector3<f64>) -> Vector3<f64> {
        self.inverse * offset
    }

    /// For each edge, the most of it that a step of length 1 can cover.
    pub fn fractions_per_length(&self) -> Vector3<f64> {
        Vector3::from_fn(|edge, _| self.inverse.row(edge).norm())
    }

    /// So many cells along each edge, but none along one that does not repeat.
    pub fn along_periodic_edges(&self, cells: Vector3<f64>) -> Vector3<f64> {
        Vector3::from_fn(|edge, _| {
            if self.is_periodic[edge] {
                cells[edge]
            } else {
                0.0
            }
        })
    }

    /// The whole cells that come nearest to an offset.
    pub fn nearest_cells(&self, offset: Vector3<f64>) -> Vector3<f64> {
        self.along_periodic_edges(self.fractions(offset).map(f64::round))
    }

    /// Whether two atoms that are `offset` apart are nearer to each other through a wall.
    pub fn has_nearer_image(&self, offset: Vector3<f64>) -> bool {
        (offset - self.edges * self.nearest_cells(offset)).norm_squared() < offset.norm_squared()
    }

    /// The twelve edges, as lines that suit a picture of so many cells.
    pub fn outline(&self, counts: Option<[u32; 3]>) -> Vec<Cone> {
        let counts = Vector3::from(counts.unwrap_or([1; 3]).map(f64::from));
        let radius = LINE_RADIUS * (self.edges * Matrix3::from_diagonal(&counts)).norm();
        let line = |face: u32| {
            let edge = |step: u32| self.edges.column(((face / 4 + step) % 3) as usize);
            let start =
                self.origin + edge(1) * f64::from(face & 1) + edge(2) * f64::from(face >> 1 & 1);
            // The lines overlap, to fill the corners.
            let more = edge(0).normalize() * (radius / 2.0);
            Cone {
                base: start - more,
                base_radius: radius,
                apex: start + edge(0) + more,
                apex_radius: radius,
                material: 0,
                object: 0,
                face,
            }
        };
        (0..12).map(line).collect()
    }
}
