//! Dealing a job out to several runs.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::engine::TILE_ROWS;

/// One of several parts of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
    pub const MAX_COUNT: u32 = 1 << 20;

    pub fn is_valid(self) -> bool {
        self.index < self.count && self.count <= Self::MAX_COUNT
    }

    /// Whether a tile is this shard's. Bands are dealt in several rounds, which evens out sky and
    /// detail, but only while each is large enough to fill a GPU. Stored parts depend on the answer.
    pub fn has_tile(self, [width, height]: [u32; 2], tile: usize) -> bool {
        const BAND_PIXELS: u64 = 1 << 18;
        const MOST_ROUNDS: u64 = 8;
        let (count, tiles) = (u64::from(self.count), u64::from(height.div_ceil(TILE_ROWS)));
        let rounds = u64::from(width) * u64::from(height) / (count * BAND_PIXELS);
        let rounds = rounds.min(MOST_ROUNDS).min(tiles / count).max(1);
        tile as u64 * count * rounds / tiles % count == u64::from(self.index)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|shard| shard.is_valid());
        shard.ok_or_else(|| {
            format!(
                "expected I/N, such as 0/4, with I from 0 to N-1 and N at most {}",
                Self::MAX_COUNT
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Film;

    #[test]
    fn shards_share_the_tiles_evenly_and_leave_none_out() {
        for size in [[1, 1], [33, 17], [1920, 1080], [16384, 16384], [65536, 64]] {
            let tiles = Film::new(size).tiles.len();
            for count in [1, 2, 3, 7, 64] {
                let mut owners = vec![0; tiles];
                for index in 0..count {
                    let own =
                        (0..tiles).filter(|&tile| Shard { index, count }.has_tile(size, tile));
                    let share = own.inspect(|&tile| owners[tile] += 1).count();
                    assert!(
                        share.abs_diff(tiles / count as usize) <= 8,
                        "{size:?} {index}/{count}"
                    );
                }
                assert_eq!(owners, vec![1; tiles]);
            }
        }
    }
}
