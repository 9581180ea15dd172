//! The settings that make a figure of a picture.

use super::Color;

/// A set of defaults for a purpose. Any other setting overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// A white background, soft light, outlines, a legend, and the usual styles for molecules.
    Paper,
}

impl Preset {
    /// What scene files and flags call each.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 1] = [("paper", Self::Paper)];
}

/// What is drawn behind and over a picture. A field left `None` is up to the preset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    pub preset: Option<Preset>,
    /// What the camera sees where there is no shape, in a display's linear light.
    pub background: Option<Color>,
    /// Whether silhouettes are drawn.
    pub outline: Option<bool>,
    /// Whether shapes fade into the background with their depth.
    pub fog: Option<bool>,
    /// Whether the meaning of the colours is shown.
    pub legend: Option<bool>,
    /// Text for the top left corner, in which `{frame}` and `{time}` are filled in.
    pub label: Option<String>,
}

impl Figure {
    /// These settings, with `other` filling in what they leave open.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        Self {
            preset: self.preset.or(other.preset),
            background: self.background.or(other.background),
            outline: self.outline.or(other.outline),
            fog: self.fog.or(other.fog),
            legend: self.legend.or(other.legend),
            label: self.label.as_ref().or(other.label.as_ref()).cloned(),
        }
    }
}
