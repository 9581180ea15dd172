//! Triangulating a simple polygon in O(n log n) time, with a line that sweeps from left to right.
//!
//! This is the decomposition into monotone pieces of Lee and Preparata (1977), with each piece
//! triangulated as it is swept. The line crosses the polygon in spans, each between a lower and an
//! upper edge. A span's front is the chain of corners from the start of its lower edge to the start
//! of its upper edge. Everything to the left of the front is already triangles.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use nalgebra::{Point2, Vector2};

/// The two ends of a front, and the two directions along it.
const BOTTOM: usize = 0;
const TOP: usize = 1;

/// Indices into a counter-clockwise `outline`, or `None` if it crosses itself. It may touch itself
/// at corners, as it does along the cut that joins a hole to it.
pub fn triangulate(outline: &[Point2<f64>]) -> Option<Vec<[u32; 3]>> {
    let is_new = |&k: &usize| outline[k] != outline[(k + 1) % outline.len()];
    let distinct: Vec<_> = (0..outline.len()).filter(is_new).collect();
    // Adding zero turns −0 into 0, which sorts differently.
    let points = separated(
        distinct
            .iter()
            .map(|&k| outline[k] + Vector2::zeros())
            .collect(),
    )?;
    let count = points.len();
    let mut sweep = Sweep {
        points: &points,
        span_of_edge: vec![0; count],
        ..Sweep::default()
    };
    for corner in left_to_right(&points) {
        sweep.visit(corner)?;
    }

    // Signed areas always sum to the polygon's, so the triangles cover it if none is negative.
    let areas = sweep
        .triangles
        .iter()
        .map(|corners| twice_area(corners.map(|k| points[k])));
    let is_cover = areas.clone().map(f64::abs).sum::<f64>() <= areas.sum::<f64>() * (1.0 + 1e-9);
    let original = |corners: &[usize; 3]| corners.map(|k| distinct[k] as u32);
    (is_cover && sweep.triangles.len() + 2 == count)
        .then(|| sweep.triangles.iter().map(original).collect())
}

/// Moves corners that coincide a little way into the polygon, so that it no longer touches itself.
fn separated(points: Vec<Point2<f64>>) -> Option<Vec<Point2<f64>>> {
    let (count, mut moved) = (points.len(), points.clone());
    let order = left_to_right(&points);
    let groups = order.chunk_by(|&a, &b| points[a] == points[b]);
    for &k in groups.filter(|group| group.len() > 1).flatten() {
        let (arriving, leaving) = (
            points[k] - points[(k + count - 1) % count],
            points[(k + 1) % count] - points[k],
        );
        let along =
            (arriving.try_normalize(0.0)? + leaving.try_normalize(0.0)?).try_normalize(0.0)?;
        moved[k] += Vector2::new(-along.y, along.x) * (1e-6 * arriving.norm().min(leaving.norm()));
    }
    Some(moved)
}

fn left_to_right(points: &[Point2<f64>]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..points.len());
    order.sort_by(|&a, &b| sweep_order(points[a], points[b]));
    order
}

fn sweep_order(a: Point2<f64>, b: Point2<f64>) -> Ordering {
    a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y))
}

/// Positive if the corners run counter-clockwise.
fn twice_area([a, b, c]: [Point2<f64>; 3]) -> f64 {
    (b - a).perp(&(c - a))
}

/// A lower edge that the line crosses. Such edges are ordered from the bottom up.
#[derive(PartialEq)]
struct Edge {
    /// The corner at its left end. Edge k runs from corner k to corner k + 1.
    index: usize,
    ends: [Point2<f64>; 2],
}

impl Ord for Edge {
    fn cmp(&self, other: &Self) -> Ordering {
        let [left, right] = self.ends;
        match sweep_order(left, other.ends[0]) {
            Ordering::Equal => self.index.cmp(&other.index),
            Ordering::Greater => other.cmp(self).reverse(),
            Ordering::Less if twice_area([left, right, other.ends[0]]) >= 0.0 => Ordering::Less,
            Ordering::Less => Ordering::Greater,
        }
    }
}

impl PartialOrd for Edge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Edge {}

/// A corner in a front, and the nodes below and above it.
#[derive(Clone, Copy)]
struct Node {
    corner: usize,
    links: [Option<usize>; 2],
}

/// The nodes at the two ends of a span's front, and its rightmost one.
#[derive(Clone, Copy)]
struct Span {
    ends: [usize; 2],
    helper: usize,
}

#[derive(Default)]
struct Sweep<'a> {
    points: &'a [Point2<f64>],
    lower_edges: BTreeSet<Edge>,
    span_of_edge: Vec<usize>,
    spans: Vec<Span>,
    nodes: Vec<Node>,
    triangles: Vec<[usize; 3]>,
}

impl Sweep<'_> {
    fn visit(&mut self, corner: usize) -> Option<()> {
        let before = self.previous(corner);
        let neighbours = [before, corner, (corner + 1) % self.points.len()].map(|k| self.points[k]);
        let [ends_lower, ends_upper] =
            [0, 2].map(|k| sweep_order(neighbours[k], neighbours[1]).is_lt());
        let (above, below) = (self.span_of_edge[before], self.span_of_edge[corner]);
        if ends_lower {
            self.lower_edges.take(&self.edge(before))?;
        }
        match (ends_lower, ends_upper) {
            (true, false) => self.advance(above, BOTTOM, corner)?,
            (false, true) => self.advance(below, TOP, corner)?,
            // The span closes.
            (true, true) if above == below => {
                let span = self.spans.get_mut(above)?;
                span.helper = span.ends[TOP];
                return self.clip_ears(above, BOTTOM, corner);
            }
            // Two spans merge.
            (true, true) => {
                self.clip_ears(above, BOTTOM, corner)?;
                self.clip_ears(below, TOP, corner)?;
                let (joint, upper) = (self.spans[below].ends[TOP], self.spans[above].ends);
                let next = self.nodes[upper[BOTTOM]].links[TOP]?;
                self.nodes[joint].links[TOP] = Some(next);
                self.nodes[next].links[BOTTOM] = Some(joint);
                self.spans[below].ends[TOP] = upper[TOP];
                self.claim_edges(below);
            }
            // A span opens.
            (false, false) if twice_area(neighbours) > 0.0 => {
                let node = self.add_node(corner, [None; 2]);
                self.spans.push(Span {
                    ends: [node; 2],
                    helper: node,
                });
                self.claim_edges(self.spans.len() - 1);
            }
            (false, false) => self.split(corner)?,
        }
        if !ends_upper {
            self.lower_edges.insert(self.edge(corner));
        }
        Some(())
    }

    /// Splits the span around `corner` along the diagonal to its helper.
    fn split(&mut self, corner: usize) -> Option<()> {
        let edge_below = self.lower_edges.range(..self.edge(corner)).next_back()?;
        let (lower, upper) = (self.span_of_edge[edge_below.index], self.spans.len());
        let Span { ends, helper } = self.spans[lower];
        let next = self.nodes[helper].links[TOP].take();
        let twin = self.add_node(self.nodes[helper].corner, [None, next]);
        self.spans[lower].ends[TOP] = helper;
        self.spans.push(Span {
            ends: [twin, next.map_or(twin, |_| ends[TOP])],
            helper: twin,
        });
        self.advance(lower, TOP, corner)?;
        self.advance(upper, BOTTOM, corner)
    }

    fn advance(&mut self, span: usize, side: usize, corner: usize) -> Option<()> {
        self.clip_ears(span, side, corner)?;
        self.claim_edges(span);
        Some(())
    }

    /// Makes `corner` one end of a front, and cuts off the triangles that it can see. It always
    /// sees the front as far as the helper.
    fn clip_ears(&mut self, span: usize, side: usize, corner: usize) -> Option<()> {
        let Span { ends, helper } = *self.spans.get(span)?;
        let (mut node, mut is_past_helper) = (ends[side], false);
        while let Some(next) = self.nodes[node].links[1 - side] {
            let [near, far] = [node, next].map(|node| self.nodes[node].corner);
            let ear = if side == BOTTOM {
                [near, corner, far]
            } else {
                [corner, near, far]
            };
            is_past_helper |= node == helper;
            if is_past_helper && twice_area(ear.map(|k| self.points[k])) <= 0.0 {
                break;
            }
            if self.triangles.len() == self.points.len() {
                return None;
            }
            self.triangles.push(ear);
            node = next;
        }
        let mut links = [None; 2];
        links[1 - side] = Some(node);
        let end = self.add_node(corner, links);
        (self.spans[span].ends[side], self.spans[span].helper) = (end, end);
        Some(())
    }

    /// Adds a node, and links its neighbours back to it.
    fn add_node(&mut self, corner: usize, links: [Option<usize>; 2]) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Node { corner, links });
        for side in [BOTTOM, TOP] {
            if let Some(neighbour) = links[side] {
                self.nodes[neighbour].links[1 - side] = Some(node);
            }
        }
        node
    }

    /// Records that the edges at the ends of a span's front belong to it.
    fn claim_edges(&mut self, span: usize) {
        let [bottom, top] = self.spans[span].ends.map(|node| self.nodes[node].corner);
        for edge in [bottom, self.previous(top)] {
            self.span_of_edge[edge] = span;
        }
    }

    fn previous(&self, corner: usize) -> usize {
        corner.checked_sub(1).unwrap_or(self.points.len() - 1)
    }

    fn edge(&self, index: usize) -> Edge {
        let ends = [index, (index + 1) % self.points.len()].map(|k| self.points[k]);
        Edge { index, ends }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small outlines on a lattice, whose corners share their x and lie in line all the time.
    #[test]
    fn combs_with_a_hole_are_covered_however_they_are_turned() {
        let mut outline = vec![[0, 0], [1, 1], [1, 2], [4, 2], [4, 1], [1, 1], [0, 0]];
        outline.extend([[6, 0], [6, 0], [12, 0]]);
        for tooth in (0..6).rev() {
            let (x, y) = (2 * tooth, 4 + tooth * tooth % 3);
            outline.extend([[x + 2, 3], [x + 2, y], [x + 1, y], [x + 1, 3]]);
        }
        outline.push([0, 3]);
        // The back, less the hole, and the teeth.
        let area = 36.0 - 3.0 + 10.0;
        for degrees in (0..360).step_by(5) {
            let (sin, cos) = crate::sin_cos_degrees(degrees.into());
            let turn = |[x, y]: [f64; 2]| Point2::new(cos * x - sin * y, sin * x + cos * y);
            let points = Vec::from_iter(outline.iter().map(|point| turn(point.map(f64::from))));
            let triangles = triangulate(&points).unwrap_or_else(|| panic!("{degrees}°"));
            let areas = triangles
                .iter()
                .map(|corners| twice_area(corners.map(|k| points[k as usize])).abs());
            assert!((areas.sum::<f64>() / 2.0 - area).abs() < 1e-9, "{degrees}°");
        }
    }

    #[test]
    fn every_simple_outline_is_covered_and_no_other_wrongly() {
        let mut state = 1_u32;
        let mut random = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            f64::from(state >> 29)
        };
        let mut covered = 0;
        for count in (0..100_000).map(|k| 3 + k % 9) {
            let points = Vec::from_iter((0..count).map(|_| Point2::new(random(), random())));
            let edge = |k: usize| [points[k], points[(k + 1) % count]];
            let shoelace: f64 = (0..count)
                .map(edge)
                .map(|[a, b]| a.coords.perp(&b.coords))
                .sum();
            let Some(triangles) = triangulate(&points) else {
                let spans = |[a, b]: [_; 2], [c, d]: [_; 2]| {
                    twice_area([a, b, c]) * twice_area([a, b, d]) <= 0.0
                };
                let meet = |i, j| spans(edge(i), edge(j)) && spans(edge(j), edge(i));
                let touches =
                    (0..count).any(|i| (i + 2..count - usize::from(i == 0)).any(|j| meet(i, j)));
                assert!(touches || shoelace <= 0.0, "{points:?}");
                continue;
            };
            let areas = triangles
                .iter()
                .map(|corners| twice_area(corners.map(|k| points[k as usize])).abs());
            assert_eq!(areas.sum::<f64>(), shoelace, "{points:?}");
            covered += 1;
        }
        assert!(covered > 10_000, "{covered}");
    }
}
