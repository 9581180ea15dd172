//! Finding what a ray hits: the walk and the intersection tests together.

use core::marker::PhantomData;

use crate::grid::{Grid, GridKind, Walk};
use crate::observer::Observer;
use crate::ray::Line;
use crate::shapes::{BoundsFilter, Content, Hit, HitSink, Shapes};

/// What a kernel may assume about its scene. Assuming more saves registers and branches.
pub trait Variant {
    const CONTENT: Content;
    /// `None` reads the kind from the grid.
    const GRID: Option<GridKind>;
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

/// Shapes and the grid over them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct World<'a> {
    pub grid: Grid<'a>,
    pub shapes: Shapes<'a>,
}

impl World<'_> {
    /// Whether a kernel of variant `V` can trace this world.
    pub fn suits<V: Variant>(&self) -> bool {
        let has_content = match V::CONTENT {
            Content::Triangles => self.shapes.first_sphere == self.shapes.primitive_count(),
            Content::Spheres => self.shapes.spheres.len() == self.shapes.primitive_count(),
            Content::Anything => true,
        };
        has_content && V::GRID.is_none_or(|kind| kind == self.grid.kind)
    }
}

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

/// One line's way through a world.
pub struct Traversal<'a, V> {
    world: &'a World<'a>,
    line: &'a Line,
    walk: Walk,
    meets_grid: bool,
    variant: PhantomData<V>,
}

impl<'a, V: Variant> Traversal<'a, V> {
    #[inline(always)]
    pub fn new(world: &'a World<'a>, line: &'a Line) -> Self {
        let (walk, meets_grid) = Walk::enter(&world.grid, V::GRID.unwrap_or(world.grid.kind), line);
        Self {
            world,
            line,
            walk,
            meets_grid,
            variant: PhantomData,
        }
    }

    /// Returns the hit that `judge` stopped at, else the first that it kept, else none.
    ///
    /// The walk stays in its last cell, so a further search, with a judge that ignores the hits
    /// up to this one, resumes from there.
    #[inline(always)]
    pub fn search<J: Judge>(&mut self, judge: &mut J, observer: &mut impl Observer) -> Hit {
        let World { grid, shapes } = self.world;
        let kind = V::GRID.unwrap_or(grid.kind);
        let mut search = Search::new(shapes, self.line, judge);
        let mut walking = self.meets_grid;
        while walking {
            let mut list = self.walk.visit(grid, kind);
            observer.cell(&self.walk.info);
            while !list.is_empty() && !search.is_stopped {
                let primitive = list.pop(&grid.references);
                observer.test(primitive);
                shapes.intersect(V::CONTENT, primitive, self.line, &mut search);
            }
            // A hit beyond this cell is kept, but a nearer one may yet lie in the next.
            walking = !search.is_stopped && self.walk.advance(kind, search.best.w);
        }
        search.test_outsiders(V::CONTENT, self.line, observer);
        search.best
    }
}

/// Searches without the grid. This is what a [`Traversal`] must agree with.
pub fn test_every_primitive(shapes: &Shapes, line: &Line, judge: &mut impl Judge) -> Hit {
    let mut search = Search::new(shapes, line, judge);
    for primitive in 0..shapes.primitive_count() {
        match shapes.outsider_index(primitive) {
            _ if search.is_stopped => break,
            Some(index) => {
                shapes
                    .outsiders
                    .get(index)
                    .intersect(shapes, Content::Anything, line, &mut search)
            }
            None => shapes.intersect(Content::Anything, primitive, line, &mut search),
        }
    }
    search.best
}

/// The best hit so far.
struct Search<'a, J> {
    shapes: &'a Shapes<'a>,
    judge: &'a mut J,
    near: f32,
    best: Hit,
    is_stopped: bool,
}

impl<'a, J: Judge> Search<'a, J> {
    #[inline(always)]
    fn new(shapes: &'a Shapes<'a>, line: &Line, judge: &'a mut J) -> Self {
        Self {
            shapes,
            judge,
            near: line.near,
            best: Hit::none(line.far),
            is_stopped: false,
        }
    }

    /// These come last, when the walk has shortened the line and their bounds reject most.
    #[inline(always)]
    fn test_outsiders(&mut self, content: Content, line: &Line, observer: &mut impl Observer) {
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
                outsider.intersect(shapes, content, line, self);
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
