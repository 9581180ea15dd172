//! Finding what a ray hits: the walk and the intersection tests together.

mod crossings;
mod cursor;
mod search;
mod state;

pub use crossings::{CrossingSink, for_each_crossing};
pub use search::{AnyHit, Closest, HitAction, HitFilter};
pub use state::TraversalState;

use core::ops::Range;

use crate::grid::{Grid, GridKind};
use crate::observer::Observer;
use crate::ray::ShearedRay;
use crate::shapes::{Content, Hit, Outlier, Shapes};
use cursor::Cursor;
use search::Search;

/// What a kernel may assume about its scene. Assuming more saves registers and branches.
pub trait Variant {
    const CONTENT: Content;
    /// `None` reads the kind from the grid.
    const GRID: Option<GridKind>;

    #[inline(always)]
    fn grid_kind(grid: &Grid) -> GridKind {
        Self::GRID.unwrap_or(grid.kind)
    }

    #[inline(always)]
    fn has_slabs(grid: &Grid) -> bool {
        Self::GRID.map_or(grid.has_slabs, |kind| kind == GridKind::Nested)
    }
}

/// Triangles in a nested grid.
pub struct Mesh;
/// Spheres in a uniform grid.
pub struct Particles;
/// Any scene.
pub struct General;

impl Variant for Mesh {
    const CONTENT: Content = Content::Triangles;
    const GRID: Option<GridKind> = Some(GridKind::Nested);
}

impl Variant for Particles {
    const CONTENT: Content = Content::Spheres;
    const GRID: Option<GridKind> = Some(GridKind::Uniform);
}

impl Variant for General {
    const CONTENT: Content = Content::Anything;
    const GRID: Option<GridKind> = None;
}

/// The acceleration structure: shapes and the grid over them.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Accel<'a> {
    pub grid: Grid<'a>,
    pub shapes: Shapes<'a>,
}

impl Accel<'_> {
    /// Whether a kernel of variant `V` can trace it.
    pub fn suits<V: Variant>(&self) -> bool {
        let has_content = match V::CONTENT {
            Content::Triangles => self.shapes.first_sphere == self.shapes.primitive_count(),
            Content::Spheres => self.shapes.spheres.len() == self.shapes.primitive_count(),
            Content::Anything => true,
        };
        has_content && V::GRID.is_none_or(|kind| kind == self.grid.kind)
    }
}

/// One ray's way through the grid.
pub struct Traversal<'a, V> {
    cursor: Cursor<'a, V>,
    sheared: &'a ShearedRay,
}

impl<'a, V: Variant> Traversal<'a, V> {
    #[inline(always)]
    pub fn new(accel: &'a Accel<'a>, sheared: &'a ShearedRay) -> Self {
        Self {
            cursor: Cursor::new(accel, sheared),
            sheared,
        }
    }

    /// Returns the hit that `filter` stopped at, else the first that it kept, else none.
    ///
    /// The walk stays in its last cell, so a further search, with a filter that ignores the hits
    /// up to this one, resumes from there.
    #[inline(always)]
    pub fn search<J: HitFilter>(&mut self, filter: &mut J, observer: &mut impl Observer) -> Hit {
        let mut search = Search::new(&self.cursor.accel.shapes, self.sheared, filter);
        self.cursor.finish(self.sheared, &mut search, observer);
        self.cursor.walk.step_back();
        // Last, when the walk has shortened the line and their bounds reject most.
        search.test_outliers::<0>(V::CONTENT, self.sheared, observer);
        search.best
    }
}

/// The same as one search of a [`Traversal`], for a prototype. Its outliers come first, so that they hold no
/// registers during the walk, and a floor by itself needs no walk.
#[inline(always)]
pub fn search_once<V: Variant>(
    accel: &Accel,
    sheared: &ShearedRay,
    filter: &mut impl HitFilter,
    observer: &mut impl Observer,
) -> Hit {
    let shapes = accel.shapes;
    let mut search = Search::new(&shapes, sheared, filter);
    search.test_outliers::<2>(V::CONTENT, sheared, observer);
    if !(search.is_stopped | shapes.are_outliers()) {
        let accel = Accel {
            grid: accel.grid,
            shapes,
        };
        Cursor::<V>::new(&accel, sheared).finish(sheared, &mut search, observer);
    }
    search.best
}

/// Searches without the grid. This is what a [`Traversal`] must agree with.
pub fn test_every_primitive(
    shapes: &Shapes,
    sheared: &ShearedRay,
    filter: &mut impl HitFilter,
) -> Hit {
    test_primitives(shapes, 0..shapes.primitive_count(), sheared, filter)
}

/// The same for some of them.
#[inline(always)]
pub fn test_primitives(
    shapes: &Shapes,
    primitives: Range<u32>,
    sheared: &ShearedRay,
    filter: &mut impl HitFilter,
) -> Hit {
    let mut search = Search::new(shapes, sheared, filter);
    for primitive in primitives {
        match shapes.outlier_index(primitive) {
            _ if search.is_stopped => break,
            Some(index) => {
                Outlier::intersect(shapes, index, Content::Anything, sheared, &mut search)
            }
            None => shapes.intersect(Content::Anything, primitive, sheared, &mut search),
        }
    }
    search.best
}
