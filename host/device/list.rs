//! Choosing and opening devices.

use std::str::FromStr;
use std::sync::Arc;

use super::gpu::{self, Gpu, GpuError, KernelOptions};
use super::{Device, DeviceError, cpu, layout_difference};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    Cpu,
    /// The GPU with this number. It never falls back.
    Gpu(u32),
    EveryGpu,
    EveryGpuElseCpu,
    FirstGpuElseCpu,
}

/// Devices in the user's order: at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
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

pub fn open_gpu(ordinal: u32, kernels: &KernelOptions) -> Result<Arc<dyn Device>, GpuError> {
    let kernels = kernels.clone().or_environment()?;
    // The embedded kernels were built with this program. A folder's may be of any age.
    let folder = kernels.ptx_folder.as_ref();
    let compares = folder.is_some_and(|folder| folder.join("layout.ptx").exists());
    let device: Arc<dyn Device> = Arc::new(Gpu::open(ordinal, kernels)?);
    match compares.then(|| layout_difference(&device)) {
        Some(Ok(Some(difference))) => Err(GpuError::OtherLayout { difference }),
        Some(Err(DeviceError::Gpu(error))) => Err(error),
        _ => Ok(device),
    }
}

/// If no GPU can be used, the error is that of `gpu:0`.
pub fn first_usable_gpu(kernels: &KernelOptions) -> Result<Arc<dyn Device>, GpuError> {
    let mut others = (1..gpu::devices()?.len() as u32).map(|ordinal| open_gpu(ordinal, kernels));
    open_gpu(0, kernels).or_else(|error| others.find_map(Result::ok).ok_or(error))
}

/// Every GPU that can be used, and then the CPU.
pub fn all_devices(kernels: &KernelOptions) -> OpenedList {
    let mut list = OpenedList::default();
    list.no_gpu_because = list.add_every_gpu(kernels).err();
    list.devices.push(cpu::open());
    list
}

impl DeviceList {
    pub fn is_only_cpu(&self) -> bool {
        self.0.iter().all(|&item| item == Item::Cpu)
    }

    /// Whether the user has named more than one.
    pub fn has_several(&self) -> bool {
        self.0.len() > 1
    }

    /// A list of the first device alone, which opens no other.
    pub fn only_first(&self) -> Self {
        Self(vec![match self.0[0] {
            Item::EveryGpu => Item::Gpu(0),
            Item::EveryGpuElseCpu => Item::FirstGpuElseCpu,
            item => item,
        }])
    }

    /// The same list, but `auto` may not fall back on the CPU.
    pub fn insisting_on_gpu(&self) -> Self {
        match self.0[..] {
            [Item::EveryGpuElseCpu] => Self(vec![Item::EveryGpu]),
            _ => self.clone(),
        }
    }

    /// # Errors
    /// A GPU that is named by its number cannot be used, or `gpu` finds none that can.
    pub fn open(&self, kernels: &KernelOptions) -> Result<OpenedList, GpuError> {
        let mut list = OpenedList::default();
        for item in &self.0 {
            match *item {
                Item::Cpu => list.devices.push(cpu::open()),
                Item::Gpu(ordinal) => list.devices.push(open_gpu(ordinal, kernels)?),
                Item::EveryGpu => list.add_every_gpu(kernels)?,
                Item::EveryGpuElseCpu => list.no_gpu_because = list.add_every_gpu(kernels).err(),
                Item::FirstGpuElseCpu => {
                    let opened = first_usable_gpu(kernels).map(|gpu| list.devices.push(gpu));
                    list.no_gpu_because = opened.err();
                }
            }
        }
        list.devices
            .extend(list.no_gpu_because.is_some().then(cpu::open));
        Ok(list)
    }
}

impl OpenedList {
    fn add_every_gpu(&mut self, kernels: &KernelOptions) -> Result<(), GpuError> {
        let (count, before) = (gpu::devices()?.len() as u32, self.devices.len());
        // Each takes a good part of a second to start.
        std::thread::scope(|scope| {
            let opening: Vec<_> = (0..count)
                .map(|ordinal| scope.spawn(move || open_gpu(ordinal, kernels)))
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
        let first = self.left_out.drain(..).next();
        Err(first.map_or(GpuError::NoDevice, |(_, error)| error))
    }
}

impl FromStr for DeviceList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "auto" {
            return Ok(Self(vec![Item::EveryGpuElseCpu]));
        }
        let item = |name: &str| match name.trim() {
            "cpu" => Some(Item::Cpu),
            "gpu" => Some(Item::EveryGpu),
            name => name.strip_prefix("gpu:")?.parse().ok().map(Item::Gpu),
        };
        let items = text.split(',').map(item).collect::<Option<_>>();
        items.map(Self).ok_or_else(|| {
            "expected auto, or a list of cpu, gpu and gpu:N such as gpu:0,cpu".to_owned()
        })
    }
}
