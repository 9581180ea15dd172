//! The tables of albedos that a scene's materials need.

use std::sync::Arc;

use gridray_kernels::material::{AlbedoEntry, AlbedoTables, Lobe};
use rayon::prelude::*;

use crate::device::{Buffer, Device, DeviceError};

/// Which tables there are, in the order of the kernels' `AlbedoTables`.
#[derive(Clone, Debug, PartialEq)]
pub struct PackedAlbedos(Vec<Lobe>);

impl Default for PackedAlbedos {
    fn default() -> Self {
        Self(vec![Lobe::Reflection])
    }
}

impl PackedAlbedos {
    pub fn add_sheen(&mut self) {
        if !self.has_sheen() {
            self.0.push(Lobe::Sheen);
        }
    }

    pub fn has_sheen(&self) -> bool {
        self.0.contains(&Lobe::Sheen)
    }

    /// The first of the two tables, for entering and for leaving, of rough glass with about this index.
    pub fn glass(&mut self, ior: f32) -> u32 {
        /// Integrating a table takes some milliseconds. Beyond so many, a near index serves.
        const MOST_TABLES: usize = 32;
        let tolerance = if self.0.len() < MOST_TABLES {
            0.0
        } else {
            0.03
        };
        let is_near = |pair: &[Lobe]| {
            matches!(pair, &[Lobe::Glass(entering), Lobe::Glass(leaving)]
                if entering == 1.0 / leaving && (leaving - ior).abs() <= tolerance * ior)
        };
        let table = self.0.windows(2).position(is_near).unwrap_or_else(|| {
            self.0.extend([1.0 / ior, ior].map(Lobe::Glass));
            self.0.len() - 2
        });
        table as u32
    }
}

pub struct DeviceAlbedos {
    /// What `entries` holds.
    lobes: Vec<Lobe>,
    entries: Buffer<AlbedoEntry>,
}

impl DeviceAlbedos {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            lobes: Vec::new(),
            entries: Buffer::empty(device),
        }
    }

    /// Integrates and uploads the tables, unless it holds them.
    pub fn update(&mut self, PackedAlbedos(lobes): &PackedAlbedos) -> Result<(), DeviceError> {
        if !self.lobes.starts_with(lobes) {
            self.lobes.clear();
            let entry =
                |index: u32| lobes[(index / Lobe::ENTRIES) as usize].entry(index % Lobe::ENTRIES);
            let indices = (0..lobes.len() as u32 * Lobe::ENTRIES).into_par_iter();
            self.entries
                .assign(&indices.map(entry).collect::<Vec<_>>())?;
            self.lobes.clone_from(lobes);
        }
        Ok(())
    }

    pub fn view(&self) -> AlbedoTables<'_> {
        let sheen = self.lobes.iter().position(|&lobe| lobe == Lobe::Sheen);
        AlbedoTables {
            entries: self.entries.slice(),
            sheen_table: sheen.unwrap_or(0) as u32,
        }
    }
}
