//! The bytes that stand for a scene's values in a fingerprint.
//!
//! Stored files hold such fingerprints, so nothing here may change. Structs are taken apart without
//! `..`, so that a new field does not compile until it is dealt with: write it last, after its name,
//! and only when it has a value that a version 1 scene could not give it.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::scene::{AlphaMode, Light, Phong, Projection, Wrap};

pub trait Encode {
    fn encode(&self, bytes: &mut Vec<u8>);
}

/// Appends each value.
macro_rules! put {
    ($bytes:expr, $($value:expr),+ $(,)?) => {{
        $($crate::batch::checkpoint::encoding::Encode::encode(&$value, $bytes);)+
    }};
}
pub(super) use put;

/// The hash of what `fill` appends.
pub fn digest(fill: impl FnOnce(&mut Vec<u8>)) -> u128 {
    let mut bytes = Vec::new();
    fill(&mut bytes);
    xxh3_128(&bytes)
}

/// The hash of a list of any length, taken on all threads. `fill` also gets the item's index.
pub fn digest_each<T: Sync>(items: &[T], fill: impl Fn(&mut Vec<u8>, usize, &T) + Sync) -> u128 {
    const RUN: usize = 4096;
    let of_run = |(run, items): (usize, &[T])| {
        digest(|bytes| {
            for (index, item) in (run * RUN..).zip(items) {
                fill(bytes, index, item);
            }
        })
    };
    let runs: Vec<_> = items.par_chunks(RUN).enumerate().map(of_run).collect();
    digest(|bytes| put!(bytes, runs[..]))
}

macro_rules! encode_integers {
    ($($integer:ty),+) => {$(
        impl Encode for $integer {
            fn encode(&self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }
        }
    )+};
}
encode_integers!(u8, u32, u64, u128);

impl Encode for bool {
    fn encode(&self, bytes: &mut Vec<u8>) {
        put!(bytes, u8::from(*self));
    }
}

impl Encode for f64 {
    fn encode(&self, bytes: &mut Vec<u8>) {
        // The sum turns −0 into +0.
        put!(bytes, (self + 0.0).to_bits());
    }
}

impl Encode for f32 {
    fn encode(&self, bytes: &mut Vec<u8>) {
        put!(bytes, (self + 0.0).to_bits());
    }
}

impl Encode for str {
    fn encode(&self, bytes: &mut Vec<u8>) {
        put!(bytes, self.as_bytes());
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    fn encode(&self, bytes: &mut Vec<u8>) {
        T::encode(self, bytes);
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, bytes: &mut Vec<u8>) {
        put!(bytes, self.len() as u64);
        self.iter().for_each(|item| item.encode(bytes));
    }
}

impl<T: Encode, const N: usize> Encode for [T; N] {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|item| item.encode(bytes));
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Some(value) => put!(bytes, true, value),
            None => put!(bytes, false),
        }
    }
}

impl<T: Encode + nalgebra::Scalar> Encode for Vector3<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        put!(bytes, self.x, self.y, self.z);
    }
}

impl Encode for Point3<f64> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        put!(bytes, self.coords);
    }
}

impl Encode for Projection {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Perspective { fov } => put!(bytes, "perspective", fov),
            Self::Orthographic { height } => put!(bytes, "orthographic", height),
        }
    }
}

impl Encode for Light {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Point {
                position,
                intensity,
            } => put!(bytes, "point", position, intensity),
            Self::Unattenuated {
                position,
                irradiance,
            } => put!(bytes, "unattenuated", position, irradiance),
            Self::Spot {
                position,
                direction,
                intensity,
                inner_angle,
                outer_angle,
            } => {
                put!(bytes, "spot", position, direction, intensity);
                put!(bytes, inner_angle, outer_angle);
            }
            Self::Directional {
                direction,
                irradiance,
                angle,
            } => put!(bytes, "directional", direction, irradiance, angle),
        }
    }
}

impl Encode for AlphaMode {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Opaque => put!(bytes, "opaque"),
            Self::Mask { cutoff } => put!(bytes, "mask", cutoff),
            Self::Blend => put!(bytes, "blend"),
        }
    }
}

impl Encode for Phong {
    fn encode(&self, bytes: &mut Vec<u8>) {
        let Self {
            diffuse,
            highlight,
            shininess,
            reflection,
            transmission,
        } = self;
        put!(bytes, diffuse, highlight, shininess);
        put!(bytes, reflection, transmission);
    }
}

impl Encode for Wrap {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Repeat => put!(bytes, "repeat"),
            Self::Mirror => put!(bytes, "mirror"),
            Self::Clamp => put!(bytes, "clamp"),
        }
    }
}
