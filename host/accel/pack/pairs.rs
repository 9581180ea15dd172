//! Joining triangles that share an edge into pairs, which halves their memory and their tests.

use gridray_kernels::math::{Float4, Vec3};
use gridray_kernels::shading::TriangleShading;
use gridray_kernels::shapes::{TrianglePair, TriangleSource};
use rayon::prelude::*;

use crate::scene::Triangle;

/// The two halves of a pair. A lone triangle is there twice.
pub type Pair = [TriangleSource; 2];

/// Lone triangles remembered per vertex. Most neighbours are among the latest few.
const REMEMBERED: usize = 3;

/// Pairs each triangle with an earlier lone neighbour if there is one, in one pass.
/// Triangles that differ in `group` stay apart.
pub fn pair_up(
    triangles: &[Triangle],
    positions: &[Vec3],
    group: impl Fn(usize) -> bool,
) -> Vec<Pair> {
    const NONE: u32 = u32::MAX;
    let corners = |triangle: u32| {
        triangles[triangle as usize]
            .corners
            .map(|index| positions[index as usize])
    };
    let mut pairs: Vec<Pair> = Vec::with_capacity(triangles.len() * 5 / 8);
    let mut recent_at = vec![[NONE; REMEMBERED]; positions.len()];
    for (index, triangle) in (0u32..).zip(triangles) {
        let own = corners(index);
        // The latest pair comes first: it serves files that share no vertices, and keeps quads whole.
        let latest = (pairs.len() as u32).wrapping_sub(1);
        let nearby = triangle
            .corners
            .iter()
            .flat_map(|&vertex| recent_at[vertex as usize]);
        let found = std::iter::once(latest)
            .chain(nearby)
            .filter(|&pair| pair != NONE)
            .find_map(|pair| {
                let [first, second] = pairs[pair as usize];
                let is_free = first == second;
                let (theirs, ours) =
                    is_free.then(|| shared_edge(&corners(first.triangle()), &own))??;
                (group(first.triangle() as usize) == group(index as usize)).then(|| {
                    (
                        pair,
                        [
                            TriangleSource::new(first.triangle(), theirs),
                            TriangleSource::new(index, ours),
                        ],
                    )
                })
            });
        if let Some((place, pair)) = found {
            pairs[place as usize] = pair;
            continue;
        }
        for vertex in triangle.corners {
            let recent = &mut recent_at[vertex as usize];
            recent.rotate_right(1);
            recent[0] = pairs.len() as u32;
        }
        pairs.push([TriangleSource::new(index, 0); 2]);
    }
    pairs
}

/// The corner, in each triangle, where an edge starts that `first` runs one way and `second` the
/// other.
fn shared_edge(first: &[Vec3; 3], second: &[Vec3; 3]) -> Option<(u32, u32)> {
    const NEXT: [usize; 3] = [1, 2, 0];
    const PREVIOUS: [usize; 3] = [2, 0, 1];
    let same = |i: usize, j: usize| first[i].as_slice() == second[j].as_slice();
    (0..3)
        .flat_map(|i| (0..3).map(move |j| (i, j)))
        .find(|&(i, j)| same(i, j) && same(NEXT[i], PREVIOUS[j]) && !same(PREVIOUS[i], NEXT[j]))
        .map(|(i, j)| (i as u32, j as u32))
}

/// Three rows for each pair.
pub fn rows(pairs: &[Pair], triangles: &[Triangle], positions: &[Vec3]) -> Vec<Float4> {
    let corners = |source: TriangleSource, is_second| {
        let triangle = &triangles[source.triangle() as usize];
        source
            .corners(is_second)
            .map(|corner| positions[triangle.corners[corner] as usize])
    };
    let rows: Vec<[Float4; 3]> = pairs
        .par_iter()
        .map(|&[first, second]| {
            let [a, b, c] = corners(first, false);
            let d = if first == second {
                Vec3::repeat(f32::NAN)
            } else {
                corners(second, true)[2]
            };
            let pair = TrianglePair::new([a, b, c, d]);
            [pair.x, pair.y, pair.z]
        })
        .collect();
    rows.into_flattened()
}

/// Two entries for each pair.
pub fn shading(pairs: &[Pair], triangles: &[Triangle]) -> Vec<TriangleShading> {
    let halves = pairs.as_flattened().par_iter().enumerate();
    halves
        .map(|(shape, source)| {
            let triangle = &triangles[source.triangle() as usize];
            let normals = source
                .corners(shape % 2 == 1)
                .map(|corner| triangle.normals[corner]);
            TriangleShading {
                normals,
                material: triangle.material,
            }
        })
        .collect()
}
