//! The unit cell of a periodic system.

use nalgebra::{Matrix3, Vector3};

#[derive(Clone, Copy)]
pub struct Cell {
    /// The three edges, as columns.
    edges: Matrix3<f64>,
    inverse: Matrix3<f64>,
}

impl Cell {
    /// `None` if the edges enclose no volume, which is how files say that there is no cell.
    pub fn from_edges(edges: [[f64; 3]; 3]) -> Option<Self> {
        let edges = Matrix3::from(edges);
        let inverse = edges.try_inverse()?;
        (inverse.iter().all(|x| x.is_finite())).then_some(Self { edges, inverse })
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

    /// Whether two atoms that are `offset` apart are nearer to each other through a wall.
    pub fn has_nearer_image(&self, offset: Vector3<f64>) -> bool {
        let shift = self.edges * (self.inverse * offset).map(f64::round);
        (offset - shift).norm_squared() < offset.norm_squared()
    }
}
