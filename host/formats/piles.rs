//! Drawing a pile of identical spheres as one.
//!
//! Depth cameras store every hole as the same point. The copies change no picture, but no grid can
//! part them, so it would spend its whole budget on trying and every ray would test them all.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use gridray_scene::{Geometry, Sphere};

/// Fewer copies cost little, and stay.
const SMALLEST_PILE: usize = 16;
/// So do piles that hold fewer spheres than this together.
const FEWEST_PILED: usize = 1000;
/// So many spheres are looked at first. A pile that they miss is a small part of the whole.
const SAMPLES: usize = 4096;

/// Keeps only the first sphere of each pile, and tells how many it has removed.
pub fn merge(geometry: &mut Geometry) -> usize {
    let count = geometry.spheres.len();
    // A fixed stride could fall in step with the rows of a scan.
    let stride = count.div_ceil(SAMPLES).max(1);
    let stretches = geometry.spheres.chunks(stride).zip(0_usize..);
    let pick = |k: usize| k.wrapping_mul(0x9E37_79B9) >> 8;
    let sample = stretches.map(|(stretch, k)| &stretch[pick(k) % stretch.len()]);
    if copies(sample).values().all(|&copies| copies == 1) {
        return 0;
    }
    // Counting in buckets first spares the map the many spheres that are alone.
    let (hasher, mut buckets) = (FixedState::default(), vec![0_u8; count]);
    let bucket = |sphere: &Sphere| hasher.hash_one(key(sphere)) as usize % count;
    for sphere in &geometry.spheres {
        let size = &mut buckets[bucket(sphere)];
        *size = size.saturating_add(1);
    }
    let may_be_piled = |sphere: &&Sphere| usize::from(buckets[bucket(sphere)]) >= SMALLEST_PILE;
    let mut piles = copies(geometry.spheres.iter().filter(may_be_piled));
    piles.retain(|_, copies| *copies >= SMALLEST_PILE);
    if piles.values().sum::<usize>() < FEWEST_PILED {
        return 0;
    }
    let is_kept = |sphere| {
        piles
            .get_mut(&key(sphere))
            .is_none_or(|it| std::mem::take(it) > 0)
    };
    let flags: Vec<_> = geometry.spheres.iter().map(is_kept).collect();
    keep(&mut geometry.spheres, &flags);
    keep(&mut geometry.sphere_colors, &flags);
    count - geometry.spheres.len()
}

/// Keeps the items whose flag is set. There may be more flags than items.
pub fn keep<T>(items: &mut Vec<T>, flags: &[bool]) {
    let mut flags = flags.iter();
    items.retain(|_| flags.next() == Some(&true));
}

fn copies<'a>(spheres: impl Iterator<Item = &'a Sphere>) -> HashMap<[u64; 4], usize> {
    let mut copies = HashMap::default();
    spheres.for_each(|sphere| *copies.entry(key(sphere)).or_default() += 1);
    copies
}

/// Adding 0 makes a negative zero positive.
fn key(Sphere { center, radius, .. }: &Sphere) -> [u64; 4] {
    [center.x, center.y, center.z, *radius].map(|value| (value + 0.0).to_bits())
}
