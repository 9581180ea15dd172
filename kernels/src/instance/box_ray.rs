//! Testing a ray against the boxes of the upper level.

use super::{TopLevel, WideRay};
use crate::math::wide::{self, Wide, each};
use crate::math::{fma, largest_magnitude, max, min, reciprocal};
use crate::shapes::Bounds;

/// A ray in f32, widened so that it misses no box which the exact one meets.
pub(super) struct BoxRay {
    axes: [Axis; 3],
    near: f32,
    far: f32,
}

/// The distance per unit is `forwards` or `backwards`, and the other is zero. That chooses a box's near and far
/// walls by multiplying, which a GPU does twice as fast as comparing.
#[derive(Clone, Copy)]
struct Axis {
    forwards: f32,
    backwards: f32,
    near_bias: f32,
    far_bias: f32,
}

impl BoxRay {
    /// The boxes are measured from `center`.
    #[inline(always)]
    pub fn new(ray: &WideRay, center: Wide) -> Self {
        const SLACK: f32 = TopLevel::SLACK;
        const FLATTEST: f32 = 1.0 / (1_u64 << 40) as f32;
        let length = wide::magnitude(ray.direction);
        let direction = wide::narrow(wide::scaled(ray.direction, wide::inverse_of_power(length)));
        let origin = wide::narrow(wide::sub(ray.origin, center));
        let margin = SLACK * largest_magnitude(origin);
        let (near, far) = ((ray.near * length) as f32, (ray.far * length) as f32);
        let axis = |axis: usize| {
            let inverse =
                reciprocal(max(direction[axis].abs(), FLATTEST).copysign(direction[axis]));
            let (origin, margin) = (origin[axis], margin.copysign(inverse));
            Axis {
                forwards: max(inverse, 0.0),
                backwards: min(inverse, 0.0),
                near_bias: (origin + margin) * -inverse,
                far_bias: (origin - margin) * -inverse,
            }
        };
        Self {
            axes: [axis(0), axis(1), axis(2)],
            near: fma(-SLACK, near.abs(), near),
            far: fma(SLACK, far.abs(), far),
        }
    }

    /// Where it enters a box that is not empty, or infinity if it misses.
    #[inline(always)]
    pub fn entry(
        &self,
        Bounds {
            min: low,
            max: high,
        }: &Bounds,
    ) -> f32 {
        let [x, y, z] = each(|index| {
            let Axis {
                forwards,
                backwards,
                near_bias,
                far_bias,
            } = self.axes[index];
            (
                fma(low[index], forwards, fma(high[index], backwards, near_bias)),
                fma(high[index], forwards, fma(low[index], backwards, far_bias)),
            )
        });
        let (entry, exit) = (
            max(max(x.0, y.0), max(z.0, self.near)),
            min(min(x.1, y.1), min(z.1, self.far)),
        );
        if entry <= exit { entry } else { f32::INFINITY }
    }
}
