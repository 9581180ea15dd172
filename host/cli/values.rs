//! Parsing the values of flags.

use nalgebra::{Point3, Vector3};

use crate::limits::{MAX_COORDINATE, check_image_size};

pub fn size(text: &str) -> Result<[u32; 2], String> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(w, h)| Some([w.parse().ok()?, h.parse().ok()?]));
    let size = sides.ok_or("expected WIDTHxHEIGHT, such as 1920x1080")?;
    check_image_size(size).map(|()| size)
}

pub fn point(text: &str) -> Result<Point3<f64>, String> {
    vector(text).map(Point3::from)
}

pub fn vector(text: &str) -> Result<Vector3<f64>, String> {
    let number = |part: &str| {
        part.trim()
            .parse()
            .ok()
            .filter(|value: &f64| value.abs() <= MAX_COORDINATE)
    };
    match text
        .split(',')
        .map(number)
        .collect::<Option<Vec<f64>>>()
        .as_deref()
    {
        Some(&[x, y, z]) => Ok(Vector3::new(x, y, z)),
        _ => Err("expected three finite numbers X,Y,Z, such as -1,2.5,0".to_owned()),
    }
}

pub fn axis_or_vector(text: &str) -> Result<Vector3<f64>, String> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let name = text.strip_prefix(['-', '+']).unwrap_or(text);
    match ["x", "y", "z"]
        .iter()
        .position(|axis| name.eq_ignore_ascii_case(axis))
    {
        Some(axis) => Ok(Vector3::ith(axis, sign)),
        None => vector(text).map_err(|expected| expected + ", or an axis such as z"),
    }
}

pub fn fov(text: &str) -> Result<f64, String> {
    let degrees = text
        .parse()
        .ok()
        .filter(|&degrees: &f64| degrees > 0.0 && degrees < 180.0);
    degrees.ok_or_else(|| "expected degrees above 0 and below 180".to_owned())
}

pub fn non_negative(text: &str) -> Result<f64, String> {
    let value = text.parse().ok().filter(|&value: &f64| value >= 0.0);
    value.ok_or_else(|| "expected a number of 0 or more".to_owned())
}

pub fn positive(text: &str) -> Result<f64, String> {
    let value = text
        .parse()
        .ok()
        .filter(|&value: &f64| value > 0.0 && value <= MAX_COORDINATE);
    value.ok_or_else(|| "expected a finite number above 0".to_owned())
}

pub fn megabytes(text: &str) -> Result<u64, String> {
    non_negative(text).map(|megabytes| (megabytes * 1e6) as u64)
}
