//! A shadow walk that is stopped, stored in memory, and resumed by a later launch.

use bytemuck::{Pod, Zeroable};

use crate::entry::Step;
use crate::grid::{TraverseInfo, Walk};
use crate::math::hash;
use crate::ray::{Ray, ShearedRay};
use crate::shapes::{Content, Hit, HitSink};
use crate::slice::{Slice, SliceMut};
use crate::trace::Accel;

/// How far a ray has come. All zeros is a ray that has not started.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct PausedWalk {
    pub info: TraverseInfo,
    pub cells: u32,
    /// A digest of the cells so far, in order.
    pub route: u32,
    /// 1 or 0, as is `has_ended`.
    pub is_blocked: u32,
    pub has_ended: u32,
}

/// Takes each ray through at most `most_cells` more cells. It leaves out the grid's outliers.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct ResumeWalks<'a> {
    pub accel: Accel<'a>,
    pub rays: Slice<'a, Ray>,
    pub walks: SliceMut<'a, PausedWalk>,
    pub most_cells: u32,
}

impl Step for ResumeWalks<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let Accel { grid, shapes, .. } = &self.accel;
        let mut paused = self.walks.get(index);
        if paused.has_ended != 0 {
            return;
        }
        let sheared = ShearedRay::new(&self.rays.get(index));
        let mut walk = Walk::enter(grid, grid.kind, &sheared);
        if paused.cells > 0 {
            walk.resume(paused.info);
        }
        let mut walking = walk.goes_on(sheared.far);
        let mut shadow = Shadow {
            sheared: &sheared,
            is_blocked: false,
        };
        let last = paused.cells.saturating_add(self.most_cells);
        while walking && paused.cells < last {
            let mut list = walk.step(grid, grid.kind);
            let [x, y, z] = walk.info.voxel;
            paused.route = hash(hash(hash(paused.route ^ x) ^ y) ^ z);
            paused.cells += 1;
            while !list.is_empty() {
                let primitive = list.pop(&grid.references);
                shapes.intersect(Content::Anything, primitive, &sheared, &mut shadow);
            }
            walking = !shadow.is_blocked && walk.goes_on(sheared.far);
        }
        paused.info = walk.info;
        paused.is_blocked = shadow.is_blocked.into();
        paused.has_ended = (!walking).into();
        self.walks.set(index, paused);
    }
}

struct Shadow<'a> {
    sheared: &'a ShearedRay,
    is_blocked: bool,
}

impl HitSink for Shadow<'_> {
    #[inline(always)]
    fn offer(&mut self, hit: Hit, _is_entering: bool) {
        self.is_blocked |= hit.w > self.sheared.near && hit.w <= self.sheared.far;
    }
}
