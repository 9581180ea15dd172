//! STL repeats a vertex for each of its facets. Sharing them saves most of the memory, and lets
//! neighbouring triangles be found.

use nalgebra::Point3;

const SLOT_BITS: u32 = 15;

/// Remembers recent vertices in a table small enough to stay in the cache. A vertex that has been
/// forgotten is stored again, which does no harm.
pub struct Welder {
    pub positions: Vec<Point3<f64>>,
    recent: Vec<u32>,
}

impl Welder {
    pub fn new() -> Self {
        Self {
            positions: Vec::new(),
            recent: vec![0; 1 << SLOT_BITS],
        }
    }

    /// The index of a vertex with these coordinates.
    #[inline(always)]
    pub fn index(&mut self, [x, y, z]: [f64; 3]) -> u32 {
        // Fibonacci hashing. A widened f32 has its information in the high bits, so they are folded.
        let mix = |hash: u64, value: f64| {
            (hash ^ value.to_bits() ^ (value.to_bits() >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let slot = &mut self.recent[(mix(mix(mix(0, x), y), z) >> (64 - SLOT_BITS)) as usize];
        let known = self.positions.get(*slot as usize);
        if !known.is_some_and(|known| known.x == x && known.y == y && known.z == z) {
            *slot = self.positions.len() as u32;
            self.positions.push(Point3::new(x, y, z));
        }
        *slot
    }
}
