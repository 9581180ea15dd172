//! Choosing among the hits along a line.

use crate::observer::Observer;
use crate::ray::ShearedRay;
use crate::shapes::{BoundsFilter, Content, Hit, HitSink, Outlier, Shapes};

/// What a search does with a hit that is nearer than its best so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HitAction {
    /// Passes through it.
    Ignore,
    /// Keeps it and looks for a nearer one.
    Keep,
    /// Ends the search with it.
    Stop,
}

/// Decides which hits count. A shape that lies in several cells may be judged more than once.
pub trait HitFilter {
    /// Whether a hit is ever kept. If not, hits need no order.
    const KEEPS: bool = true;

    fn filter(&mut self, hit: &Hit) -> HitAction;
}

/// Finds the closest hit.
#[derive(Default)]
pub struct Closest;
/// Finds any hit.
#[derive(Default)]
pub struct AnyHit;

impl HitFilter for Closest {
    #[inline(always)]
    fn filter(&mut self, _hit: &Hit) -> HitAction {
        HitAction::Keep
    }
}

impl HitFilter for AnyHit {
    const KEEPS: bool = false;

    #[inline(always)]
    fn filter(&mut self, _hit: &Hit) -> HitAction {
        HitAction::Stop
    }
}

impl<J: HitFilter> HitFilter for &mut J {
    const KEEPS: bool = J::KEEPS;

    #[inline(always)]
    fn filter(&mut self, hit: &Hit) -> HitAction {
        J::filter(self, hit)
    }
}

/// The best hit so far.
pub(super) struct Search<'a, J> {
    shapes: &'a Shapes<'a>,
    pub filter: J,
    near: f32,
    pub best: Hit,
    pub is_stopped: bool,
}

impl<'a, J: HitFilter> Search<'a, J> {
    #[inline(always)]
    pub fn new(shapes: &'a Shapes<'a>, sheared: &ShearedRay, filter: J) -> Self {
        Self {
            shapes,
            filter,
            near: sheared.near,
            best: Hit::none(sheared.far),
            is_stopped: false,
        }
    }

    /// If there are at most `FEW`, they are tested without a look at their bounds.
    #[inline(always)]
    pub fn test_outliers<const FEW: u32>(
        &mut self,
        content: Content,
        sheared: &ShearedRay,
        observer: &mut impl Observer,
    ) {
        let shapes = self.shapes;
        if shapes.outliers.is_empty() || sheared.is_empty() {
            return;
        }
        let filter = match shapes.outliers.len() > FEW {
            true => Some(BoundsFilter::new(sheared)),
            false => None,
        };
        let mut index = 0;
        while index < shapes.outliers.len() && !self.is_stopped {
            let outlier = shapes.outliers.get(index);
            let is_admitted = match &filter {
                Some(filter) => filter.admits(&outlier.bounds, self.near, self.best.w),
                None => true,
            };
            if is_admitted {
                observer.test(outlier.primitive);
                Outlier::intersect(shapes, index, content, sheared, self);
            }
            index += 1;
        }
    }
}

impl<J: HitFilter> HitSink for Search<'_, J> {
    #[inline(always)]
    fn offer(&mut self, hit: Hit, _is_entering: bool) {
        let is_in_range = (hit.w > self.near) & (hit.w <= self.best.w) & !self.is_stopped;
        if is_in_range && (!J::KEEPS || self.shapes.comes_before(&hit, &self.best)) {
            let verdict = self.filter.filter(&hit);
            if verdict != HitAction::Ignore {
                self.best = hit;
            }
            self.is_stopped = verdict == HitAction::Stop;
        }
    }
}
