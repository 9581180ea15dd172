//! One shape of any kind. Code that need not tell the kinds apart goes through this.

use rayon::prelude::*;

use super::{Bounds, Cone, Geometry, Sphere, Triangle};

/// A shape of a [`Geometry`].
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    Triangle(&'a Triangle, &'a Geometry),
    Sphere(&'a Sphere),
    Cone(&'a Cone),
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
        let (Self::Triangle(
            &Triangle {
                material,
                object,
                face,
                ..
            },
            _,
        )
        | Self::Sphere(&Sphere {
            material,
            object,
            face,
            ..
        })
        | Self::Cone(&Cone {
            material,
            object,
            face,
            ..
        })) = self;
        Labels {
            material,
            object,
            face,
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
