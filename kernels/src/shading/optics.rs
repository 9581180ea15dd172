//! Light at the boundary between two clear media.
//!
//! `ratio` is the index of refraction on the ray's side over that on the far side.

use crate::math::{Vec3, add_scaled, dot, fma, sqrt};

/// The cosine of the refracted ray's angle by Snell's law; `None` if it is totally reflected.
#[inline(always)]
fn refracted_cosine(cosine: f32, ratio: f32) -> Option<f32> {
    let squared = fma(-ratio * ratio, fma(-cosine, cosine, 1.0), 1.0);
    (squared > 0.0).then(|| sqrt(squared))
}

/// Bends a unit direction that meets a unit normal facing it; `None` if it is totally reflected.
#[inline(always)]
pub fn refract(direction: Vec3, normal: Vec3, ratio: f32) -> Option<Vec3> {
    let cosine = -dot(direction, normal);
    let refracted = refracted_cosine(cosine, ratio)?;
    Some(add_scaled(
        direction * ratio,
        normal,
        fma(ratio, cosine, -refracted),
    ))
}

/// The share of unpolarised light that is reflected, at an angle with the given cosine.
#[inline(always)]
pub fn fresnel(cosine: f32, ratio: f32) -> f32 {
    let Some(refracted) = refracted_cosine(cosine, ratio) else {
        return 1.0;
    };
    let across = fma(ratio, cosine, -refracted) / fma(ratio, cosine, refracted);
    let along = fma(-ratio, refracted, cosine) / fma(ratio, refracted, cosine);
    0.5 * fma(across, across, along * along)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn glass_follows_the_textbook() {
        assert!((fresnel(1.0, 1.0 / 1.5) - 0.04).abs() < 1e-6);
        // At Brewster's angle only one polarisation is reflected: ((n² - 1) / (n² + 1))² of it.
        let brewster = 1.5f32.atan().cos();
        assert!((fresnel(brewster, 1.0 / 1.5) - 0.5 * (1.25f32 / 3.25).powi(2)).abs() < 1e-6);

        let incoming = Vec3::new(0.75, -(1.0f32 - 0.75 * 0.75).sqrt(), 0.0);
        let bent = refract(incoming, Vec3::y(), 1.0 / 1.5).unwrap();
        assert!((bent - Vec3::new(0.5, -0.75f32.sqrt(), 0.0)).norm() < 1e-6);
        assert_eq!(refract(incoming, Vec3::y(), 1.5), None);
        assert_eq!(fresnel(-incoming.y, 1.5), 1.0);
    }
}
