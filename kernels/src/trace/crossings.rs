//! Finding each place where a line crosses a surface exactly once.

use super::Accel;
use crate::grid::Walk;
use crate::math::{max, min};
use crate::ray::ShearedRay;
use crate::shapes::{Content, Hit, HitSink, Outlier};

/// Takes the crossings of a line, in no order.
pub trait CrossingSink {
    fn cross(&mut self, hit: Hit, is_entering: bool);

    /// No crossing beyond this `w` is needed any more.
    #[inline(always)]
    fn far(&self) -> f32 {
        f32::INFINITY
    }
}

/// Gives `sink` each crossing within the line's limits, and perhaps some beyond them. An edge or a
/// corner belongs to one of the triangles around it, and a crossing to the one cell that its `w` lies in.
#[inline(always)]
pub fn for_each_crossing(
    Accel { grid, shapes }: &Accel,
    sheared: &ShearedRay,
    sink: &mut impl CrossingSink,
) {
    if sheared.is_empty() {
        return;
    }
    let mut owned = Owned {
        sink,
        from: f32::NEG_INFINITY,
        to: f32::INFINITY,
    };
    for index in 0..shapes.outliers.len() {
        Outlier::intersect(shapes, index, Content::Anything, sheared, &mut owned);
    }
    let mut walk = Walk::enter(grid, grid.kind, sheared);
    let mut walking = walk.goes_on(sheared.far);
    while walking {
        let list = walk.step(grid, grid.kind);
        let mut list = walk.candidates(grid, grid.has_slabs, list);
        let exit = max(walk.exit(), owned.from);
        walking = walk.goes_on(min(sheared.far, owned.sink.far()));
        owned.to = if walking { exit } else { f32::INFINITY };
        while !list.is_empty() {
            shapes.intersect(
                Content::Anything,
                list.pop(&grid.references),
                sheared,
                &mut owned,
            );
        }
        owned.from = owned.to;
    }
}

/// Passes on the crossings with `from < w <= to`.
struct Owned<'a, S> {
    sink: &'a mut S,
    from: f32,
    to: f32,
}

impl<S: CrossingSink> HitSink for Owned<'_, S> {
    const IS_HALF_OPEN: bool = true;

    #[inline(always)]
    fn offer(&mut self, hit: Hit, is_entering: bool) {
        if (hit.w > self.from) & (hit.w <= self.to) {
            self.sink.cross(hit, is_entering);
        }
    }
}
