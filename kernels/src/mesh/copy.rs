//! Copying a caller's arrays, and noting the first row that is wrong.

use bytemuck::{Pod, Zeroable};

use crate::entry::Step;
use crate::math::wide::{self, Wide};
use crate::query::{Element, Position, StridedArray};
use crate::slice::{Slice, SliceMut};

/// A corner of a mesh, or a sphere.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Vertex {
    pub position: Wide,
    pub radius: f64,
}

impl Vertex {
    /// As for the coordinates in a file.
    pub const LIMIT: f64 = 1e30;

    #[inline(always)]
    pub fn is_usable(&self) -> bool {
        let [x, y, z] = self.position;
        (x.abs() <= Self::LIMIT)
            & (y.abs() <= Self::LIMIT)
            & (z.abs() <= Self::LIMIT)
            & (0.0..=Self::LIMIT).contains(&self.radius)
    }
}

#[repr(C)]
#[derive(DeviceLayout)]
pub struct CopyVertices<'a> {
    pub positions: StridedArray<'a>,
    /// A constant NaN keeps the radii as they are.
    pub radii: StridedArray<'a>,
    pub vertices: SliceMut<'a, Vertex>,
    /// Nothing, or one word that is zero at the start. It gets the complement of the first wrong row.
    pub wrong: SliceMut<'a, u32>,
}

impl Step for CopyVertices<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let position = Position::along_one_axis(index);
        let mut radius = self.radii.number(&position);
        if (self.radii.element() == Element::Constant) & radius.is_nan() {
            radius = self.vertices.get(index).radius;
        }
        let vertex = Vertex {
            position: self.positions.vector(&position),
            radius,
        };
        self.vertices.set(index, vertex);
        if !vertex.is_usable() & !self.wrong.is_empty() {
            self.wrong.raise_to(0, !index);
        }
    }
}

/// Makes one triangle of each face of three corners, or two of each face of four.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct CopyFaces<'a> {
    pub faces: StridedArray<'a>,
    pub are_quads: bool,
    pub vertices: Slice<'a, Vertex>,
    pub triangles: SliceMut<'a, [u32; 3]>,
    /// As in [`CopyVertices`].
    pub wrong: SliceMut<'a, u32>,
}

impl Step for CopyFaces<'_> {
    #[inline(always)]
    fn run(&self, face: u32) {
        let position = Position::along_one_axis(face);
        let corner = |corner: i64| {
            u32::try_from(self.faces.integer_at(&position, corner)).unwrap_or(u32::MAX)
        };
        let (a, b, c) = (corner(0), corner(1), corner(2));
        let d = if self.are_quads { corner(3) } else { a };
        if a.max(b).max(c).max(d) >= self.vertices.len() {
            return self.wrong.raise_to(0, !face);
        }
        if !self.are_quads {
            return self.triangles.set(face, [a, b, c]);
        }
        // In a concave quad, only one diagonal lies inside.
        let way = |corner: u32| {
            wide::sub(
                self.vertices.get(corner).position,
                self.vertices.get(a).position,
            )
        };
        let folds = wide::dot(wide::cross(way(b), way(c)), wide::cross(way(c), way(d))) < 0.0;
        self.triangles
            .set(2 * face, if folds { [a, b, d] } else { [a, b, c] });
        self.triangles
            .set(2 * face + 1, if folds { [b, c, d] } else { [a, c, d] });
    }
}
