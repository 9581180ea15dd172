//! Which device the user asked for.

use std::str::FromStr;
use std::sync::Arc;

use super::gpu::{self, GpuError};
use super::{Device, DeviceError, cpu};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// A GPU if one can be used, else the CPU.
    #[default]
    Auto,
    Cpu,
    /// The GPU with this number. It never falls back.
    Gpu(u32),
}

/// An open device.
pub struct Opened {
    pub device: Arc<dyn Device>,
    /// Why [`DeviceChoice::Auto`] gave the CPU.
    pub no_gpu_because: Option<GpuError>,
}

impl DeviceChoice {
    pub fn open(self) -> Result<Opened, DeviceError> {
        let (device, no_gpu_because) = match self {
            Self::Cpu => (cpu::open(), None),
            Self::Gpu(ordinal) => (gpu::open(ordinal)?, None),
            Self::Auto => {
                gpu::open(0).map_or_else(|reason| (cpu::open(), Some(reason)), |gpu| (gpu, None))
            }
        };
        Ok(Opened {
            device,
            no_gpu_because,
        })
    }
}

/// Every GPU that the driver lists, if there is a driver, and then the CPU.
pub fn all_devices() -> Result<Vec<Arc<dyn Device>>, DeviceError> {
    let gpus = (0..gpu::count().unwrap_or(0)).map(gpu::open);
    Ok(gpus.chain([Ok(cpu::open())]).collect::<Result<_, _>>()?)
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu(0)),
            _ => text
                .strip_prefix("gpu:")
                .and_then(|ordinal| ordinal.parse().ok())
                .map(Self::Gpu)
                .ok_or_else(|| "expected auto, cpu, gpu or gpu:N".to_owned()),
        }
    }
}
