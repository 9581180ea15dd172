//! A search that is advanced one action at a time, so that a warp can schedule its lanes.

use core::marker::PhantomData;

use super::search::Search;
use super::{Accel, HitFilter, Variant};
use crate::grid::{GridKind, ReferenceList, Walk};
use crate::ray::ShearedRay;
use crate::shapes::Hit;

/// The traversal of one ray. It ends with the same hit as [`super::Traversal::search`].
pub struct TraversalState<'a, V, J> {
    accel: &'a Accel<'a>,
    pub sheared: ShearedRay,
    walk: Walk,
    search: Search<'a, J>,
    /// What is left to test in the current cell, or one of the two marks below.
    untested: ReferenceList,
    variant: PhantomData<V>,
}

/// The walk has moved to a cell that it is yet to look up.
const UNVISITED: ReferenceList = ReferenceList::EMPTY;
const DONE: ReferenceList = ReferenceList(u32::MAX);

impl<'a, V: Variant, J: HitFilter> TraversalState<'a, V, J> {
    #[inline(always)]
    pub fn new(accel: &'a Accel<'a>, sheared: ShearedRay, filter: J) -> Self {
        let mut search = Search::new(&accel.shapes, &sheared, filter);
        // First, while the lanes that started together are still in step.
        search.test_outliers(V::CONTENT, &sheared, &mut ());
        let (walk, meets_grid) = Walk::enter(&accel.grid, V::grid_kind(&accel.grid), &sheared);
        let untested = if meets_grid && !search.is_stopped {
            UNVISITED
        } else {
            DONE
        };
        search.is_stopped = false;
        Self {
            accel,
            sheared,
            walk,
            search,
            untested,
            variant: PhantomData,
        }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.untested == DONE
    }

    #[inline(always)]
    pub fn can_visit(&self) -> bool {
        self.untested == UNVISITED
    }

    #[inline(always)]
    pub fn can_test(&self) -> bool {
        self.untested.0 as i32 > 0
    }

    /// Looks up the next cell, and moves on if it is empty.
    #[inline(always)]
    pub fn visit(&mut self) {
        self.untested = self.walk.visit(&self.accel.grid, self.kind());
        self.leave_if_tested();
    }

    /// Tests one primitive, and moves on if it was the cell's last.
    #[inline(always)]
    pub fn test(&mut self) {
        let Accel { grid, shapes } = self.accel;
        let primitive = self.untested.pop(&grid.references);
        shapes.intersect(V::CONTENT, primitive, &self.sheared, &mut self.search);
        if core::mem::take(&mut self.search.is_stopped) {
            self.untested = DONE;
        }
        self.leave_if_tested();
    }

    #[inline(always)]
    pub fn filter(&self) -> &J {
        &self.search.filter
    }

    /// The result, once the traversal is done.
    #[inline(always)]
    pub fn hit(&self) -> Hit {
        self.search.best
    }

    #[inline(always)]
    fn leave_if_tested(&mut self) {
        if self.untested.is_empty() && !self.walk.advance(self.kind(), self.search.best.w) {
            self.untested = DONE;
        }
    }

    #[inline(always)]
    fn kind(&self) -> GridKind {
        V::grid_kind(&self.accel.grid)
    }
}
