//! Summing the directions that each point sees, for sun hours, sky view and ambient occlusion.

use super::array::{Position, StridedArray};
use super::{Field, RaySource};
use crate::entry::Tracing;
use crate::instance::TopLevel;
use crate::math::wide;
use crate::observer::Observer;
use crate::trace::{AnyHit, Variant};

#[repr(C)]
#[derive(DeviceLayout)]
pub struct Exposure<'a> {
    pub top: TopLevel<'a>,
    /// Its origins are the points, and its directions their normals.
    pub points: RaySource<'a>,
    /// Both have one axis of `count` items.
    pub directions: StridedArray<'a>,
    pub weights: StridedArray<'a>,
    pub count: u32,
    pub uses_cosine: bool,
    pub sums: Field<'a>,
}

impl Tracing for Exposure<'_> {
    fn suits<V: Variant>(&self) -> bool {
        self.top.suits::<V>()
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, index: u32, observer: &mut impl Observer) {
        let mut search = self.points.search(&self.top, index);
        let (point, given) = (search.ray.origin, search.ray.direction);
        if !(wide::is_finite(point) & wide::is_finite(given) & (search.world < self.top.worlds)) {
            return self.sums.float(index, 0, f32::NAN);
        }
        // The point was rounded before it came here, and may lie that far below its surface.
        let normal = wide::normalized(given);
        let rounding = if self.points.origins.is_f32() {
            f32::EPSILON.into()
        } else {
            f64::EPSILON
        };
        let magnitude = wide::dot(
            wide::each(|axis| normal[axis].abs()),
            wide::each(|axis| point[axis].abs()),
        );
        search.ray.origin = wide::add_scaled(point, normal, 2.0 * rounding * magnitude);
        search.leaves = Some(normal);

        let mut sum = 0.0;
        for position in (0..self.count).map(Position::along_one_axis) {
            let direction = wide::normalized(self.directions.vector(&position));
            let cosine = if normal == [0.0; 3] {
                wide::dot(direction, direction)
            } else {
                wide::dot(normal, direction)
            };
            let weight =
                self.weights.number(&position) * if self.uses_cosine { cosine } else { 1.0 };
            search.ray.direction = direction;
            if (cosine > 0.0) & (weight != 0.0) && !search.find::<V, AnyHit>(observer).hit.is_some()
            {
                sum += weight;
            }
        }
        self.sums.float(index, 0, sum as f32);
    }
}
