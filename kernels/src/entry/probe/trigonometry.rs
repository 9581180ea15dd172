//! An environment lookup through libdevice, whose `sin` and `cos` need tables for large angles.
//!
//! The renderer uses none of these functions, because their last bits differ from the CPU's.

use bytemuck::{Pod, Zeroable};
use cuda_std::GpuFloat;

use crate::entry::Step;
use crate::slice::{Slice, SliceMut};

/// The columns and rows of the probe's map.
pub const MAP_SIZE: [u32; 2] = [64, 32];

/// Each stage of a lookup, so that the host can judge each function on the input that it had.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct Lookup {
    /// Of the azimuth, then of the angle from the zenith.
    pub sines: [f64; 2],
    pub cosines: [f64; 2],
    /// The direction that the angles give, with Y up.
    pub direction: [f64; 3],
    /// `atan2(z, x)` and `acos(y)`.
    pub longitude: f64,
    pub colatitude: f64,
    /// `atan2` of the two angles themselves, for its large arguments.
    pub ratio_angle: f64,
    pub radiance: f64,
}

/// Looks up a direction for each pair of angles, in f32 and then in f64.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct LookUpEnvironment<'a> {
    pub angles: Slice<'a, [f64; 2]>,
    pub map: Slice<'a, f32>,
    pub lookups: SliceMut<'a, [Lookup; 2]>,
}

macro_rules! look_up {
    ($map:expr, $angles:expr, $float:ident) => {{
        let [azimuth, polar] = $angles.map(|angle| angle as $float);
        let sines = [GpuFloat::sin(azimuth), GpuFloat::sin(polar)];
        let cosines = [GpuFloat::cos(azimuth), GpuFloat::cos(polar)];
        let [x, y, z] = [sines[1] * cosines[0], cosines[1], sines[1] * sines[0]];
        let longitude = f64::from(GpuFloat::atan2(z, x));
        let colatitude = f64::from(GpuFloat::acos(y));
        Lookup {
            sines: sines.map(f64::from),
            cosines: cosines.map(f64::from),
            direction: [x, y, z].map(f64::from),
            longitude,
            colatitude,
            ratio_angle: GpuFloat::atan2(azimuth, polar).into(),
            radiance: $map.get(texel(longitude, colatitude)).into(),
        }
    }};
}

impl Step for LookUpEnvironment<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let angles = self.angles.get(index);
        let lookups = [
            look_up!(self.map, angles, f32),
            look_up!(self.map, angles, f64),
        ];
        self.lookups.set(index, lookups);
    }
}

#[inline(always)]
fn texel(longitude: f64, colatitude: f64) -> u32 {
    use core::f64::consts::{PI, TAU};
    let [columns, rows] = MAP_SIZE;
    let column = ((longitude / TAU + 0.5) * f64::from(columns)) as u32;
    let row = (colatitude / PI * f64::from(rows)) as u32;
    row.min(rows - 1) * columns + column.min(columns - 1)
}
