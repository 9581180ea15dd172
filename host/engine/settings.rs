//! How a picture is rendered, with every default filled in.

use std::time::Duration;

use crate::scene::{Color, Integrator, Settings, Tone};

#[derive(Clone, Copy, Debug)]
pub struct RenderSettings {
    pub integrator: Integrator,
    /// The pixels that are traced.
    pub size: [u32; 2],
    /// With a time limit, the most samples.
    pub spp: u32,
    /// The render ends with the last whole pass that fits in this time, but not before the first.
    pub time_limit: Option<Duration>,
    /// The most surface hits along a path.
    pub depth: u32,
    pub seed: u64,
    /// Whether the conditions of the Standard Procedural Databases apply.
    pub spd: bool,
    /// Whether the picture gets an alpha channel.
    pub transparent: bool,
    /// Whether the camera sees the backs of all materials.
    pub two_sided: bool,
    /// The colour that an opaque figure has where there is no shape, whatever its tone curve.
    pub background: Option<Color>,
    /// How far away a shape still occludes ambient light, if the user says.
    pub ao_range: Option<f64>,
    /// The most that indirect light adds to a sample at a time.
    pub clamp: Option<f32>,
    pub tone: Tone,
    /// Whether the finished picture goes through the denoiser. It changes no sample.
    pub denoise: bool,
    /// `None` takes the one that suits the device.
    pub schedule: Option<Schedule>,
}

/// The order in which a device does the work of path tracing. The picture is the same in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// One thread follows all paths of a pixel. It suits a CPU, and any scene.
    Megakernel,
    /// All paths go one bounce further at a time. It is faster on a GPU, where the scene allows it.
    Wavefront,
}

impl RenderSettings {
    pub const DEFAULT_SIZE: [u32; 2] = [1280, 720];

    /// Roughly how many rays a picture takes, unless it goes on until a time limit.
    pub fn expected_rays(&self) -> Option<u64> {
        let per_sample = match self.integrator {
            Integrator::Path => 8,
            _ => 3,
        };
        let samples = u64::from(self.size[0]) * u64::from(self.size[1]) * u64::from(self.spp);
        self.time_limit.is_none().then_some(samples * per_sample)
    }
    /// Rough facets send light into total reflection, where it stays for many bounces. At the usual
    /// depth, the rim of a ball would lose 5%.
    pub(super) const DEPTH_IN_FROSTED_GLASS: u32 = 64;

    /// Whether the share of each pixel that shapes cover is needed.
    pub fn needs_coverage(&self) -> bool {
        self.transparent || self.background.is_some()
    }

    /// `is_translucent` is whether rays pass a molecule's surfaces at random.
    pub(super) fn new(given: &Settings, integrator: Integrator, is_translucent: bool) -> Self {
        let (spp, depth) = match integrator {
            Integrator::Whitted => (4, 8),
            Integrator::Ao => (16, 8),
            _ => (64, 16),
        };
        let more = |is_needed: bool| if is_needed { 4 } else { 1 };
        let spp = (spp * more(given.figure.preset.is_some()) * more(is_translucent)).min(256);
        Self {
            integrator,
            size: given.size.unwrap_or(Self::DEFAULT_SIZE),
            spp: given.spp.unwrap_or(spp),
            time_limit: None,
            depth: given.depth.unwrap_or(depth),
            seed: given.seed.unwrap_or(0),
            spd: false,
            transparent: given.transparent == Some(true),
            two_sided: given.two_sided == Some(true),
            background: None,
            ao_range: given.ao_range,
            clamp: given.clamp,
            tone: Tone::of(given),
            denoise: given.denoise == Some(true),
            schedule: None,
        }
    }
}
