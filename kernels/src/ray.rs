//! Rays, and the sheared form in which they are traced.

use bytemuck::{Pod, Zeroable};

use crate::math::{RECIPROCAL_RANGE, Vec3, abs_each, fma, max, opaque, reciprocal};

/// The points `origin + t * direction` with `near < t <= far`.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Ray {
    pub origin: Vec3,
    /// May be negative, so that `origin` can lie near the scene however far away the eye is.
    pub near: f32,
    /// Of any length.
    pub direction: Vec3,
    pub far: f32,
}

impl Ray {
    /// The ray from `origin` to infinity.
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self {
            origin,
            near: 0.0,
            direction,
            far: f32::INFINITY,
        }
    }
}

/// A ray as the line `(x, y) = slope * z + offset`, where z is the axis that it runs most along
/// and x and y follow cyclically (after Woop, Benthin and Wald, *Watertight Ray/Triangle
/// Intersection*, 2013).
///
/// Places on the line are given by `w`: the z coordinate, signed so that it grows along the ray.
/// The origin is no part of the form, so a hit is as exact from far away as from close by.
#[derive(Clone, Copy, Debug)]
pub struct ShearedRay {
    /// The scene axis that is z.
    pub major_axis: u32,
    pub slope: [f32; 2],
    pub offset: [f32; 2],
    /// ±1, with `w = sign * z`.
    pub sign: f32,
    /// The ray covers `near < w <= far`. That is nothing for a NaN, zero or infinite ray.
    pub near: f32,
    pub far: f32,
    /// The ray's own parameter is `(w - origin_w) * t_per_w`.
    pub origin_w: f32,
    pub t_per_w: f32,
}

impl ShearedRay {
    #[inline(always)]
    pub fn new(ray: &Ray) -> Self {
        Self::with_margin(ray, 0.0)
    }

    /// Like [`ShearedRay::new`], with limits that take in every `w` whose rounded `t` lies within the
    /// ray's own.
    #[inline(always)]
    pub fn covering(ray: &Ray) -> Self {
        Self::with_margin(ray, 8.0 * f32::EPSILON)
    }

    #[inline(always)]
    fn with_margin(ray: &Ray, margin: f32) -> Self {
        let size = abs_each(ray.direction);
        let major_axis = if (size.x >= size.y) & (size.x >= size.z) {
            0
        } else if size.y >= size.z {
            1
        } else {
            2
        };
        let origin = rotate_axes(ray.origin, major_axis);
        let direction = rotate_axes(ray.direction, major_axis);
        let inverse = reciprocal(direction.z);
        let shear = |origin_across: f32, direction_across: f32| {
            let slope = direction_across * inverse;
            // Over the distance from a far origin, the slope's rounding error would show.
            let slope_error = fma(-slope, direction.z, direction_across) * inverse;
            (
                slope,
                fma(-slope_error, origin.z, fma(-slope, origin.z, origin_across)),
            )
        };
        let (slope_x, offset_x) = shear(origin.x, direction.x);
        let (slope_y, offset_y) = shear(origin.y, direction.y);
        let sign = 1f32.copysign(direction.z);
        let origin_w = sign * origin.z;
        let widen = |limit: f32, share: f32| {
            if margin > 0.0 {
                fma(share, limit.abs(), limit)
            } else {
                limit
            }
        };
        let mut near = fma(widen(ray.near, -margin), direction.z.abs(), origin_w);
        let far = fma(widen(ray.far, margin), direction.z.abs(), origin_w);
        // The sum may have rounded up onto a hit, unless there was nothing to add.
        if ray.near != 0.0 {
            near = widen(near, -margin);
        }
        // A NaN or infinity anywhere in the origin or direction reaches an offset.
        let usable = (offset_x + offset_y).is_finite()
            & (near < far)
            & RECIPROCAL_RANGE.contains(&direction.z.abs());
        Self {
            major_axis,
            slope: [slope_x, slope_y],
            offset: [offset_x, offset_y],
            sign,
            near: if usable { near } else { f32::INFINITY },
            far: if usable { far } else { f32::NEG_INFINITY },
            origin_w,
            t_per_w: inverse.abs(),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.near >= self.far
    }

    /// The same line, though the GPU's optimiser cannot tell; see [`opaque`].
    #[inline(always)]
    pub fn disguised(&self) -> Self {
        let hide = |value: f32| f32::from_bits(opaque(value.to_bits()));
        let slope = [hide(self.slope[0]), hide(self.slope[1])];
        Self {
            major_axis: opaque(self.major_axis),
            slope,
            ..*self
        }
    }

    /// The ray's own parameter at `w`.
    #[inline(always)]
    pub fn t(&self, w: f32) -> f32 {
        (w - self.origin_w) * self.t_per_w
    }

    /// The point at `w`, in scene axes.
    #[inline(always)]
    pub fn point(&self, w: f32) -> Vec3 {
        self.to_scene_axes(self.at_z(w * self.sign))
    }

    /// The point with the given z, in the line's axes.
    #[inline(always)]
    pub fn at_z(&self, z: f32) -> Vec3 {
        Vec3::new(
            fma(self.slope[0], z, self.offset[0]),
            fma(self.slope[1], z, self.offset[1]),
            z,
        )
    }

    /// How the point moves with z, in the line's axes.
    #[inline(always)]
    pub fn per_z(&self) -> Vec3 {
        Vec3::new(self.slope[0], self.slope[1], 1.0)
    }

    /// How the point moves with `w`, in scene axes. A component of almost zero, -0 included, is
    /// replaced by a tiny one of the same sign, so that it has a finite reciprocal.
    #[inline(always)]
    pub fn per_w(&self) -> Vec3 {
        self.to_scene_axes(Vec3::new(
            self.nonzero_slope::<0>(),
            self.nonzero_slope::<1>(),
            self.sign,
        ))
    }

    /// The reciprocals of [`ShearedRay::per_w`].
    #[inline(always)]
    pub fn w_per_unit(&self) -> Vec3 {
        let (x, y) = (
            reciprocal(self.nonzero_slope::<0>()),
            reciprocal(self.nonzero_slope::<1>()),
        );
        self.to_scene_axes(Vec3::new(x, y, self.sign))
    }

    #[inline(always)]
    fn nonzero_slope<const AXIS: usize>(&self) -> f32 {
        const FLATTEST: f32 = 1.0 / (1u64 << 40) as f32;
        max(self.slope[AXIS].abs(), FLATTEST).copysign(self.slope[AXIS] * self.sign)
    }

    #[inline(always)]
    pub fn to_ray_axes(&self, v: Vec3) -> Vec3 {
        rotate_axes(v, self.major_axis)
    }

    #[inline(always)]
    pub fn to_scene_axes(&self, v: Vec3) -> Vec3 {
        let pick = |if_x: f32, if_y: f32, if_z: f32| by_axis(self.major_axis, if_x, if_y, if_z);
        Vec3::new(
            pick(v.z, v.y, v.x),
            pick(v.x, v.z, v.y),
            pick(v.y, v.x, v.z),
        )
    }

    /// The scene axes that are the line's x, y and z.
    #[inline(always)]
    pub fn axes(&self) -> [u32; 3] {
        let z = self.major_axis;
        [by_axis(z, 1, 2, 0), by_axis(z, 2, 0, 1), z]
    }
}

/// Cycles the components so that `last` comes last.
#[inline(always)]
fn rotate_axes(v: Vec3, last: u32) -> Vec3 {
    Vec3::new(
        by_axis(last, v.y, v.z, v.x),
        by_axis(last, v.z, v.x, v.y),
        by_axis(last, v.x, v.y, v.z),
    )
}

/// Selects without indexing, which would put the vector in local memory on the GPU.
#[inline(always)]
fn by_axis<T>(axis: u32, if_x: T, if_y: T, if_z: T) -> T {
    use core::hint::select_unpredictable;
    select_unpredictable(axis == 0, if_x, select_unpredictable(axis == 1, if_y, if_z))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_passes_through_the_points_of_its_ray() {
        let origin = Vec3::new(1.0, -2.0, 3.0);
        for direction in [[-4.0, 1.0, 2.0], [1.0, 4.0, -2.0], [-0.0, 0.0, -4.0]] {
            let direction = Vec3::from(direction);
            let sheared = ShearedRay::new(&Ray {
                origin,
                near: 0.5,
                direction,
                far: 2.0,
            });
            assert_eq!(sheared.point(sheared.near), origin + direction * 0.5);
            assert_eq!(sheared.point(sheared.far), origin + direction * 2.0);
            assert_eq!(
                (sheared.t(sheared.near), sheared.t(sheared.far)),
                (0.5, 2.0)
            );
        }
    }

    #[test]
    fn unusable_rays_cover_nothing() {
        let good = Ray::new(Vec3::new(0.0, 1.0, 0.0), Vec3::new(0.0, 0.0, 1.0));
        assert!(!ShearedRay::new(&good).is_empty());
        assert!(
            ShearedRay::new(&Ray {
                direction: Vec3::zeros(),
                ..good
            })
            .is_empty()
        );
        assert!(
            ShearedRay::new(&Ray {
                far: f32::NAN,
                ..good
            })
            .is_empty()
        );
        assert!(
            ShearedRay::new(&Ray {
                near: f32::NAN,
                ..good
            })
            .is_empty()
        );
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            for axis in 0..3 {
                let (mut bad_origin, mut bad_direction) = (good, good);
                bad_origin.origin[axis] = bad;
                bad_direction.direction[axis] = bad;
                assert!(ShearedRay::new(&bad_origin).is_empty());
                assert!(ShearedRay::new(&bad_direction).is_empty());
            }
        }
    }
}
