//! Turning longitudes and latitudes into metres.

use nalgebra::Point3;

/// The WGS 84 ellipsoid's radius at the equator, in metres, and its squared eccentricity.
const RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;

/// Replaces the degrees on the two axes by metres east and north of the points' middle, at the
/// scale that holds there. Gives that middle, or `None` if the numbers cannot be degrees.
pub fn to_local_metres(points: &mut [Point3<f64>], [east, north]: [usize; 2]) -> Option<[f64; 2]> {
    let placed = || (points.iter()).filter(|point| point.iter().all(|x| x.is_finite()));
    if placed().any(|point| point[east].abs() > 360.0 || point[north].abs() > 90.0) {
        return None;
    }
    // Measuring from one of the points keeps those on both sides of the date line together.
    let reference = placed().next()?[east];
    let longitude =
        |point: &Point3<f64>| point[east] - 360.0 * ((point[east] - reference) / 360.0).round();
    let middle = |of: &dyn Fn(&Point3<f64>) -> f64| {
        let values = || placed().map(of);
        (values().fold(f64::MAX, f64::min) + values().fold(f64::MIN, f64::max)) / 2.0
    };
    let origin = [middle(&longitude), middle(&|point| point[north])];

    let (sin, cos) = libm::sincos(origin[1].to_radians());
    let w = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
    let parallel = RADIUS / w.sqrt() * cos;
    let meridian = RADIUS * (1.0 - ECCENTRICITY_SQUARED) / (w * w.sqrt());
    for point in points {
        point[east] = (longitude(point) - origin[0]).to_radians() * parallel;
        point[north] = (point[north] - origin[1]).to_radians() * meridian;
    }
    Some(origin)
}
