//! Driving the prefix sum over a level's tiles.

use std::sync::Arc;

use gridray_kernels::grid::ReferenceList;
use gridray_kernels::grid::build::{
    EmitLists, Level, SplitRule, SpreadTallies, SumTallies, TILE, Tally, TallyTiles,
};
use gridray_kernels::slice::Slice;

use crate::device::{Buffer, Device, DeviceError};

pub struct Scan {
    device: Arc<dyn Device>,
    /// One tally per tile, then ever fewer. Layers from earlier, larger scans may follow.
    layers: Vec<Buffer<Tally>>,
}

impl Scan {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            layers: vec![Buffer::empty(device)],
        }
    }

    /// Works out what comes before each tile of the level, and returns the total.
    pub fn run(&mut self, level: Level, rule: SplitRule) -> Result<Tally, DeviceError> {
        let tiles = level.counts.len() / TILE;
        self.layers[0].prepare(tiles)?;
        self.device.launch(
            &TallyTiles {
                level,
                rule,
                tallies: self.layers[0].slice_mut(),
            },
            tiles,
        )?;

        let mut top = 0;
        while top == 0 || self.layers[top].len() > 1 {
            top += 1;
            if top == self.layers.len() {
                self.layers.push(Buffer::empty(&self.device));
            }
            let (layer, above) = under_and_at(&mut self.layers, top);
            let groups = layer.len().div_ceil(Tally::GROUP);
            above.prepare(groups)?;
            self.device.launch(
                &SumTallies {
                    layer: layer.slice_mut(),
                    above: above.slice_mut(),
                },
                groups,
            )?;
        }
        for index in (1..=top).rev() {
            let (layer, above) = under_and_at(&mut self.layers, index);
            let groups = above.len();
            self.device.launch(
                &SpreadTallies {
                    layer: layer.slice_mut(),
                    above: above.slice_mut(),
                },
                groups,
            )?;
        }
        let [total] = self.layers[top].read(0)?;
        Ok(total)
    }

    /// Turns any counts, which are kept as those of a level, into where each one's items start, counting from
    /// `first`. Those without items get the empty list. Returns the sum.
    pub fn place(
        &mut self,
        level: Level,
        first: u32,
        starts: &mut Buffer<ReferenceList>,
    ) -> Result<u32, DeviceError> {
        let total = self.run(level, SplitRule::NEVER)?;
        starts.prepare(level.counts.len())?;
        let emit = EmitLists {
            level,
            tallies: self.starts(),
            first_reference: first,
            lists: starts.slice_mut(),
        };
        self.device.launch(&emit, level.counts.len() / TILE)?;
        Ok(total.references)
    }

    /// What comes before each tile.
    pub fn starts(&self) -> Slice<'_, Tally> {
        self.layers[0].slice()
    }
}

fn under_and_at<T>(layers: &mut [T], index: usize) -> (&mut T, &mut T) {
    let (lower, upper) = layers.split_at_mut(index);
    (&mut lower[index - 1], &mut upper[0])
}
