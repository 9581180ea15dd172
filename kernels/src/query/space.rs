//! Moving a caller's rays into render space, and their distances back.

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
pub(super) struct LocalRay {
    pub origin: Vec3,
    pub direction: Vec3,
    /// The caller's `t` at this origin, and per unit of this ray's own parameter.
    start: f64,
    stride: f64,
    /// Whether those two are other than 0 and 1.
    pub is_rescaled: bool,
}

/// In render space, the scene lies well within this distance of the origin.
const FAR_AWAY: f32 = 16.0;
/// A direction of such a length needs no rescaling to stay clear of overflow and underflow.
const ORDINARY_LENGTHS: core::ops::RangeInclusive<f32> = 1e-12..=1e12;

impl RenderSpace {
    /// `center` is the scene's point that becomes the origin. `scale` must be a power of two, so
    /// that scaling is exact.
    pub fn new(center: [f64; 3], scale: f64) -> Self {
        let is_narrow = |value: f64| f64::from(value as f32) == value;
        let are_narrow = center.into_iter().all(is_narrow) && is_narrow(scale);
        Self {
            center,
            scale,
            narrow_center: center.map(|value| value as f32).into(),
            narrow_scale: if are_narrow { scale as f32 } else { 0.0 },
        }
    }

    /// The same as [`RenderSpace::ray`] without any f64, where that is possible.
    #[inline(always)]
    pub(super) fn narrow_ray(&self, origin: [f32; 3], direction: [f32; 3]) -> Option<LocalRay> {
        LocalRay::ordinary(
            (Vec3::from(origin) - self.narrow_center) * self.narrow_scale,
            Vec3::from(direction) * self.narrow_scale,
        )
    }

    #[inline(always)]
    pub(super) fn ray(&self, origin: [f64; 3], direction: [f64; 3]) -> LocalRay {
        let origin = each(|axis| (origin[axis] - self.center[axis]) * self.scale);
        let scaled = each(|axis| direction[axis] * self.scale);
        if let Some(ray) = LocalRay::ordinary(narrow(origin), narrow(scaled)) {
            return ray;
        }
        let length = power_of_two_below(longest(direction));
        let direction = each(|axis| direction[axis] / length);
        // Rounding a far origin or its direction would move the ray by much more than rounding
        // its point nearest the scene does.
        let advance = if longest(origin) > f64::from(FAR_AWAY) {
            -dot(origin, direction) / dot(direction, direction)
        } else {
            0.0
        };
        let stride = 1.0 / (length * self.scale);
        LocalRay {
            origin: narrow(each(|axis| origin[axis] + direction[axis] * advance)),
            direction: narrow(direction),
            start: advance * stride,
            stride,
            is_rescaled: true,
        }
    }

    /// A point of render space in the scene's coordinates.
    #[inline(always)]
    pub(super) fn to_scene(self, point: Vec3) -> [f64; 3] {
        let unit = 1.0 / self.scale;
        each(|axis| self.center[axis] + f64::from(point[axis]) * unit)
    }
}

impl LocalRay {
    #[inline(always)]
    fn ordinary(origin: Vec3, direction: Vec3) -> Option<Self> {
        // A NaN may pass these tests on one device only, but either way the ray is a miss.
        let is_ordinary = (largest_magnitude(origin) < FAR_AWAY)
            & ORDINARY_LENGTHS.contains(&largest_magnitude(direction));
        is_ordinary.then_some(Self {
            origin,
            direction,
            start: 0.0,
            stride: 1.0,
            is_rescaled: false,
        })
    }

    /// The caller's `t` at this ray's own parameter.
    #[inline(always)]
    pub fn caller_t(&self, own: f32) -> f64 {
        self.start + self.stride * f64::from(own)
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
            return ((limit - self.start) / self.stride) as f32;
        }
        let is_within = |step: u32| {
            let t = self.caller_t(from_rank(rank(f32::MIN) + step));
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

#[inline(always)]
pub(super) fn each<T>(component: impl Fn(usize) -> T) -> [T; 3] {
    [component(0), component(1), component(2)]
}

#[inline(always)]
pub(super) fn narrow([x, y, z]: [f64; 3]) -> Vec3 {
    Vec3::new(x as f32, y as f32, z as f32)
}

#[inline(always)]
pub(super) fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn longest([x, y, z]: [f64; 3]) -> f64 {
    x.abs().max(y.abs()).max(z.abs())
}

#[inline(always)]
fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}
