//! Converting linear colours from other primaries to those of sRGB and Rec. 709.

use nalgebra::{Matrix3, Vector3};

/// The CIE (x, y) of red, green, blue and white.
pub type Chromaticities = [[f32; 2]; 4];

const SRGB: Chromaticities = [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]];
/// What a file says whose channels are X, Y and Z.
pub const XYZ: Chromaticities = [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0 / 3.0; 2]];

/// From XYZ to the cone responses of the Bradford chromatic adaptation.
const BRADFORD: Matrix3<f64> = Matrix3::new(
    0.8951, 0.2664, -0.1614, -0.7502, 1.7135, 0.0367, 0.0389, -0.0685, 1.0296,
);

/// Converts the pixels, and keeps white white. Chromaticities that span no colours, such as the
/// zeros that some programs write, are taken as sRGB's.
pub fn convert(pixels: &mut [[f32; 3]], from: &Chromaticities) {
    let Some(matrix) = conversion(from).filter(|_| !is_near(from, &SRGB)) else {
        return;
    };
    for pixel in pixels {
        // A sun that has overflowed must not become NaN.
        let color = Vector3::from(pixel.map(|value| {
            if value == f32::INFINITY {
                65504.0
            } else {
                value
            }
        }));
        *pixel = (matrix * color.cast()).cast().into();
    }
}

fn is_near(a: &Chromaticities, b: &Chromaticities) -> bool {
    let mut pairs = a.as_flattened().iter().zip(b.as_flattened());
    pairs.all(|(a, b)| (a - b).abs() < 5e-4)
}

fn conversion(from: &Chromaticities) -> Option<Matrix3<f64>> {
    let (source, target) = (rgb_to_xyz(from)?, rgb_to_xyz(&SRGB)?);
    let [old_white, new_white] = [source, target].map(|matrix| BRADFORD * matrix.column_sum());
    let gains = Matrix3::from_diagonal(&new_white.component_div(&old_white));
    // XYZ values are absolute: the white that goes with them is no illuminant.
    let adaptation = if is_near(from, &XYZ) {
        Matrix3::identity()
    } else {
        BRADFORD.try_inverse()? * gains * BRADFORD
    };
    let matrix = target.try_inverse()? * adaptation * source;
    matrix.iter().all(|x| x.is_finite()).then_some(matrix)
}

fn rgb_to_xyz(chromaticities: &Chromaticities) -> Option<Matrix3<f64>> {
    let [red, green, blue, white] = chromaticities
        .map(|xy| xy.map(f64::from))
        .map(|[x, y]| Vector3::new(x, y, 1.0 - x - y));
    let primaries = Matrix3::from_columns(&[red, green, blue]);
    let weights = primaries.try_inverse()? * (white / white.y);
    Some(primaries * Matrix3::from_diagonal(&weights))
}
