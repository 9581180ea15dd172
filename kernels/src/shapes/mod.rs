//! Primitives and their intersection tests.
//!
//! Primitives are numbered in one run: triangle pairs, then spheres, then cones. Shape number
//! `2 p` is primitive `p`, and `2 p + 1` the second triangle of a pair.

mod analytic;
mod bounds;
mod cone;
pub mod nearest;
mod outlier;
mod slab;
mod sphere;
mod triangle;

pub use analytic::{Analytic, Overlap, taxicab};
pub use bounds::Bounds;
pub use cone::Cone;
pub use outlier::{BoundsFilter, Outlier, Quadric};
pub use slab::{Flatness, Slab};
pub use sphere::Sphere;
pub use triangle::{ProjectedPair, TrianglePair, TriangleSource};

use bytemuck::{Pod, Zeroable};

use crate::math::{Float4, partition_point};
use crate::ray::ShearedRay;
use crate::slice::Slice;

/// Where a line meets a shape.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Hit {
    /// The place on the [`ShearedRay`].
    pub w: f32,
    /// The shape's number, or [`Hit::NO_SHAPE`].
    pub shape: u32,
    /// For a triangle, the weights of its second and third corner as its pair stores them.
    pub u: f32,
    pub v: f32,
}

impl Hit {
    pub const NO_SHAPE: u32 = u32::MAX;

    /// No hit up to `w`.
    #[inline(always)]
    pub fn none(w: f32) -> Self {
        Self {
            w,
            shape: Self::NO_SHAPE,
            u: 0.0,
            v: 0.0,
        }
    }

    #[inline(always)]
    pub fn is_some(&self) -> bool {
        self.shape != Self::NO_SHAPE
    }

    #[inline(always)]
    pub fn primitive(&self) -> u32 {
        self.shape >> 1
    }

    #[inline(always)]
    pub fn is_second_of_pair(&self) -> bool {
        self.shape & 1 != 0
    }
}

/// Takes the hits of an intersection test, wherever on the line they are.
pub trait HitSink {
    /// Whether a line through an edge or a corner hits just one of the triangles around it, and not all.
    const IS_HALF_OPEN: bool = false;

    /// `is_entering` says that the line comes from the shape's outside.
    fn offer(&mut self, hit: Hit, is_entering: bool);
}

/// A primitive's kind, and its index among those of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Pair(u32),
    Sphere(u32),
    Cone(u32),
}

impl Primitive {
    pub fn index(self) -> u32 {
        let (Self::Pair(index) | Self::Sphere(index) | Self::Cone(index)) = self;
        index
    }
}

/// Matches a [`Primitive`] of some [`Shapes`] with two arms: one gets the index of a triangle pair, and
/// the other any [`Analytic`] shape. The second is compiled for each kind.
#[macro_export]
macro_rules! match_primitive {
    ($shapes:expr, $primitive:expr, Pair($index:pat) => $pair:expr, Analytic($shape:pat) => $analytic:expr $(,)?) => {
        match $primitive {
            $crate::shapes::Primitive::Pair($index) => $pair,
            $crate::shapes::Primitive::Sphere(index) => {
                let $shape = $shapes.spheres.get(index);
                $analytic
            }
            $crate::shapes::Primitive::Cone(index) => {
                let $shape = $shapes.cones.get(index);
                $analytic
            }
        }
    };
}
pub use match_primitive;

/// Which kinds of primitive a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Triangles,
    Spheres,
    Anything,
}

/// The geometry of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Shapes<'a> {
    /// Three rows for each [`TrianglePair`].
    pub pair_rows: Slice<'a, Float4>,
    /// Two for each pair.
    pub triangle_sources: Slice<'a, TriangleSource>,
    pub spheres: Slice<'a, Sphere>,
    pub cones: Slice<'a, Cone>,
    /// The primitives that the grid leaves out, in rising order.
    pub outliers: Slice<'a, Outlier>,
    /// The number of the first sphere, and of the first cone.
    pub first_sphere: u32,
    pub first_cone: u32,
}

impl<'a> Shapes<'a> {
    pub fn new(
        pair_rows: Slice<'a, Float4>,
        triangle_sources: Slice<'a, TriangleSource>,
        spheres: Slice<'a, Sphere>,
        cones: Slice<'a, Cone>,
        outliers: Slice<'a, Outlier>,
    ) -> Self {
        let first_sphere = pair_rows.len() / 3;
        Self {
            pair_rows,
            triangle_sources,
            spheres,
            cones,
            outliers,
            first_sphere,
            first_cone: first_sphere + spheres.len(),
        }
    }

    #[inline(always)]
    pub fn primitive_count(&self) -> u32 {
        self.first_cone + self.cones.len()
    }

    /// Whether the grid leaves out every primitive.
    #[inline(always)]
    pub fn are_outliers(&self) -> bool {
        self.outliers.len() == self.primitive_count()
    }

    #[inline(always)]
    pub fn classify(&self, content: Content, primitive: u32) -> Primitive {
        match content {
            Content::Triangles => Primitive::Pair(primitive),
            Content::Spheres => Primitive::Sphere(primitive),
            Content::Anything if primitive < self.first_sphere => Primitive::Pair(primitive),
            Content::Anything if primitive < self.first_cone => {
                Primitive::Sphere(primitive - self.first_sphere)
            }
            Content::Anything => Primitive::Cone(primitive - self.first_cone),
        }
    }

    #[inline(always)]
    pub fn pair(&self, index: u32) -> TrianglePair {
        self.pair_in_axes(index, [0, 1, 2])
    }

    /// Loading the rows in another order turns the axes for free.
    #[inline(always)]
    fn pair_in_axes(&self, index: u32, [x, y, z]: [u32; 3]) -> TrianglePair {
        let row = |axis: u32| self.pair_rows.get(3 * index + axis);
        TrianglePair {
            x: row(x),
            y: row(y),
            z: row(z),
        }
    }

    /// Offers every place where the line meets the primitive.
    #[inline(always)]
    pub fn intersect(
        &self,
        content: Content,
        primitive: u32,
        sheared: &ShearedRay,
        sink: &mut impl HitSink,
    ) {
        match_primitive!(self, self.classify(content, primitive),
            Pair(index) => self.project(index, sheared).intersect(self, sheared, sink),
            Analytic(analytic) => analytic.intersect(sheared, 2 * primitive, sink),
        )
    }

    /// The quick half of a pair's test.
    #[inline(always)]
    pub fn project(&self, pair: u32, sheared: &ShearedRay) -> ProjectedPair {
        ProjectedPair::new(pair, &self.pair_in_axes(pair, sheared.axes()), sheared)
    }

    #[inline(always)]
    pub fn bounds(&self, primitive: u32) -> Bounds {
        match_primitive!(self, self.classify(Content::Anything, primitive),
            Pair(index) => self.pair(index).bounds(),
            Analytic(shape) => shape.bounds(),
        )
    }

    /// Whether `a` comes before `b` along their line. At the same place the shape that the scene
    /// lists first does, so that no result depends on the grid or the order of tests.
    #[inline(always)]
    pub fn comes_before(&self, a: &Hit, b: &Hit) -> bool {
        if a.w != b.w {
            return a.w < b.w;
        }
        if a.shape == b.shape || a.primitive().max(b.primitive()) >= self.first_sphere {
            return a.shape < b.shape;
        }
        self.triangle_sources.get(a.shape).triangle()
            < self.triangle_sources.get(b.shape).triangle()
    }

    /// The primitive's place in [`Shapes::outliers`], if the grid leaves it out.
    #[inline(always)]
    pub fn outlier_index(&self, primitive: u32) -> Option<u32> {
        let outliers = &self.outliers;
        let index = partition_point(outliers.len(), |i| outliers.get(i).primitive < primitive);
        (index < outliers.len() && outliers.get(index).primitive == primitive).then_some(index)
    }
}
