//! Placing meshes and spheres, and packing them together as one set of shapes.

use super::Vertex;
use crate::entry::Step;
use crate::grid::GridLayout;
use crate::instance::Prototype;
use crate::material::Rgba16;
use crate::math::wide::{self, Affine, Wide, each};
use crate::math::{Float4, Vec3, partition_point};
use crate::query::{RenderSpace, ShapeIds};
use crate::shading::TriangleShading;
use crate::shapes::{Bounds, Sphere, TrianglePair, TriangleSource};
use crate::slice::{Slice, SliceMut};

/// One mesh or one set of spheres, and its place.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Piece<'a> {
    pub pose: Affine,
    pub vertices: Slice<'a, Vertex>,
    /// Empty for spheres.
    pub triangles: Slice<'a, [u32; 3]>,
    /// The primitives to pack. A sphere is listed as a lone triangle would be, and no list means all spheres.
    pub pairs: Slice<'a, [TriangleSource; 2]>,
    /// The spheres' colours as positions, if they have any.
    pub colors: Slice<'a, Vertex>,
    /// What the pose multiplies radii by.
    pub scale: f64,
    /// The primitives, and the triangles and spheres, of all pieces before it.
    pub first_primitive: u32,
    pub first_shape: u32,
    pub instance: u32,
    pub material: u32,
    pub has_quads: bool,
    pub is_mirrored: bool,
}

/// Pieces that are not empty. Those with triangles come first.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Pieces<'a> {
    pub list: Slice<'a, Piece<'a>>,
    /// Their triangles and spheres.
    pub shapes: u32,
}

impl Piece<'_> {
    /// A vertex in its place; NaN if it is not usable.
    #[inline(always)]
    fn vertex(&self, index: u32) -> Vertex {
        let own = self.vertices.get(index);
        let placed = Vertex {
            position: self.pose.point(own.position),
            radius: own.radius * self.scale,
        };
        if placed.is_usable() {
            placed
        } else {
            Vertex {
                position: [f64::NAN; 3],
                radius: f64::NAN,
            }
        }
    }
}

impl Pieces<'_> {
    /// The corners of the box of one of all triangles and spheres, which are NaN if it is not usable.
    #[inline(always)]
    fn bounds(&self, shape: u32) -> [Wide; 2] {
        let piece = self.list.at(partition_point(self.list.len(), |piece| {
            self.list.at(piece).first_shape <= shape
        }) - 1);
        if piece.triangles.is_empty() {
            let Vertex { position, radius } = piece.vertex(shape - piece.first_shape);
            return [
                each(|axis| position[axis] - radius),
                each(|axis| position[axis] + radius),
            ];
        }
        let corners = piece.triangles.get(shape - piece.first_shape);
        let [a, b, c] = each(|corner| piece.vertex(corners[corner]).position);
        let zero_or_nan = 0.0 * (a[0] + b[0] + c[0]);
        [
            each(|axis| a[axis].min(b[axis]).min(c[axis]) + zero_or_nan),
            each(|axis| a[axis].max(b[axis]).max(c[axis]) + zero_or_nan),
        ]
    }
}

/// Finds the bounds of all usable shapes.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct MeasurePieces<'a> {
    pub pieces: Pieces<'a>,
    /// Six words, zero at the start; see [`MeasurePieces::decode`].
    pub extremes: SliceMut<'a, u64>,
}

const SIGN: u64 = 1 << 63;

impl MeasurePieces<'_> {
    pub const PER_THREAD: u32 = 8;

    /// The low and the high corner, if there was a shape to measure.
    #[inline(always)]
    pub fn decode(extremes: [u64; 6]) -> Option<[Wide; 2]> {
        let value = |bits: u64| {
            f64::from_bits(if bits & SIGN == 0 {
                !bits
            } else {
                bits & !SIGN
            })
        };
        (extremes[0] != 0).then(|| {
            [
                each(|axis| 0.0 - value(extremes[axis])),
                each(|axis| value(extremes[3 + axis])),
            ]
        })
    }
}

impl Step for MeasurePieces<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let threads = self.pieces.shapes.div_ceil(Self::PER_THREAD);
        let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for turn in 0..Self::PER_THREAD {
            let shape = thread + turn * threads;
            if shape < self.pieces.shapes {
                let [least, most] = self.pieces.bounds(shape);
                (low, high) = (
                    each(|axis| low[axis].min(least[axis])),
                    each(|axis| high[axis].max(most[axis])),
                );
            }
        }
        // These bits are in the order of the numbers, and the same for both zeros.
        let ordered = |value: f64| {
            if value < 0.0 {
                !value.to_bits()
            } else {
                value.to_bits() | SIGN
            }
        };
        if low[0] <= high[0] {
            each(|axis| self.extremes.raise_to(axis as u32, ordered(-low[axis])));
            each(|axis| self.extremes.raise_to(3 + axis as u32, ordered(high[axis])));
        }
    }
}

/// Writes the box of one shape for each thread: of each shape in turn if there are threads enough, and else
/// of scattered ones.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SamplePieces<'a> {
    pub pieces: Pieces<'a>,
    pub boxes: SliceMut<'a, [Wide; 2]>,
}

impl Step for SamplePieces<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let shapes = self.pieces.shapes.max(1);
        let shape = if shapes <= self.boxes.len() {
            thread
        } else {
            crate::math::hash(thread) % shapes
        };
        self.boxes.set(thread, self.pieces.bounds(shape));
    }
}

/// Gives a prototype the space, the bounds and the uniform grid's layout that suit the shapes which
/// [`MeasurePieces`] has measured. It has one thread.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct FitPrototype<'a> {
    pub extremes: Slice<'a, u64>,
    pub prototype: SliceMut<'a, Prototype<'a>>,
    /// The cells to aim for. The layout takes at most eight times as many.
    pub cells: f64,
}

impl Step for FitPrototype<'_> {
    #[inline(always)]
    fn run(&self, _: u32) {
        let word = |index| self.extremes.get(index);
        let measured =
            MeasurePieces::decode([word(0), word(1), word(2), word(3), word(4), word(5)]);
        let [low, high] = measured.unwrap_or([[0.0; 3]; 2]);
        let space = RenderSpace::around(low, high);
        let bounds = Bounds {
            min: wide::narrow(space.exact(low)),
            max: wide::narrow(space.exact(high)),
        };
        // SAFETY: no other thread runs.
        let prototype = unsafe { &mut *self.prototype.pointer(0) };
        let (grid, mut cells) = (&mut prototype.scene.accel.grid, self.cells);
        let mut layout = GridLayout::new(&bounds, cells, 0.0, GridLayout::CUBES);
        while layout.cells() > grid.lists.len() {
            cells *= 0.8;
            layout = GridLayout::new(&bounds, cells, 0.0, GridLayout::CUBES);
        }
        (grid.lattice, grid.clip, grid.size, grid.shift) =
            (layout.lattice, layout.clip, layout.size, layout.shift);
        (prototype.space, prototype.bounds) = (space, bounds);
    }
}

/// Writes the arrays of each primitive. A shape that is not usable becomes NaN, which nothing finds.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct PackPieces<'a> {
    pub pieces: Pieces<'a>,
    /// One element.
    pub space: Slice<'a, RenderSpace>,
    pub pair_rows: SliceMut<'a, Float4>,
    pub spheres: SliceMut<'a, Sphere>,
    /// If it is empty, so are the arrays after it. None of them changes when vertices move.
    pub ids: SliceMut<'a, ShapeIds>,
    pub triangle_sources: SliceMut<'a, TriangleSource>,
    pub triangle_shading: SliceMut<'a, TriangleShading>,
    pub sphere_materials: SliceMut<'a, u32>,
    /// Empty if no sphere has a colour.
    pub sphere_colors: SliceMut<'a, Rgba16>,
}

impl Step for PackPieces<'_> {
    #[inline(always)]
    fn run(&self, primitive: u32) {
        let list = &self.pieces.list;
        let piece = list.at(partition_point(list.len(), |piece| {
            list.at(piece).first_primitive <= primitive
        }) - 1);
        match piece.triangles.is_empty() {
            true => self.pack_sphere(piece, primitive),
            false => self.pack_pair(piece, primitive),
        }
    }
}

impl PackPieces<'_> {
    #[inline(always)]
    fn pack_sphere(&self, piece: &Piece, primitive: u32) {
        let (space, pairs) = (self.space.at(0), self.pair_rows.len() / 3);
        let (mut own, index) = (primitive - piece.first_primitive, primitive - pairs);
        if !piece.pairs.is_empty() {
            own = piece.pairs.get(own)[0].triangle();
        }
        let Vertex { position, radius } = piece.vertex(own);
        self.spheres.set(
            index,
            Sphere {
                center: wide::narrow(space.exact(position)),
                radius: (radius * space.scale()) as f32,
            },
        );
        if self.ids.is_empty() {
            return;
        }
        let instance = piece.instance;
        self.ids.set(
            primitive + pairs,
            ShapeIds {
                object: instance,
                face: own,
                triangle: ShapeIds::NONE,
                instance,
            },
        );
        self.sphere_materials.set(index, piece.material);
        if !self.sphere_colors.is_empty() {
            let color = if piece.colors.is_empty() {
                [1.0; 3]
            } else {
                piece.colors.get(own).position
            };
            let [red, green, blue] = each(|channel| (color[channel] * 65535.0 + 0.5) as u16);
            self.sphere_colors
                .set(index, Rgba16([red, green, blue, u16::MAX]));
        }
    }

    #[inline(always)]
    fn pack_pair(&self, piece: &Piece, primitive: u32) {
        let space = self.space.at(0);
        let [first, second] = piece.pairs.get(primitive - piece.first_primitive);
        let corner = |source: TriangleSource, offset: u32| {
            let [a, b, c] = piece.triangles.get(source.triangle());
            let vertex = match (source.first_corner() + offset) % 3 {
                0 => a,
                1 => b,
                _ => c,
            };
            wide::narrow(space.exact(piece.vertex(vertex).position))
        };
        let (mut a, mut b, mut c) = (corner(first, 0), corner(first, 1), corner(first, 2));
        let nan = Vec3::repeat(f32::NAN);
        let mut d = if first == second {
            nan
        } else {
            corner(second, 1)
        };
        if (a.x + b.x).is_nan() | (c.x.is_nan() & d.x.is_nan()) {
            (a, b, c, d) = (nan, nan, nan, nan);
        } else if c.x.is_nan() {
            c = a;
        }
        let pair = TrianglePair::new(if piece.is_mirrored {
            [b, a, c, d]
        } else {
            [a, b, c, d]
        });
        self.pair_rows.set(3 * primitive, pair.x);
        self.pair_rows.set(3 * primitive + 1, pair.y);
        self.pair_rows.set(3 * primitive + 2, pair.z);
        if self.ids.is_empty() {
            return;
        }
        // A mirror swaps each triangle's corners 1 and 2, and so the ends of the shared edge.
        let describe = |shape: u32, source: TriangleSource, other_end: u32| {
            let (own, instance) = (source.triangle(), piece.instance);
            let corner = if piece.is_mirrored {
                (6 - source.first_corner() - other_end) % 3
            } else {
                source.first_corner()
            };
            self.triangle_sources
                .set(shape, TriangleSource::new(piece.first_shape + own, corner));
            let (face, triangle) = (
                own >> u32::from(piece.has_quads),
                2 * own + u32::from(piece.is_mirrored),
            );
            self.ids.set(
                shape,
                ShapeIds {
                    object: instance,
                    face,
                    triangle,
                    instance,
                },
            );
            self.triangle_shading.set(
                shape,
                TriangleShading {
                    normals: [TriangleShading::FLAT; 3],
                    material: piece.material,
                },
            );
        };
        describe(2 * primitive, first, 1);
        describe(2 * primitive + 1, second, 2);
    }
}
