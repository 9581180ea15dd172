//! Angles and rotations.
//!
//! Only arithmetic that IEEE 754 fixes and the portable `libm` are used, so that a scene is the
//! same to the bit on every platform.

use nalgebra::{Matrix3, Vector3, Vector4};

/// Sine and cosine, exact at multiples of 90°.
pub fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    let degrees = degrees % 360.0;
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = libm::sincos((degrees - 90.0 * quarters).to_radians());
    match quarters as i32 & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}

/// A unit vector at right angles to a non-zero `axis`.
pub fn perpendicular(axis: &Vector3<f64>) -> Vector3<f64> {
    axis.cross(&Vector3::ith(axis.iamin(), 1.0)).normalize()
}

/// The counter-clockwise turn about a unit `axis`.
pub fn rotation(axis: &Vector3<f64>, degrees: f64) -> Matrix3<f64> {
    let (sin, cos) = sin_cos_degrees(degrees);
    let along = axis * axis.transpose();
    along + (Matrix3::identity() - along) * cos + axis.cross_matrix() * sin
}

/// The rotation that the quaternion (x, y, z, w) stands for, whatever its length; `None` for zero.
pub fn quaternion_rotation(quaternion: [f64; 4]) -> Option<Matrix3<f64>> {
    let unit = Vector4::from(quaternion).try_normalize(0.0)?;
    let cross = unit.xyz().cross_matrix();
    Some(Matrix3::identity() + (cross * unit.w + cross * cross) * 2.0)
}
