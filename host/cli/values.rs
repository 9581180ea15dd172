//! Parsing the values of flags.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nalgebra::{Point3, Vector3};

use crate::scene::limits::{MAX_COORDINATE, MAX_EXPOSURE, check_image_size};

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

pub fn number(text: &str) -> Result<f64, String> {
    let value = text
        .trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.abs() <= MAX_COORDINATE);
    value.ok_or_else(|| "expected a finite number".to_owned())
}

/// What a flag says that may stand alone or be `=true` or `=false`.
pub fn switch(flag: Option<Option<bool>>) -> Option<bool> {
    flag.map(|value| value.unwrap_or(true))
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

pub fn length(text: &str) -> Result<f64, String> {
    let value = non_negative(text)
        .ok()
        .filter(|&value| value <= MAX_COORDINATE);
    value.ok_or_else(|| "expected a finite number of 0 or more".to_owned())
}

pub fn exposure(text: &str) -> Result<f32, String> {
    let stops = text
        .parse()
        .ok()
        .filter(|stops: &f32| f64::from(stops.abs()) <= MAX_EXPOSURE);
    stops.ok_or_else(|| format!("expected stops within ±{MAX_EXPOSURE}"))
}

/// Seconds, or a number with `s`, `m` or `h`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds =
        |&(suffix, unit): &(&str, f64)| Some(positive(text.strip_suffix(suffix)?).ok()? * unit);
    let duration = units
        .iter()
        .find_map(seconds)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a time above 0, such as 2.5, 30s, 10m or 1h".to_owned())
}

/// One of a list of names.
pub fn named<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name)).map(move |given| {
        let found = choices.iter().find(|(name, _)| *name == given);
        found.expect("the parser accepts only these names").1
    })
}
