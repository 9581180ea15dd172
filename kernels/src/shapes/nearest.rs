//! The point of a shape that is closest to another, in f64.

use super::TrianglePair;
use crate::math::wide::{self, Matrix, Wide, add_scaled, dot, each, sub};
use crate::math::{self, RECIPROCAL_RANGE, Vec3, cross, max, min, reciprocal};

/// The squared distance from a point to a pair, in f32. It is only for choosing among pairs.
#[inline(always)]
pub fn squared_distance_to_pair(pair: &TrianglePair, point: Vec3) -> f32 {
    let [a, b, c] = pair.triangle(false);
    let d = if pair.has_second() {
        pair.triangle(true)[2]
    } else {
        c
    };
    let inverse = |squared: f32| reciprocal(max(squared, *RECIPROCAL_RANGE.start()));
    let to_edge = |start: Vec3, edge: Vec3| {
        let share = -math::dot(start, edge) * inverse(math::dot(edge, edge));
        let way = math::add_scaled(start, edge, min(max(share, 0.0), 1.0));
        math::dot(way, way)
    };
    let (start, shared) = (a - point, b - a);
    let to_half = |apex: Vec3| {
        let (side, normal) = (apex - a, cross(shared, apex - a));
        let (across, scale) = (cross(normal, start), inverse(math::dot(normal, normal)));
        let (u, v) = (
            -math::dot(side, across) * scale,
            math::dot(shared, across) * scale,
        );
        // Measuring to a point of the triangle, and not to its plane, never comes out short for a sliver.
        let way = math::add_scaled(math::add_scaled(start, shared, u), side, v);
        let is_over = (u >= 0.0) & (v >= 0.0) & (u + v <= 1.0);
        let to_rim = min(to_edge(start, side), to_edge(b - point, apex - b));
        min(
            if is_over {
                math::dot(way, way)
            } else {
                f32::INFINITY
            },
            to_rim,
        )
    };
    min(to_edge(start, shared), min(to_half(c), to_half(d)))
}

/// The share of the way from `a` to `b` of the segment's point that is closest to the origin.
#[inline(always)]
pub fn on_segment(a: Wide, b: Wide) -> f64 {
    let edge = sub(b, a);
    let (along, squared) = (-dot(a, edge), dot(edge, edge));
    if along <= 0.0 {
        0.0
    } else if along >= squared {
        1.0
    } else {
        along / squared
    }
}

/// The weights of `b` and `c` at the triangle's point that is closest to the origin. The triangle may
/// have no area.
#[inline(always)]
pub fn on_triangle([a, b, c]: [Wide; 3]) -> [f64; 2] {
    let (first, second) = (sub(b, a), sub(c, a));
    let normal = wide::cross(first, second);
    // The weights of the origin's foot in the plane, times `whole`.
    let (whole, across) = (dot(normal, normal), wide::cross(normal, a));
    let (u, v) = (-dot(second, across), dot(first, across));
    if (u >= 0.0) & (v >= 0.0) & (u + v <= whole) & (whole > 0.0) {
        let scale = 1.0 / whole;
        return [u * scale, v * scale];
    }
    // The closest point lies on one of the two edges at the corner with the greatest weight, unless the
    // foot is beyond just one edge or there is no plane. Trying all three needs no such cases.
    let (ab, ac, bc) = (on_segment(a, b), on_segment(a, c), on_segment(b, c));
    let squared = |from: Wide, edge: Wide, share: f64| {
        let point = add_scaled(from, edge, share);
        dot(point, point)
    };
    let (to_ab, to_ac, to_bc) = (
        squared(a, first, ab),
        squared(a, second, ac),
        squared(b, sub(c, b), bc),
    );
    if (to_ab <= to_ac) & (to_ab <= to_bc) {
        [ab, 0.0]
    } else if to_ac <= to_bc {
        [0.0, ac]
    } else {
        [1.0 - bc, bc]
    }
}

/// The unit vector `u` for which `matrix * u` is closest to `point`.
///
/// It solves `(MᵀM + λ) u = Mᵀ point` for the one λ that gives a unit vector and a positive definite
/// matrix, by bisection.
#[inline(always)]
pub fn on_ellipsoid(matrix: &Matrix, point: Wide) -> Wide {
    let transposed = wide::transposed(matrix);
    let (square, goal) = (
        wide::product(&transposed, matrix),
        wide::times(&transposed, point),
    );
    let least = square[0][0].min(square[1][1]).min(square[2][2]);
    // On a plane of symmetry two points are closest, and no λ gives either. A nudge picks one.
    let goal = add_scaled(goal, [0.58, 0.67, 0.46], 1e-9 * least);
    let (mut low, mut high, mut best) = (-least, wide::length(goal), goal);
    for _ in 0..100 {
        let shift = (low + high) / 2.0;
        let shifted = each(|row| {
            each(|column| square[row][column] + if row == column { shift } else { 0.0 })
        });
        let [x, y, _] = shifted;
        let is_definite =
            (x[0] > 0.0) & (x[0] * y[1] > x[1] * y[0]) & (wide::determinant(&shifted) > 0.0);
        let solution = wide::times(&wide::inverse(&shifted), goal);
        if is_definite & (dot(solution, solution) <= 1.0) {
            (high, best) = (shift, solution);
        } else {
            low = shift;
        }
    }
    wide::normalized(best)
}
