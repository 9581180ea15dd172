//! Finding the points near a place, with a k-d tree.

use std::ops::ControlFlow;

use nalgebra::Point3;

/// The points in a leaf.
const LEAF: usize = 16;
/// Smaller parts are not worth another thread.
const PARALLEL: usize = 4096;

/// A low and a high corner.
type Corners = [[f64; 3]; 2];

/// Numbered points. Each node halves its run of them, so the tree needs no links.
pub struct PointTree {
    points: Vec<([f64; 3], u32)>,
    /// The box around each node's points. A node's first child follows it, and then that one's nodes.
    boxes: Vec<Corners>,
}

impl PointTree {
    /// The positions must be finite.
    pub fn new(points: impl Iterator<Item = (Point3<f64>, u32)>) -> Self {
        let mut points = Vec::from_iter(points.map(|(point, number)| (point.into(), number)));
        let leaves = points.len().div_ceil(LEAF).next_power_of_two();
        let mut boxes = vec![Corners::default(); 2 * leaves - 1];
        build(&mut points, &mut boxes);
        Self { points, boxes }
    }

    /// Whether any point is at most `radius` from `center`.
    pub fn has_any_within(&self, center: Point3<f64>, radius: f64) -> bool {
        let (center, square) = (center.into(), radius * radius);
        search(&self.points, &self.boxes, (center, square), &mut |_| {
            ControlFlow::Break(())
        })
        .is_break()
    }

    /// Calls `visit` with the number of each point that is at most `radius` from `center`. The order
    /// depends on the points alone.
    pub fn for_each_within(&self, center: Point3<f64>, radius: f64, mut visit: impl FnMut(u32)) {
        let _ = self.visit_within(center, radius, |number| {
            visit(number);
            ControlFlow::Continue(())
        });
    }

    /// The same, until `visit` breaks.
    pub fn visit_within(
        &self,
        center: Point3<f64>,
        radius: f64,
        mut visit: impl FnMut(u32) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        search(
            &self.points,
            &self.boxes,
            (center.into(), radius * radius),
            &mut visit,
        )
    }
}

fn build(points: &mut [([f64; 3], u32)], boxes: &mut [Corners]) {
    let (own, below) = boxes.split_first_mut().expect("a node has a box");
    *own = [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];
    for (point, _) in points.iter() {
        for axis in 0..3 {
            own[0][axis] = own[0][axis].min(point[axis]);
            own[1][axis] = own[1][axis].max(point[axis]);
        }
    }
    if below.is_empty() {
        return;
    }
    let size = |axis: &usize| own[1][*axis] - own[0][*axis];
    let axis = (0..3)
        .max_by(|a, b| size(a).total_cmp(&size(b)))
        .unwrap_or(0);
    let (half, is_large) = (points.len() / 2, points.len() > PARALLEL);
    points.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let ((low, high), (first, second)) = (
        points.split_at_mut(half),
        below.split_at_mut(below.len() / 2),
    );
    if is_large {
        rayon::join(|| build(low, first), || build(high, second));
    } else {
        build(low, first);
        build(high, second);
    }
}

fn search(
    points: &[([f64; 3], u32)],
    boxes: &[Corners],
    ball @ (center, square): ([f64; 3], f64),
    visit: &mut impl FnMut(u32) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let is_within = |[x, y, z]: [f64; 3]| x * x + y * y + z * z <= square;
    let ([low, high], below) = (&boxes[0], &boxes[1..]);
    let gap = |axis: usize| {
        (low[axis] - center[axis])
            .max(center[axis] - high[axis])
            .max(0.0)
    };
    if !is_within([gap(0), gap(1), gap(2)]) {
        return ControlFlow::Continue(());
    }
    if below.is_empty() {
        for &([x, y, z], number) in points {
            if is_within([x - center[0], y - center[1], z - center[2]]) {
                visit(number)?;
            }
        }
        return ControlFlow::Continue(());
    }
    let (half, nodes) = (points.len() / 2, below.len() / 2);
    search(&points[..half], &below[..nodes], ball, visit)?;
    search(&points[half..], &below[nodes..], ball, visit)
}
