//! Marching cubes (Lorensen and Cline, 1987), a block of a field at a time.
//!
//! Two blocks that agree on the samples which they share give the same vertices along their common
//! wall, so the patches of all blocks make a closed surface.

use std::sync::LazyLock;

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::{Geometry, NO_INDEX, Rgba, Transform, Triangle};

/// The cubes along each side of a block.
pub const CUBES: usize = 32;
/// The samples along each side: the cubes' corners, and one more at each end for the gradient.
pub const SIDE: usize = CUBES + 3;
/// The samples of a block, in which x runs fastest.
pub const SAMPLES: usize = SIDE * SIDE * SIDE;
const STRIDES: [usize; 3] = [1, SIDE, SIDE * SIDE];

/// The place in the whole lattice of a block's first sample.
pub fn first_sample(block: [i32; 3]) -> [i64; 3] {
    block.map(|index| i64::from(index) * CUBES as i64 - 1)
}

/// The part of a surface that lies in one block.
#[derive(Default)]
pub struct Patch {
    positions: Vec<Point3<f64>>,
    normals: Vec<Vector3<f32>>,
    triangles: Vec<[u32; 3]>,
    /// For each vertex, the index of the sample just inside it. The caller may put any label here,
    /// which becomes the `face` of the triangles that start at the vertex.
    pub labels: Vec<u32>,
}

impl Patch {
    /// The surface around the samples that are above 0. A sample of −∞ lies beyond the field's end,
    /// where the surface is closed by a flat lid. `to_scene` places the lattice.
    pub fn of(samples: &[f32], block: [i32; 3], to_scene: &Transform) -> Self {
        assert_eq!(samples.len(), SAMPLES);
        let mut patch = Self::default();
        // A bit for each sample of a row that is inside.
        let inside = |row: &[f32]| {
            (row.iter().rev()).fold(0_u64, |bits, &value| bits << 1 | u64::from(value > 0.0))
        };
        let rows: Vec<_> = samples.chunks(SIDE).map(inside).collect();
        let (first, for_normals) = (first_sample(block), to_scene.for_normals());
        let (is_mirror, cases) = (to_scene.is_mirror(), &*CASES);
        let mut vertices = Vec::new();
        for (z, y) in (1..=CUBES).flat_map(|z| (1..=CUBES).map(move |y| (z, y))) {
            let rows = [0, 1, SIDE, SIDE + 1].map(|step| rows[z * SIDE + y + step]);
            let (any, all) = (rows.iter()).fold((0, !0), |(any, all), row| (any | row, all & row));
            let mut crossed = (any | any >> 1) & !(all & all >> 1) & ((1 << CUBES) - 1) << 1;
            while crossed != 0 {
                let x = crossed.trailing_zeros() as usize;
                crossed &= crossed - 1;
                vertices.resize(3 * SAMPLES, NO_INDEX);
                let case = (0..4).fold(0, |case, k| case | (rows[k] >> x & 3) << (2 * k));
                for edges in &cases[case as usize] {
                    let [a, b, c] = edges.map(|(corner, axis)| {
                        let start = [x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2)];
                        let index = start[0] + start[1] * STRIDES[1] + start[2] * STRIDES[2];
                        let vertex = &mut vertices[3 * index + axis];
                        if *vertex == NO_INDEX {
                            *vertex = patch.positions.len() as u32;
                            let (along, outwards, inner) = crossing(samples, index, axis);
                            let mut place = [0, 1, 2].map(|k| (first[k] + start[k] as i64) as f64);
                            place[axis] += f64::from(along);
                            let normal = (for_normals * outwards.cast::<f64>()).normalize();
                            patch.positions.push(to_scene.point(&place.into()));
                            patch.normals.push(normal.cast());
                            patch.labels.push(inner as u32);
                        }
                        *vertex
                    });
                    (patch.triangles).push(if is_mirror { [a, c, b] } else { [a, b, c] });
                }
            }
        }
        patch
    }

    pub fn triangle_count(&self) -> usize {
        self.triangles.len()
    }
}

/// Where the surface crosses the edge from a sample along an axis: the share of the edge, a
/// direction out of the surface, and the sample at the inner end.
fn crossing(samples: &[f32], start: usize, axis: usize) -> (f32, Vector3<f32>, usize) {
    let end = start + STRIDES[axis];
    let (a, b) = (samples[start], samples[end]);
    let (inner, sign) = if a > 0.0 { (start, 1.0) } else { (end, -1.0) };
    let along_edge = Vector3::ith(axis, sign);
    if a.min(b) == f32::NEG_INFINITY {
        return (f32::from(inner == end), along_edge, inner);
    }
    let gradient = |at: usize| {
        STRIDES.map(|step| match [samples[at - step], samples[at + step]] {
            [f32::NEG_INFINITY, f32::NEG_INFINITY] => 0.0,
            [f32::NEG_INFINITY, after] => after - samples[at],
            [before, f32::NEG_INFINITY] => samples[at] - before,
            [before, after] => (after - before) / 2.0,
        })
    };
    let along = a / (a - b);
    let outwards = -Vector3::from(gradient(start)).lerp(&gradient(end).into(), along);
    let is_usable = outwards.amax() > 0.0 && outwards.iter().all(|x| x.is_finite());
    (along, if is_usable { outwards } else { along_edge }, inner)
}

/// A cube's edge, as the corner that it starts at and its axis. Bit k of a corner is its place on axis k.
type Edge = (usize, usize);

/// The triangles for each set of corners that are inside.
static CASES: LazyLock<[Vec<[Edge; 3]>; 256]> = LazyLock::new(|| std::array::from_fn(triangles_of));

/// On each face a line cuts off each run of inner corners. That depends on the face alone, so two
/// cubes agree on it. The lines join into loops, which are filled with fans.
fn triangles_of(case: usize) -> Vec<[Edge; 3]> {
    let is_inside = |corner: usize| case >> corner & 1 == 1;
    let edge = |a: usize, b: usize| (a.min(b), (a ^ b).trailing_zeros() as usize);
    let mut lines = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        // The corners run counter-clockwise as seen from outside the cube.
        let [u, v] = [1 + (1 - side), 1 + side].map(|step| 1 << ((axis + step) % 3));
        let corner = |k: usize| side << axis | [0, u, u | v, v][k % 4];
        for entry in (0..4).filter(|&k| !is_inside(corner(k)) && is_inside(corner(k + 1))) {
            let exit = (entry + 1..).find(|&k| !is_inside(corner(k + 1)));
            let ends = [entry, exit.expect("one corner is outside")];
            lines.push(ends.map(|k| edge(corner(k), corner(k + 1))));
        }
    }
    let mut triangles = Vec::new();
    while let Some([first, mut last]) = lines.pop() {
        while let Some(line) = lines.iter().position(|line| line[0] == last) {
            let next = lines.swap_remove(line)[1];
            triangles.extend((next != first).then_some([first, last, next]));
            last = next;
        }
    }
    triangles
}

/// Joins patches into a smooth mesh of object 0 and material 0. `color` gives a label's vertex colour.
pub fn join(patches: Vec<Patch>, color: Option<&(dyn Fn(u32) -> Rgba + Sync)>) -> Geometry {
    let vertices = patches.iter().map(|patch| patch.positions.len()).sum();
    let mut mesh = Geometry {
        positions: Vec::with_capacity(vertices),
        normals: Vec::with_capacity(vertices),
        triangles: Vec::with_capacity(patches.iter().map(Patch::triangle_count).sum()),
        ..Geometry::default()
    };
    for patch in patches {
        let first = mesh.positions.len() as u32;
        let triangle = |corners: &[u32; 3]| Triangle {
            corners: corners.map(|corner| first + corner),
            normals: corners.map(|corner| first + corner),
            material: 0,
            object: 0,
            face: patch.labels[corners[0] as usize],
        };
        mesh.triangles.extend(patch.triangles.iter().map(triangle));
        mesh.positions.extend(patch.positions);
        mesh.normals.extend(patch.normals);
        if let Some(color) = color {
            (mesh.colors).par_extend(patch.labels.par_iter().map(|&label| color(label)));
        }
    }
    mesh
}
