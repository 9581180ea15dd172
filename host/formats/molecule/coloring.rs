//! Giving each particle a colour.

use super::structure::{Kind, Structure};
use crate::text::{listing, quote};
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result, colors};
use gridray_scene::{Color, Material};

/// For chains and for types that are no elements.
const DISTINCT: [u32; 12] = [
    0x5B9BE0, 0xF29E4C, 0x6CC070, 0xE8665E, 0xAE8BDB, 0xF0D55A, 0x56C9C4, 0xF09CC3, 0xB58B68,
    0xB4D468, 0x7C82E0, 0xC4CBD4,
];
/// So many named types take those colours in turn; for any others, their letters decide.
const MOST_NAMED_TYPES: usize = 256;
/// Evenly spaced points of the viridis scale.
const SCALE: [u32; 9] = [
    0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725,
];
const SCALE_STEPS: u32 = 256;
/// For a value that is missing or not finite.
const GREY: u32 = 0x999999;

pub struct Coloring {
    pub materials: Vec<Material>,
    /// For each particle of the structure; empty if there is only one material.
    indices: Vec<u32>,
    /// The linear value of each sRGB level, if the file's own colours are used.
    pub tints: Option<&'static [f32; 256]>,
}

impl Coloring {
    pub fn material(&self, particle: u32) -> u32 {
        self.indices.get(particle as usize).copied().unwrap_or(0)
    }
}

/// Colours by labels, or with the structure's own colours. Named types take their colours in the
/// order of `type_names`.
pub fn by_labels(
    structure: &Structure,
    is_assembly: bool,
    type_names: &[String],
    options: &LoadOptions,
    warnings: &mut Warnings,
) -> Coloring {
    let mut ignore = |key, lacks| warnings.add_distinct(&options.ignored(key, lacks));
    if options.color_range.is_some() {
        ignore("color_range", "is not coloured by a column");
    }
    let has_kinds = !structure.kinds.is_empty();
    let wants_chains = (options.color_by.as_ref()).map(|name| name.eq_ignore_ascii_case("chain"));
    match wants_chains {
        Some(true) if !structure.chains.is_empty() => return by_chain(structure),
        Some(true) => ignore("color_by", "names no chains"),
        Some(false) if has_kinds => return by_kind(structure, type_names),
        Some(false) => ignore("color_by", "names no elements"),
        // From afar, the elements of a whole virus blend into one colour.
        None if is_assembly && structure.chains.len() > 1 => return by_chain(structure),
        None => {}
    }
    if !structure.colors.is_empty() {
        own_colors()
    } else if has_kinds {
        by_kind(structure, type_names)
    } else {
        Coloring {
            materials: vec![Material::default()],
            tints: None,
            indices: Vec::new(),
        }
    }
}

fn linear(srgb: u32) -> Color {
    let [_, channels @ ..] = srgb.to_be_bytes();
    Color::from(channels.map(|channel| colors::LINEAR_BYTES[usize::from(channel)]))
}

/// Like plastic, and short of pure white so that light dies away between atoms.
fn glossy(color: Color) -> Material {
    Material {
        color: color * 0.9,
        roughness: 0.4,
        specular: 1.0,
        ..Material::default()
    }
}

fn by_kind(structure: &Structure, type_names: &[String]) -> Coloring {
    // A type's colour follows from its number or name, so that it is the same in every frame.
    let color = |kind: &Kind| match kind.element {
        Some(element) => element.color(),
        None => {
            let place = || {
                type_names
                    .iter()
                    .take(MOST_NAMED_TYPES)
                    .position(|name| *name == kind.name)
            };
            let by_name = || place().unwrap_or_else(|| kind.name.bytes().map(usize::from).sum());
            let number = kind
                .name
                .parse()
                .map_or_else(|_| by_name(), |number: usize| number.wrapping_sub(1));
            DISTINCT[number % DISTINCT.len()]
        }
    };
    Coloring {
        materials: structure
            .kinds
            .iter()
            .map(color)
            .map(linear)
            .map(glossy)
            .collect(),
        tints: None,
        indices: structure.kind_of.clone(),
    }
}

fn by_chain(structure: &Structure) -> Coloring {
    let index = |particle| structure.residue(particle).chain % DISTINCT.len() as u32;
    Coloring {
        materials: DISTINCT.map(linear).map(glossy).into(),
        tints: None,
        indices: (0..structure.positions.len()).map(index).collect(),
    }
}

/// Colours by the column `name`. Unless the options give a range, `range` is used; if that is
/// empty too, it is set to that of the `selected` particles.
pub fn by_column(
    structure: &Structure,
    selected: &[u32],
    name: &str,
    range: &mut Option<[f64; 2]>,
    options: &LoadOptions,
) -> Result<Coloring> {
    let coordinates: Vec<_>;
    let values = match options.color_axis() {
        Some(axis) => {
            coordinates = structure
                .positions
                .iter()
                .map(|position| position[axis])
                .collect();
            &coordinates
        }
        None => &structure.values,
    };
    let finite = selected
        .iter()
        .filter_map(|&at| values.get(at as usize).copied());
    let finite = finite.filter(|value| value.is_finite());
    let (Some(low), Some(high)) = (finite.clone().reduce(f64::min), finite.reduce(f64::max)) else {
        let choices = structure.colorings();
        let choices = listing(choices.filter(|choice| !choice.eq_ignore_ascii_case(name)));
        let cause = format!(
            "there is no column of numbers {} to colour by",
            quote(name.as_bytes())
        );
        return Err(
            LoadError::new(ErrorKind::Lacking, cause).advise(format!("The choices are {choices}"))
        );
    };
    let [low, high] = (options.color_range).unwrap_or_else(|| *range.get_or_insert([low, high]));
    let index = |&value: &f64| match value.is_finite() {
        false => SCALE_STEPS,
        true if low == high => SCALE_STEPS / 2,
        true => {
            (((value - low) / (high - low) * f64::from(SCALE_STEPS)) as u32).min(SCALE_STEPS - 1)
        }
    };
    let color = |step: u32| {
        let place = step as f32 / (SCALE_STEPS - 1) as f32 * (SCALE.len() - 1) as f32;
        let below = (place as usize).min(SCALE.len() - 2);
        linear(SCALE[below]).lerp(&linear(SCALE[below + 1]), place - below as f32)
    };
    Ok(Coloring {
        materials: (0..SCALE_STEPS)
            .map(color)
            .chain([linear(GREY)])
            .map(glossy)
            .collect(),
        tints: None,
        indices: values.iter().map(index).collect(),
    })
}

/// One white material, which each particle tints.
fn own_colors() -> Coloring {
    Coloring {
        materials: vec![colors::white_material()],
        indices: Vec::new(),
        tints: Some(&colors::LINEAR_BYTES),
    }
}
