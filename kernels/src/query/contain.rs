//! Whether each of a caller's points lies inside a solid.

use super::primitive_tree::{rounding, squared_distance};
use super::{Field, Points};
use crate::entry::Step;
use crate::math::{Vec3, wide};
use crate::ray::{Ray, ShearedRay};
use crate::shapes::{Hit, Shapes};
use crate::slice::SliceMut;
use crate::trace::{CrossingSink, for_each_crossing};

/// Finds whether the winding number at each point is other than zero.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Contain<'a> {
    pub points: Points<'a>,
    /// They get 1 or 0, unless there are none.
    pub flags: SliceMut<'a, u8>,
    /// Distances as f32, which are negated inside.
    pub distances: Field<'a>,
}

/// Adds up the ways out of solids, less the ways in, beyond a place on a line.
struct Winding {
    from: f32,
    /// The shapes from this one on have open ends, and so no inside.
    first_open: u32,
    number: i32,
}

impl CrossingSink for Winding {
    #[inline(always)]
    fn cross(&mut self, hit: Hit, is_entering: bool) {
        if (hit.w > self.from) & (hit.primitive() < self.first_open) {
            self.number += if is_entering { -1 } else { 1 };
        }
    }
}

impl Step for Contain<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (top, (index, point, _, slots), mut number) =
            (&self.points.top, self.points.get(thread), 0);
        let rounded = wide::narrow(wide::sub(point, top.center));
        if let Some(mut slots) = slots {
            // A closed surface winds around no point outside its box.
            while let Some(slot) = slots.next(top, |bounds| {
                squared_distance(rounded, rounding(rounded), bounds, 0.0)
            }) {
                let instance = top.instances.get(slot);
                let accel = top.prototype(&instance).scene.accel;
                // Along x the line runs beside a floor, whether y or z is up.
                let sheared = ShearedRay::new(&Ray::new(
                    wide::narrow(instance.local_point(point)),
                    Vec3::x(),
                ));
                let mut winding = Winding {
                    from: sheared.near,
                    first_open: accel.shapes.first_cone,
                    number,
                };
                for_each_crossing(&accel, &sheared, &mut winding);
                number = winding.number;
            }
        }
        if !self.flags.is_empty() {
            self.flags.set(index, (number != 0).into());
        }
        if number != 0 {
            self.distances.negate(index);
        }
    }
}

/// Adds a hash for each edge of each triangle, and takes it away for the same edge backwards. The sum is
/// zero if the surface has no boundary.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SumEdges<'a> {
    pub shapes: Shapes<'a>,
    pub sum: SliceMut<'a, u64>,
}

impl Step for SumEdges<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let mix = |seed: u64, word: u64| {
            let mixed = (seed ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed ^ mixed >> 29)
                .wrapping_mul(0xbf58_476d_1ce4_e5b9)
                .rotate_left(32)
        };
        let bits = |value: f32| u64::from((value + 0.0).to_bits());
        let corner = |point: Vec3| mix(mix(1, bits(point.x) << 32 | bits(point.y)), bits(point.z));
        let edge = |from: u64, to: u64| mix(mix(2, from), to).wrapping_sub(mix(mix(2, to), from));
        let around = |[a, b, c]: [Vec3; 3]| {
            let (a, b, c) = (corner(a), corner(b), corner(c));
            edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a))
        };
        let pair = self.shapes.pair(index);
        let second = if pair.has_second() {
            around(pair.triangle(true))
        } else {
            0
        };
        self.sum
            .fetch_add(0, around(pair.triangle(false)).wrapping_sub(second));
    }
}
