//! A ray's steps and tests, in pieces.
//!
//! Their order is the same for a ray however they are cut. The cuts decide which lanes of a warp work together:
//! a few steps at a time, and then the tests of those lanes that have found something.

use core::marker::PhantomData;

use bytemuck::Zeroable;

use super::search::Search;
use super::{Accel, HitFilter, Variant};
use crate::grid::{Candidates, Cell, GridKind, ReferenceList, Walk};
use crate::observer::Observer;
use crate::ray::ShearedRay;
use crate::shapes::Content;

/// How far a ray has come. With `AHEAD` it loads its next cell during the tests of this one, which repays four
/// registers when its neighbours have not brought that cell into the cache.
pub(super) struct Cursor<'a, V, const AHEAD: bool = false> {
    pub accel: &'a Accel<'a>,
    pub walk: Walk,
    /// What is left of the current cell.
    pub untested: Candidates,
    ahead: Cell,
    variant: PhantomData<V>,
}

impl<'a, V: Variant, const AHEAD: bool> Cursor<'a, V, AHEAD> {
    const LOOKS_AHEAD: bool = AHEAD && matches!(V::GRID, Some(GridKind::Nested));

    #[inline(always)]
    pub fn new(accel: &'a Accel<'a>, sheared: &ShearedRay) -> Self {
        let mut cursor = Self {
            accel,
            walk: Walk::enter(&accel.grid, V::grid_kind(&accel.grid), sheared),
            untested: Candidates::NONE,
            ahead: Cell::zeroed(),
            variant: PhantomData,
        };
        cursor.look_ahead(sheared.far);
        cursor
    }

    /// A hit beyond the current cell is kept, but a nearer one may yet lie in the next. So `far` is that of
    /// the best hit.
    #[inline(always)]
    pub fn is_done(&self, far: f32) -> bool {
        self.untested.is_empty() & !self.walk.goes_on(far)
    }

    /// Walks and tests until it is done.
    #[inline(always)]
    pub fn finish<J: HitFilter>(
        &mut self,
        sheared: &ShearedRay,
        search: &mut Search<J>,
        observer: &mut impl Observer,
    ) {
        // Rays that seek the closest hit tend to cross empty space first, and to arrive a few steps apart.
        let gathers = V::CONTENT == Content::Triangles && J::KEEPS;
        if gathers {
            self.approach(search.best.w, observer);
        }
        while !self.is_done(search.best.w) {
            self.advance(if J::KEEPS { 3 } else { 2 }, search.best.w, observer);
            while !self.untested.is_empty() {
                self.test(sheared, search, observer);
                if gathers {
                    break;
                }
            }
        }
    }

    /// Walks to the first cell that is not empty.
    #[inline(always)]
    fn approach(&mut self, far: f32, observer: &mut impl Observer) {
        let mut list = ReferenceList::EMPTY;
        while list.is_empty() & self.walk.goes_on(far) {
            list = self.step(far, observer);
        }
        self.open(list);
    }

    /// Walks until there is something to test, but at most so many steps.
    #[inline(always)]
    pub fn advance(&mut self, steps: u32, far: f32, observer: &mut impl Observer) {
        // Most cells of a uniform grid have something to test, and a CPU has no lanes to gather.
        let gathers = V::GRID != Some(GridKind::Uniform) && cfg!(target_os = "cuda");
        for _ in 0..if gathers { steps } else { 1 } {
            if !(self.untested.is_empty() & self.walk.goes_on(far)) {
                break;
            }
            let list = self.step(far, observer);
            self.open(list);
        }
    }

    /// Tests the next primitive, which must exist. Among triangles it goes on until one may be hit, so that
    /// the lanes take the exact test together.
    #[inline(always)]
    pub fn test<J: HitFilter>(
        &mut self,
        sheared: &ShearedRay,
        search: &mut Search<J>,
        observer: &mut impl Observer,
    ) {
        let Accel { grid, shapes } = self.accel;
        // A stopped search has no tests left, but saying so frees a register.
        search.is_stopped = false;
        loop {
            let primitive = self.untested.pop(&grid.references);
            observer.test(primitive);
            if V::CONTENT != Content::Triangles {
                break shapes.intersect(V::CONTENT, primitive, sheared, search);
            }
            let pair = shapes.project(primitive, sheared);
            if pair.may_be_hit() | self.untested.is_empty() {
                break pair.intersect(shapes, sheared, search);
            }
        }
        if search.is_stopped {
            self.end();
        }
    }

    #[inline(always)]
    pub fn end(&mut self) {
        self.untested = Candidates::NONE;
        self.walk.end();
    }

    #[inline(always)]
    fn step(&mut self, far: f32, observer: &mut impl Observer) -> ReferenceList {
        let grid = &self.accel.grid;
        let list = (self.walk).step_into(
            grid,
            V::grid_kind(grid),
            Self::LOOKS_AHEAD.then_some(self.ahead),
        );
        observer.cell(&self.walk.info);
        self.look_ahead(far);
        list
    }

    #[inline(always)]
    fn look_ahead(&mut self, far: f32) {
        if Self::LOOKS_AHEAD && self.walk.goes_on(far) {
            self.ahead = self.walk.look_ahead(&self.accel.grid);
        }
    }

    #[inline(always)]
    fn open(&mut self, list: ReferenceList) {
        let grid = &self.accel.grid;
        self.untested = self.walk.candidates(grid, V::has_slabs(grid), list);
    }
}
