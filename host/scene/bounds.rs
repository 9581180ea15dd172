//! Axis-aligned bounds of shapes.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::{Geometry, Shape, Triangle};

/// An axis-aligned box with `min <= max` on every axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the lowest coordinates.
    pub min: Point3<f64>,
    /// The corner with the highest coordinates.
    pub max: Point3<f64>,
}

impl Bounds {
    /// The box that holds just `point`.
    pub fn of_point(point: Point3<f64>) -> Self {
        Self {
            min: point,
            max: point,
        }
    }

    pub(crate) fn around(center: Point3<f64>, reach: Vector3<f64>) -> Self {
        Self {
            min: center - reach,
            max: center + reach,
        }
    }

    /// The smallest box that holds both.
    #[must_use]
    #[inline]
    pub fn union(self, other: Self) -> Self {
        let (a, b) = (self, other);
        Self {
            min: Point3::new(
                a.min.x.min(b.min.x),
                a.min.y.min(b.min.y),
                a.min.z.min(b.min.z),
            ),
            max: Point3::new(
                a.max.x.max(b.max.x),
                a.max.y.max(b.max.y),
                a.max.z.max(b.max.z),
            ),
        }
    }

    /// The box with each wall moved out by `margin`.
    #[must_use]
    pub fn grown_by(self, margin: f64) -> Self {
        Self::around(self.center(), self.size() / 2.0 + Vector3::repeat(margin))
    }

    /// Whether `point` is inside or on a wall.
    pub fn holds(&self, point: Point3<f64>) -> bool {
        self.min <= point && point <= self.max
    }

    /// The middle of the box.
    pub fn center(&self) -> Point3<f64> {
        nalgebra::center(&self.min, &self.max)
    }

    /// The length of each side.
    pub fn size(&self) -> Vector3<f64> {
        self.max - self.min
    }
}

impl Triangle {
    /// The exact bounds.
    #[inline]
    pub fn bounds(&self, positions: &[Point3<f64>]) -> Bounds {
        let corner = |k: usize| Bounds::of_point(positions[self.corners[k] as usize]);
        corner(0).union(corner(1)).union(corner(2))
    }
}

impl Geometry {
    /// The bounds of all shapes, or `None` without any. Unused vertices do not count. They are exact but
    /// for instances that are turned.
    pub fn bounds(&self) -> Option<Bounds> {
        let instances = self
            .prototypes
            .iter()
            .filter_map(|it| it.boxes().reduce_with(Bounds::union));
        instances.chain(self.own_bounds()).reduce(Bounds::union)
    }

    /// The exact bounds without its prototypes.
    pub fn own_bounds(&self) -> Option<Bounds> {
        self.shapes().map(Shape::bounds).reduce_with(Bounds::union)
    }
}
