//! A device's own `sin`, `cos`, `atan2` and `acos` against the `libm` crate's.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use gridray_kernels::entry::probe::{LookUpEnvironment, Lookup, MAP_SIZE};

use super::{Finding, scattered};
use crate::device::{Buffer, Device};

/// The most that a result may differ from the host's, in units in the last place.
const MOST_ULPS: u64 = 3;

pub fn check(device: &Arc<dyn Device>) -> Finding {
    let angles = angles();
    let map: Vec<_> = (0..MAP_SIZE[0] * MAP_SIZE[1])
        .map(|texel| texel as f32)
        .collect();
    let (on_device, map) = (
        Buffer::from_slice(device, &angles)?,
        Buffer::from_slice(device, &map)?,
    );
    let mut lookups = Buffer::empty(device);
    lookups.prepare(on_device.len())?;
    let kernel = LookUpEnvironment {
        angles: on_device.slice(),
        map: map.slice(),
        lookups: lookups.slice_mut(),
    };
    device.launch(&kernel, on_device.len())?;

    let (mut worst_f32, mut worst_f64) = (0, 0);
    for (&pair, [narrow, wide]) in angles.iter().zip(lookups.to_vec()?) {
        let rounded = pair.map(|angle| f64::from(angle as f32));
        worst_f32 = worst_f32.max(filter(rounded, &narrow, "f32", f32_ulps)?);
        worst_f64 = worst_f64.max(filter(pair, &wide, "f64", f64_ulps)?);
    }
    Ok(format!(
        "{} lookups with angles up to 1e22 are within {worst_f32} ulps in f32 and {worst_f64} in f64",
        angles.len()
    ))
}

/// Pairs of both signs from every decade, and the hard cases next to multiples of a right angle.
fn angles() -> Vec<[f64; 2]> {
    let angle = |index, dimension| {
        let sign = if scattered(index, dimension + 2) < 0.5 {
            -1.0
        } else {
            1.0
        };
        sign * 10_f64.powf(25.0 * scattered(index, dimension) - 3.0)
    };
    let quarters = (1..64).map(|count| [FRAC_PI_2 * f64::from(count), 1.0]);
    let all = (0..4096).map(|index| [angle(index, 0), angle(index, 1)]);
    all.chain(quarters)
        .chain([[1e22, -1e22], [0.0, 1.0], [1.0, PI]])
        .collect()
}

/// The largest error of a lookup, if none is too large.
fn filter(
    angles: [f64; 2],
    lookup: &Lookup,
    precision: &str,
    ulps: fn(f64, f64) -> u64,
) -> Result<u64, String> {
    let ([azimuth, polar], [x, y, z]) = (angles, lookup.direction);
    let results = [
        ("sin", &[azimuth][..], lookup.sines[0], libm::sin(azimuth)),
        ("sin", &[polar], lookup.sines[1], libm::sin(polar)),
        ("cos", &[azimuth], lookup.cosines[0], libm::cos(azimuth)),
        ("cos", &[polar], lookup.cosines[1], libm::cos(polar)),
        ("atan2", &[z, x], lookup.longitude, libm::atan2(z, x)),
        (
            "atan2",
            &angles,
            lookup.ratio_angle,
            libm::atan2(azimuth, polar),
        ),
        ("acos", &[y], lookup.colatitude, libm::acos(y)),
    ];
    let mut worst = 0;
    for (function, arguments, found, expected) in results {
        worst = worst.max(ulps(found, expected));
        if worst > MOST_ULPS {
            return Err(format!(
                "the {precision} {function} of {arguments:?} is {found:e}, not {expected:e}"
            ));
        }
    }
    // A texel holds its own number, and its centre is within half a texel of the angles.
    let [columns, rows] = MAP_SIZE.map(f64::from);
    let (row, column) = (
        (lookup.radiance / columns).floor(),
        lookup.radiance % columns,
    );
    let across = column + 0.5 - (lookup.longitude + PI) / (2.0 * PI) * columns;
    let down = row + 0.5 - lookup.colatitude / PI * rows;
    if across.abs() < 0.501 && down.abs() < 0.501 {
        Ok(worst)
    } else {
        Err(format!(
            "the {precision} lookup at {angles:?} read the wrong texel"
        ))
    }
}

fn f32_ulps(a: f64, b: f64) -> u64 {
    (a as f32).to_bits().abs_diff((b as f32).to_bits()).into()
}

fn f64_ulps(a: f64, b: f64) -> u64 {
    a.to_bits().abs_diff(b.to_bits())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sine_that_is_four_ulps_out_fails() {
        let (sine, cosine) = (-0.852_200_849_767_188_8, 0.523_214_785_395_139);
        let lookup = |sine| Lookup {
            sines: [sine, 0.0],
            cosines: [cosine, 1.0],
            direction: [0.0, 1.0, 0.0],
            longitude: 0.0,
            colatitude: 0.0,
            ratio_angle: FRAC_PI_2,
            radiance: 32.0,
        };
        assert!(filter([1e22, 0.0], &lookup(sine), "f64", f64_ulps).is_ok());
        let wrong = lookup(f64::from_bits(f64::to_bits(sine) + 4));
        let error = filter([1e22, 0.0], &wrong, "f64", f64_ulps).unwrap_err();
        assert!(error.starts_with("the f64 sin of [1e22]"), "{error}");
    }
}
