//! Choosing among the hits along a line.

use crate::observer::Observer;
use crate::ray::Line;
use crate::shapes::{BoundsFilter, Content, Hit, HitSink, Outsider, Shapes};

/// What a search does with a hit that is nearer than its best so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Passes through it.
    Ignore,
    /// Keeps it and looks for a nearer one.
    Keep,
    /// Ends the search with it.
    Stop,
}

/// Decides which hits count. A shape that lies in several cells may be judged more than once.
pub trait Judge {
    /// Whether a hit is ever kept. If not, hits need no order.
    const KEEPS: bool = true;

    fn judge(&mut self, hit: &Hit) -> Verdict;
}

/// Finds the closest hit.
pub struct Closest;
/// Finds any hit.
pub struct AnyHit;

impl Judge for Closest {
    #[inline(always)]
    fn judge(&mut self, _hit: &Hit) -> Verdict {
        Verdict::Keep
    }
}

impl Judge for AnyHit {
    const KEEPS: bool = false;

    #[inline(always)]
    fn judge(&mut self, _hit: &Hit) -> Verdict {
        Verdict::Stop
    }
}

impl<J: Judge> Judge for &mut J {
    const KEEPS: bool = J::KEEPS;

    #[inline(always)]
    fn judge(&mut self, hit: &Hit) -> Verdict {
        J::judge(self, hit)
    }
}

/// The best hit so far.
pub(super) struct Search<'a, J> {
    shapes: &'a Shapes<'a>,
    judge: J,
    near: f32,
    pub best: Hit,
    pub is_stopped: bool,
}

impl<'a, J: Judge> Search<'a, J> {
    #[inline(always)]
    pub fn new(shapes: &'a Shapes<'a>, line: &Line, judge: J) -> Self {
        Self {
            shapes,
            judge,
            near: line.near,
            best: Hit::none(line.far),
            is_stopped: false,
        }
    }

    #[inline(always)]
    pub fn test_outsiders(&mut self, content: Content, line: &Line, observer: &mut impl Observer) {
        let shapes = self.shapes;
        if shapes.outsiders.is_empty() || line.is_empty() {
            return;
        }
        let filter = BoundsFilter::new(line);
        let mut index = 0;
        while index < shapes.outsiders.len() && !self.is_stopped {
            let outsider = shapes.outsiders.get(index);
            if filter.admits(&outsider.bounds, self.near, self.best.w) {
                observer.test(outsider.primitive);
                Outsider::intersect(shapes, index, content, line, self);
            }
            index += 1;
        }
    }
}

impl<J: Judge> HitSink for Search<'_, J> {
    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        let is_in_range = (hit.w > self.near) & (hit.w <= self.best.w) & !self.is_stopped;
        if is_in_range && (!J::KEEPS || self.shapes.comes_before(&hit, &self.best)) {
            let verdict = self.judge.judge(&hit);
            if verdict != Verdict::Ignore {
                self.best = hit;
            }
            self.is_stopped = verdict == Verdict::Stop;
        }
    }
}
