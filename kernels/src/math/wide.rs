//! Vectors and affine maps in f64, in which a caller's coordinates are moved before they are rounded.

use bytemuck::{Pod, Zeroable};
use cuda_std::GpuFloat;

use super::Vec3;

pub type Wide = [f64; 3];
/// Three rows.
pub type Matrix = [Wide; 3];

#[inline(always)]
pub fn each<T>(component: impl Fn(usize) -> T) -> [T; 3] {
    [component(0), component(1), component(2)]
}

#[inline(always)]
pub fn narrow([x, y, z]: Wide) -> Vec3 {
    Vec3::new(x as f32, y as f32, z as f32)
}

#[inline(always)]
pub fn widen(vector: Vec3) -> Wide {
    [vector.x.into(), vector.y.into(), vector.z.into()]
}

#[inline(always)]
pub fn sub(a: Wide, b: Wide) -> Wide {
    each(|axis| a[axis] - b[axis])
}

#[inline(always)]
pub fn scaled(vector: Wide, scale: f64) -> Wide {
    each(|axis| vector[axis] * scale)
}

#[inline(always)]
pub fn add_scaled(base: Wide, direction: Wide, scale: f64) -> Wide {
    each(|axis| base[axis] + direction[axis] * scale)
}

#[inline(always)]
pub fn dot(a: Wide, b: Wide) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub fn cross(a: Wide, b: Wide) -> Wide {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

#[inline(always)]
pub fn length(vector: Wide) -> f64 {
    GpuFloat::sqrt(dot(vector, vector))
}

/// The unit vector along `vector`, or zero if it has no length.
#[inline(always)]
pub fn normalized(vector: Wide) -> Wide {
    let length = length(vector);
    each(|axis| {
        if length > 0.0 {
            vector[axis] / length
        } else {
            0.0
        }
    })
}

#[inline(always)]
pub fn longest([x, y, z]: Wide) -> f64 {
    x.abs().max(y.abs()).max(z.abs())
}

#[inline(always)]
pub fn is_finite([x, y, z]: Wide) -> bool {
    x.is_finite() & y.is_finite() & z.is_finite()
}

/// The greatest power of two up to a positive number.
#[inline(always)]
pub fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}

/// The same for the longest component of a vector. It is infinite if any is not finite.
#[inline(always)]
pub fn magnitude(vector: Wide) -> f64 {
    let [x, y, z] = each(|axis| (power_of_two_below(vector[axis]).to_bits() >> 32) as u32);
    f64::from_bits(u64::from(x.max(y).max(z)) << 32)
}

/// 1 over a power of two, without a division.
#[inline(always)]
pub fn inverse_of_power(power: f64) -> f64 {
    f64::from_bits((2 * 1_f64.to_bits()).wrapping_sub(power.to_bits()))
}

#[inline(always)]
pub fn times(matrix: &Matrix, [x, y, z]: Wide) -> Wide {
    let fma = <f64 as GpuFloat>::mul_add;
    each(|row| {
        fma(
            matrix[row][0],
            x,
            fma(matrix[row][1], y, matrix[row][2] * z),
        )
    })
}

#[inline(always)]
pub fn transposed(matrix: &Matrix) -> Matrix {
    each(|row| each(|column| matrix[column][row]))
}

#[inline(always)]
pub fn product(outer: &Matrix, inner: &Matrix) -> Matrix {
    let columns = transposed(inner);
    each(|row| times(&columns, outer[row]))
}

#[inline(always)]
pub fn determinant([x, y, z]: &Matrix) -> f64 {
    dot(*x, cross(*y, *z))
}

/// It is not finite for a singular matrix.
#[inline(always)]
pub fn inverse(matrix: &Matrix) -> Matrix {
    let ([x, y, z], scale) = (*matrix, 1.0 / determinant(matrix));
    transposed(&[
        scaled(cross(y, z), scale),
        scaled(cross(z, x), scale),
        scaled(cross(x, y), scale),
    ])
}

/// The scale of a matrix that only turns, mirrors and scales evenly, as far as f32 can tell.
#[inline(always)]
pub fn uniform_scale([x, y, z]: &Matrix) -> Option<f64> {
    let (squares, skews) = (
        [dot(*x, *x), dot(*y, *y), dot(*z, *z)],
        [dot(*x, *y), dot(*y, *z), dot(*z, *x)],
    );
    let mean = (squares[0] + squares[1] + squares[2]) / 3.0;
    let error = longest(sub(squares, [mean; 3])).max(longest(skews));
    (error <= 1e-6 * mean).then(|| GpuFloat::sqrt(mean))
}

/// A linear map of column vectors, and then a translation.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Affine {
    pub linear: Matrix,
    pub translation: Wide,
}

impl Affine {
    pub const IDENTITY: Self = Self {
        linear: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        translation: [0.0; 3],
    };

    /// The quaternion may have any length but zero.
    #[inline(always)]
    pub fn rigid(translation: Wide, [w, x, y, z]: [f64; 4]) -> Self {
        let two = 2.0 / (w * w + x * x + y * y + z * z);
        let linear = [
            [
                1.0 - two * (y * y + z * z),
                two * (x * y - w * z),
                two * (x * z + w * y),
            ],
            [
                two * (x * y + w * z),
                1.0 - two * (x * x + z * z),
                two * (y * z - w * x),
            ],
            [
                two * (x * z - w * y),
                two * (y * z + w * x),
                1.0 - two * (x * x + y * y),
            ],
        ];
        Self {
            linear,
            translation,
        }
    }

    #[inline(always)]
    pub fn point(&self, point: Wide) -> Wide {
        let turned = times(&self.linear, point);
        each(|axis| turned[axis] + self.translation[axis])
    }
}
