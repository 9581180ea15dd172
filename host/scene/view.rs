//! The camera and render settings. A field left `None` gets a default that suits the scene.

use nalgebra::{Point3, Vector3};

use super::Figure;

/// Where the picture is taken from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Camera {
    /// The eye.
    pub from: Option<Point3<f64>>,
    /// The point at the centre of the picture.
    pub at: Option<Point3<f64>>,
    /// The direction that is up in the picture.
    pub up: Option<Vector3<f64>>,
    /// Whether `up` is the camera's own axis, which tilts with it, and not a vertical that suits
    /// any view. It then holds only together with this `from` and `at`.
    pub is_up_local: bool,
    /// How much the picture takes in.
    pub projection: Option<Projection>,
    /// The lens's diameter in scene units. Without one, everything is sharp.
    pub aperture: Option<f64>,
    /// The distance along the line of sight that is sharp; `None` means that of `at`.
    pub focus: Option<f64>,
    /// The distance along the line of sight at which primary rays start. It belongs to this `from`.
    pub near: Option<f64>,
    /// The distance along the line of sight at which primary rays end, likewise.
    pub far: Option<f64>,
    /// The direction from which an automatic view is taken. It counts only without a `from`.
    pub aim: Aim,
    /// The factor by which the picture is magnified about its centre.
    pub zoom: Option<f64>,
}

/// A line of sight, by name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aim {
    /// The side to start from.
    pub side: Option<Side>,
    /// Degrees by which the camera then goes to its right around the scene.
    pub azimuth: Option<f64>,
    /// Degrees by which it then rises, from −90 to 90.
    pub elevation: Option<f64>,
}

impl Aim {
    /// Whether it says anything.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }
}

/// The side of a scene that the camera looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// From +Z when Y is up, and from −Y when Z is up.
    Front,
    /// Opposite the front.
    Back,
    /// From −X.
    Left,
    /// From +X.
    Right,
    /// From above, with X to the right.
    Top,
    /// From below, with X to the right.
    Bottom,
    /// Along the scene's shortest principal axis, with its longest across the picture.
    Principal,
}

impl Side {
    /// What scene files and flags call each.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 7] = [
        ("front", Self::Front),
        ("back", Self::Back),
        ("left", Self::Left),
        ("right", Self::Right),
        ("top", Self::Top),
        ("bottom", Self::Bottom),
        ("principal", Self::Principal),
    ];
}

impl Camera {
    /// This camera, with `other` filling in what it leaves open. What belongs to the pose of
    /// `other` does not carry over to another pose.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        if self.aim.is_given() && other.from.is_some() {
            // A named view takes the place of the other's pose.
            let up = other.up.filter(|_| !other.is_up_local);
            return self.or(&Self {
                from: None,
                at: None,
                up,
                is_up_local: false,
                near: None,
                far: None,
                ..other.clone()
            });
        }
        let differs = |own: Option<Point3<f64>>, given| own.is_some() && own != given;
        let keeps_pose = !differs(self.from, other.from) && !differs(self.at, other.at);
        let keeps_eye = keeps_pose || self.from.is_none();
        let takes_up = self.up.is_none() && (keeps_pose || !other.is_up_local);
        let upright = if takes_up { other } else { self };
        Self {
            from: self.from.or(other.from),
            at: self.at.or(other.at),
            up: upright.up,
            is_up_local: upright.is_up_local,
            projection: self.projection.or(other.projection),
            aperture: self.aperture.or(other.aperture),
            focus: self.focus.or(other.focus),
            near: self.near.or(other.near.filter(|_| keeps_eye)),
            far: self.far.or(other.far.filter(|_| keeps_eye)),
            aim: Aim {
                side: self.aim.side.or(other.aim.side),
                azimuth: self.aim.azimuth.or(other.aim.azimuth),
                elevation: self.aim.elevation.or(other.aim.elevation),
            },
            zoom: self.zoom.or(other.zoom),
        }
    }
}

/// How directions or positions map to the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Rays fan out from the eye.
    Perspective {
        /// Degrees from the top edge of the picture to its bottom edge.
        fov: f64,
    },
    /// Rays are parallel.
    Orthographic {
        /// Scene units from the top edge of the picture to its bottom edge; `None` fits the scene.
        height: Option<f64>,
    },
}

/// How light is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Integrator {
    /// Direct light with shadows, mirror reflection and refraction.
    Whitted,
    /// Direct light, and ambient light that nearby shapes shut out.
    Ao,
    /// All the ways that light takes.
    Path,
}

impl Integrator {
    /// What scene files and flags call each.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 3] = [
        ("whitted", Self::Whitted),
        ("ao", Self::Ao),
        ("path", Self::Path),
    ];

    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        let named = Self::NAMES.into_iter().find(|&(_, own)| own == self);
        named.expect("each integrator has a name").0
    }
}

/// How radiance is fitted into the range of a display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMapping {
    /// Each channel is cut off at 1.
    #[default]
    Clamp,
    /// Luminance L becomes L / (1 + L).
    Reinhard,
    /// A film-like curve with more contrast.
    Aces,
    /// Khronos PBR Neutral, which keeps colours true and compresses only highlights.
    Neutral,
}

impl ToneMapping {
    /// What scene files and flags call each.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 4] = [
        ("clamp", Self::Clamp),
        ("reinhard", Self::Reinhard),
        ("aces", Self::Aces),
        ("neutral", Self::Neutral),
    ];
}

/// How the picture is rendered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// Width and height in pixels.
    pub size: Option<[u32; 2]>,
    /// How light is computed.
    pub integrator: Option<Integrator>,
    /// Samples per pixel.
    pub spp: Option<u32>,
    /// Surface hits along a path.
    pub depth: Option<u32>,
    /// Seed of the sample pattern.
    pub seed: Option<u64>,
    /// How far away a shape still shuts out ambient light, in scene units; `None` is any distance.
    pub ao_range: Option<f64>,
    /// The most that indirect light adds to a sample at a time. It trades fireflies for bias.
    pub clamp: Option<f32>,
    /// Stops by which a picture for display is brightened.
    pub exposure: Option<f32>,
    /// How a picture for display is fitted into its range.
    pub tone_mapping: Option<ToneMapping>,
    /// Whether the picture is transparent where the camera sees no shape.
    pub transparent: Option<bool>,
    /// Whether the camera sees the backs of all materials.
    pub two_sided: Option<bool>,
    /// Whether the finished picture goes through the denoiser.
    pub denoise: Option<bool>,
    /// What is drawn behind and over the picture.
    pub figure: Figure,
}

impl Settings {
    /// These settings, with `other` filling in what they leave open.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        Self {
            size: self.size.or(other.size),
            integrator: self.integrator.or(other.integrator),
            spp: self.spp.or(other.spp),
            depth: self.depth.or(other.depth),
            seed: self.seed.or(other.seed),
            ao_range: self.ao_range.or(other.ao_range),
            clamp: self.clamp.or(other.clamp),
            exposure: self.exposure.or(other.exposure),
            tone_mapping: self.tone_mapping.or(other.tone_mapping),
            transparent: self.transparent.or(other.transparent),
            two_sided: self.two_sided.or(other.two_sided),
            denoise: self.denoise.or(other.denoise),
            figure: self.figure.or(&other.figure),
        }
    }
}
