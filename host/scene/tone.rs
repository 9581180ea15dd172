//! Fitting radiance into the range of a display.

use crate::{Color, Settings, ToneMapping};

/// How a picture for display is made from linear radiance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tone {
    /// Stops by which it is brightened first.
    pub exposure: f32,
    /// The curve that follows.
    pub mapping: ToneMapping,
}

impl Tone {
    /// What a scene asks for.
    pub fn of(settings: &Settings) -> Self {
        Self {
            exposure: settings.exposure.unwrap_or(0.0),
            mapping: settings.tone_mapping.unwrap_or_default(),
        }
    }

    /// The function from radiance to the linear light of a display, whose white is 1.
    pub fn curve(self) -> impl Fn([f32; 3]) -> [f32; 3] + Sync {
        /// Every curve is white by here, and its square does not overflow.
        const BRIGHTEST: f32 = 1e9;
        let gain = libm::exp2f(self.exposure);
        move |radiance| {
            let color = Color::from(radiance.map(|channel| (channel * gain).clamp(0.0, BRIGHTEST)));
            match self.mapping {
                ToneMapping::Clamp => color,
                ToneMapping::Reinhard => {
                    color / (1.0 + color.dot(&Color::new(0.2126, 0.7152, 0.0722)))
                }
                ToneMapping::Aces => color.map(aces),
                ToneMapping::Neutral => neutral(color),
            }
            .into()
        }
    }
}

/// Krzysztof Narkowicz's fit to the ACES curve.
fn aces(radiance: f32) -> f32 {
    let x = 0.6 * radiance;
    x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)
}

/// The Khronos PBR Neutral tone mapper: it takes off the 4% that a surface's sheen adds, and
/// bends only what is near white.
fn neutral(color: Color) -> Color {
    const SHEEN: f32 = 0.04;
    const KNEE: f32 = 0.8 - SHEEN;
    const FADE: f32 = 0.15;
    let least = color.min();
    let color = color.add_scalar(if least < 2.0 * SHEEN {
        least * least / (4.0 * SHEEN) - least
    } else {
        -SHEEN
    });
    let peak = color.max();
    if peak <= KNEE {
        return color;
    }
    let bent = 1.0 - (1.0 - KNEE).powi(2) / (peak + 1.0 - 2.0 * KNEE);
    let kept = 1.0 / (FADE * (peak - bent) + 1.0);
    (color * (kept * bent / peak)).add_scalar((1.0 - kept) * bent)
}
