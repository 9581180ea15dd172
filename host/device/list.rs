//! Several devices, as `--device` names them for a render.

use std::str::FromStr;
use std::sync::Arc;

use super::gpu::{self, GpuError};
use super::{Device, DeviceChoice, DeviceError, cpu};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    Cpu,
    Gpu(u32),
    EveryGpu,
}

/// Devices in the user's order. The default is every GPU that can be used, else the CPU.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceList(Vec<Item>);

/// Open devices: at least one.
#[derive(Default)]
pub struct OpenedList {
    pub devices: Vec<Arc<dyn Device>>,
    /// Why `auto` gave the CPU.
    pub no_gpu_because: Option<GpuError>,
    /// The GPUs that `gpu` or `auto` had to leave out, by number.
    pub left_out: Vec<(u32, GpuError)>,
}

impl DeviceList {
    pub fn is_only_cpu(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|&item| item == Item::Cpu)
    }

    /// The same list, but `auto` may not fall back on the CPU.
    pub fn insisting_on_gpu(&self) -> Self {
        Self(if self.0.is_empty() {
            vec![Item::EveryGpu]
        } else {
            self.0.clone()
        })
    }

    /// # Errors
    /// A GPU that is named by its number cannot be used, or `gpu` finds none that can.
    pub fn open(&self) -> Result<OpenedList, DeviceError> {
        let mut opened = OpenedList::default();
        if self.0.is_empty()
            && let Err(reason) = opened.add_every_gpu()
        {
            opened.no_gpu_because = Some(reason);
            opened.devices.push(cpu::open());
        }
        for item in &self.0 {
            match *item {
                Item::Cpu => opened.devices.push(cpu::open()),
                Item::Gpu(ordinal) => opened.devices.push(gpu::open(ordinal)?),
                Item::EveryGpu => opened.add_every_gpu()?,
            }
        }
        Ok(opened)
    }
}

impl OpenedList {
    fn add_every_gpu(&mut self) -> Result<(), GpuError> {
        let (count, before) = (gpu::count()?, self.devices.len());
        // Each takes a good part of a second to start.
        std::thread::scope(|scope| {
            let opening: Vec<_> = (0..count)
                .map(|ordinal| scope.spawn(move || gpu::open(ordinal)))
                .collect();
            for (ordinal, thread) in (0..).zip(opening) {
                match thread.join().expect("opening a device does not panic") {
                    Ok(device) => self.devices.push(device),
                    Err(error) => self.left_out.push((ordinal, error)),
                }
            }
        });
        if self.devices.len() > before {
            return Ok(());
        }
        Err(self
            .left_out
            .drain(..)
            .next()
            .map_or(GpuError::NoDevice, |(_, error)| error))
    }
}

impl FromStr for DeviceList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "auto" {
            return Ok(Self::default());
        }
        let item = |name: &str| match name.parse().ok()? {
            DeviceChoice::Auto => None,
            DeviceChoice::Cpu => Some(Item::Cpu),
            DeviceChoice::Gpu(_) if name == "gpu" => Some(Item::EveryGpu),
            DeviceChoice::Gpu(ordinal) => Some(Item::Gpu(ordinal)),
        };
        let items = text
            .split(',')
            .map(str::trim)
            .map(item)
            .collect::<Option<_>>();
        items.map(Self).ok_or_else(|| {
            "expected auto, or a list of cpu, gpu and gpu:N such as gpu:0,cpu".to_owned()
        })
    }
}
