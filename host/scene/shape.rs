//! One shape of any kind. Code that need not tell the kinds apart goes through this.

use rayon::prelude::*;

use super::{Analytic, Bounds, Cone, Geometry, Sphere, Triangle};

/// A shape of a [`Geometry`].
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    Triangle(&'a Triangle, &'a Geometry),
    Sphere(&'a Sphere),
    Cone(&'a Cone),
}

/// Evaluates `$body` for each kind of [`Analytic`] shape, with each `$array` bound to that kind's
/// field of a [`Geometry`], and gives the results as an array.
#[macro_export]
macro_rules! each_analytic {
    (|$($array:ident = $geometry:ident),+| $body:expr) => {
        [
            { $(let $array = &mut $geometry.spheres;)+ $body },
            { $(let $array = &mut $geometry.cones;)+ $body },
        ]
    };
    (|ref $array:ident = $geometry:ident| $body:expr) => {
        [
            { let $array = &$geometry.spheres; $body },
            { let $array = &$geometry.cones; $body },
        ]
    };
}

/// What every shape is labelled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Labels {
    pub material: u32,
    pub object: u32,
    pub face: u32,
}

impl Geometry {
    /// Shapes are numbered in one run: triangles, then spheres, then cones.
    #[inline]
    pub fn shape(&self, index: usize) -> Shape<'_> {
        match index.checked_sub(self.triangles.len()) {
            None => Shape::Triangle(&self.triangles[index], self),
            Some(round) => match round.checked_sub(self.spheres.len()) {
                None => Shape::Sphere(&self.spheres[round]),
                Some(cone) => Shape::Cone(&self.cones[cone]),
            },
        }
    }

    /// All shapes, in the order of their numbers.
    pub fn shapes(&self) -> impl IndexedParallelIterator<Item = Shape<'_>> {
        (0..self.primitive_count())
            .into_par_iter()
            .map(|index| self.shape(index))
    }
}

impl Shape<'_> {
    #[inline]
    pub fn labels(self) -> Labels {
        match self {
            Self::Triangle(
                &Triangle {
                    material,
                    object,
                    face,
                    ..
                },
                _,
            ) => Labels {
                material,
                object,
                face,
            },
            Self::Sphere(sphere) => sphere.labels(),
            Self::Cone(cone) => cone.labels(),
        }
    }

    /// The exact bounds.
    #[inline]
    pub fn bounds(self) -> Bounds {
        match self {
            Self::Triangle(triangle, geometry) => triangle.bounds(&geometry.positions),
            Self::Sphere(sphere) => sphere.bounds(),
            Self::Cone(cone) => cone.bounds(),
        }
    }
}
