//! A search that is advanced one turn at a time, so that a warp can give its idle lanes new rays.

use super::cursor::Cursor;
use super::search::Search;
use super::{Accel, HitFilter, Variant};
use crate::ray::ShearedRay;
use crate::shapes::Hit;

/// The traversal of one ray. It ends with the same hit as [`super::Traversal::search`].
pub struct TraversalState<'a, V, J> {
    pub sheared: ShearedRay,
    cursor: Cursor<'a, V, true>,
    search: Search<'a, J>,
}

impl<'a, V: Variant, J: HitFilter> TraversalState<'a, V, J> {
    #[inline(always)]
    pub fn new(accel: &'a Accel<'a>, sheared: ShearedRay, filter: J) -> Self {
        let mut search = Search::new(&accel.shapes, &sheared, filter);
        // First, while the lanes that started together are still in step.
        search.test_outliers::<0>(V::CONTENT, &sheared, &mut ());
        let mut cursor = Cursor::new(accel, &sheared);
        if search.is_stopped {
            cursor.end();
        }
        Self {
            sheared,
            cursor,
            search,
        }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.cursor.is_done(self.search.best.w)
    }

    /// Two steps and one test keep more lanes busy than finishing each cell would.
    #[inline(always)]
    pub fn take_turn(&mut self) {
        self.cursor.advance(2, self.search.best.w, &mut ());
        if !self.cursor.untested.is_empty() {
            self.cursor.test(&self.sheared, &mut self.search, &mut ());
        }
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
}
