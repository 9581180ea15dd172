//! Moving a caller's rays into render space, and their distances back.

use cuda_std::GpuFloat;

use crate::math::wide::{
    self, Wide, dot, each, inverse_of_power, longest, narrow, power_of_two_below,
};
use crate::math::{Vec3, largest_magnitude, partition_point};

/// Render space is the scene moved next to the origin and scaled to about unit size. Rounding to
/// f32 there loses as little as it can, and no product overflows or underflows.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct RenderSpace {
    center: [f64; 3],
    scale: f64,
    narrow_center: Vec3,
    /// Zero unless f32 holds the centre and the scale exactly.
    narrow_scale: f32,
}

/// The origin and direction of a caller's ray in render space.
#[derive(Clone, Copy)]
pub struct LocalRay {
    pub origin: Vec3,
    pub direction: Vec3,
    pub parameter: Parameter,
    /// Whether that is other than [`Parameter::SAME`].
    pub is_rescaled: bool,
}

/// The caller's `t` at a local ray's origin, and per unit of that ray's own parameter.
#[derive(Clone, Copy)]
pub struct Parameter {
    start: f64,
    stride: f64,
}

impl Parameter {
    pub const SAME: Self = Self {
        start: 0.0,
        stride: 1.0,
    };

    /// The caller's `t` at the ray's own parameter.
    #[inline(always)]
    pub fn caller_t(&self, own: f32) -> f64 {
        self.start + self.stride * f64::from(own)
    }

    /// The ray's own parameter at the caller's `t`, rounded to the nearest.
    #[inline(always)]
    pub fn own_t(&self, t: f64) -> f32 {
        ((t - self.start) * inverse_of_power(self.stride)) as f32
    }
}

/// In render space, the scene lies well within this distance of the origin.
const FAR_AWAY: f32 = 16.0;
/// A direction of such a length needs no rescaling to stay clear of overflow and underflow.
const ORDINARY_LENGTHS: core::ops::RangeInclusive<f32> = 1e-12..=1e12;

impl RenderSpace {
    /// `center` is the scene's point that becomes the origin. `scale` must be a power of two, so
    /// that scaling is exact.
    #[inline(always)]
    pub fn new(center: Wide, scale: f64) -> Self {
        let is_narrow = |value: f64| f64::from(value as f32) == value;
        let are_narrow =
            is_narrow(center[0]) & is_narrow(center[1]) & is_narrow(center[2]) & is_narrow(scale);
        Self {
            center,
            scale,
            narrow_center: narrow(center),
            narrow_scale: if are_narrow { scale as f32 } else { 0.0 },
        }
    }

    /// The space for shapes between two corners.
    #[inline(always)]
    pub fn around(min: Wide, max: Wide) -> Self {
        let size = longest(wide::sub(max, min));
        let unit = if size.is_normal() {
            power_of_two_below(size)
        } else {
            1.0
        };
        // A scene that is near its own origin keeps it, since its finest detail tends to be there.
        let center = each(|axis| match (min[axis] + max[axis]) * 0.5 {
            middle if middle.abs() <= size => 0.0,
            middle => GpuFloat::round(middle / unit) * unit,
        });
        Self::new(center, 1.0 / unit)
    }

    #[inline(always)]
    pub fn center(&self) -> Wide {
        self.center
    }

    #[inline(always)]
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// A point of the scene in this space, before rounding.
    #[inline(always)]
    pub fn exact(&self, point: Wide) -> Wide {
        each(|axis| (point[axis] - self.center[axis]) * self.scale)
    }

    /// The same as [`RenderSpace::ray`] without any f64, where that is possible.
    #[inline(always)]
    pub(super) fn narrow_ray(&self, origin: Vec3, direction: Vec3) -> Option<LocalRay> {
        LocalRay::ordinary(
            (origin - self.narrow_center) * self.narrow_scale,
            direction * self.narrow_scale,
        )
    }

    #[inline(always)]
    pub(super) fn ray(&self, origin: Wide, direction: Wide) -> LocalRay {
        LocalRay::new(self.exact(origin), wide::scaled(direction, self.scale))
    }

    /// A point of this space in the scene's coordinates.
    #[inline(always)]
    pub fn to_scene(self, point: Wide) -> Wide {
        wide::add_scaled(self.center, point, inverse_of_power(self.scale))
    }
}

/// The greatest exact `t` that is reported as at most `limit`. A `t` is rounded to f32 unless `reports_f64`.
#[inline(always)]
pub(super) fn exact_limit(limit: f64, reports_f64: bool) -> f64 {
    if reports_f64 | limit.is_nan() | (limit.abs() >= f32::MAX.into()) {
        return limit;
    } else if limit == 0.0 {
        return f64::from(f32::from_bits(1)) / 2.0;
    }
    let below = rank(limit as f32 + 0.0) - u32::from(f64::from(limit as f32) > limit);
    let middle = (f64::from(from_rank(below)) + f64::from(from_rank(below + 1))) / 2.0;
    if f64::from(middle as f32) <= limit {
        middle
    } else {
        middle.next_down()
    }
}

impl LocalRay {
    /// Both are in render space already.
    #[inline(always)]
    pub fn new(origin: Wide, direction: Wide) -> Self {
        if let Some(ray) = Self::ordinary(narrow(origin), narrow(direction)) {
            return ray;
        }
        let stride = inverse_of_power(wide::magnitude(direction));
        let direction = wide::scaled(direction, stride);
        // Rounding a far origin or its direction would move the ray by much more than rounding
        // its point nearest the scene does.
        let advance = if longest(origin) > f64::from(FAR_AWAY) {
            -dot(origin, direction) / dot(direction, direction)
        } else {
            0.0
        };
        Self {
            origin: narrow(wide::add_scaled(origin, direction, advance)),
            direction: narrow(direction),
            parameter: Parameter {
                start: advance * stride,
                stride,
            },
            is_rescaled: true,
        }
    }

    #[inline(always)]
    fn ordinary(origin: Vec3, direction: Vec3) -> Option<Self> {
        // A NaN may pass these tests on one device only, but either way the ray is a miss.
        let is_ordinary = (largest_magnitude(origin) < FAR_AWAY)
            & ORDINARY_LENGTHS.contains(&largest_magnitude(direction));
        is_ordinary.then_some(Self {
            origin,
            direction,
            parameter: Parameter::SAME,
            is_rescaled: false,
        })
    }

    /// The greatest parameter of this ray whose `t` is reported as at most `limit`. That `t` is
    /// rounded to f32 unless `reports_f64`.
    #[inline(always)]
    pub fn last_up_to(&self, limit: f64, reports_f64: bool) -> f32 {
        if !self.is_rescaled {
            let nearest = limit as f32;
            let is_above = f64::from(nearest) > limit;
            return from_rank(rank(nearest) - u32::from(is_above));
        }
        if limit == 0.0 || !limit.is_finite() {
            return self.parameter.own_t(limit);
        }
        let is_within = |step: u32| {
            let t = self.parameter.caller_t(from_rank(rank(f32::MIN) + step));
            limit >= if reports_f64 { t } else { (t as f32).into() }
        };
        let finite_floats = rank(f32::INFINITY) - rank(f32::MIN);
        from_rank(rank(f32::NEG_INFINITY) + partition_point(finite_floats, is_within))
    }
}

/// A float's place among all floats, in rising order.
#[inline(always)]
fn rank(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}

#[inline(always)]
fn from_rank(rank: u32) -> f32 {
    f32::from_bits(rank ^ ((!rank.cast_signed() >> 31).cast_unsigned() | 1 << 31))
}
