//! A search that is advanced one action at a time, so that a warp can schedule its lanes.

use core::marker::PhantomData;

use super::search::Search;
use super::{HitFilter, Variant, World};
use crate::grid::{GridKind, ReferenceList, Walk};
use crate::ray::{Ray, ShearedRay};
use crate::shapes::Hit;

/// A ray on its way. It ends with the same hit as [`super::Traversal::search`].
pub struct TraversalState<'a, V, J> {
    world: &'a World<'a>,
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
    pub fn new(world: &'a World<'a>, ray: &Ray, filter: J) -> Self {
        let sheared = ShearedRay::new(ray);
        let mut search = Search::new(&world.shapes, &sheared, filter);
        // First, while the lanes that took off together are still in step.
        search.test_outliers(V::CONTENT, &sheared, &mut ());
        let (walk, meets_grid) = Walk::enter(&world.grid, V::grid_kind(&world.grid), &sheared);
        let untested = if meets_grid && !search.is_stopped {
            UNVISITED
        } else {
            DONE
        };
        search.is_stopped = false;
        Self {
            world,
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
        self.untested = self.walk.visit(&self.world.grid, self.kind());
        self.leave_if_tested();
    }

    /// Tests one primitive, and moves on if it was the cell's last.
    #[inline(always)]
    pub fn test(&mut self) {
        let World { grid, shapes } = self.world;
        let primitive = self.untested.pop(&grid.references);
        shapes.intersect(V::CONTENT, primitive, &self.sheared, &mut self.search);
        if core::mem::take(&mut self.search.is_stopped) {
            self.untested = DONE;
        }
        self.leave_if_tested();
    }

    /// The result, once it has landed.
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
        V::grid_kind(&self.world.grid)
    }
}
