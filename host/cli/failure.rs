//! Why a command did not finish.

use crate::batch::JobError;
use crate::device::DeviceError;
use crate::device::gpu::GpuError;

pub enum Failure {
    /// The flags make no sense: exit status 2.
    Usage(String),
    /// The job or a check failed: exit status 1.
    Job(String),
    /// SIGINT or SIGTERM stopped it: exit status 130.
    Interrupted(String),
}

impl From<JobError> for Failure {
    fn from(error: JobError) -> Self {
        match error {
            JobError::Usage(message) => Self::Usage(message),
            JobError::Interrupted(message) => Self::Interrupted(message),
            JobError::Device(DeviceError::Gpu(error)) if error.suggests_the_cpu() => {
                Self::Job(format!("{error}, or use --device cpu"))
            }
            error => Self::Job(error.to_string()),
        }
    }
}

impl From<DeviceError> for Failure {
    fn from(error: DeviceError) -> Self {
        JobError::from(error).into()
    }
}

impl From<GpuError> for Failure {
    fn from(error: GpuError) -> Self {
        JobError::from(error).into()
    }
}

macro_rules! from_messages {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::Job(error.to_string())
            }
        }
    )*};
}

from_messages!(
    std::io::Error,
    serde_json::Error,
    rayon::ThreadPoolBuildError,
    crate::formats::image::ImageError,
    crate::formats::write::WriteError
);
