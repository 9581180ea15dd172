//! Giving each particle a colour, and telling what the colours mean.

use super::residues::ResidueClass;
use super::structure::{Kind, Numbers, Secondary, Structure};
use crate::colormap::ColorScale;
use crate::colors::{self, from_hex};
use crate::elements::Element;
use gridray_scene::{Color, Legend, Material, Rgba};

/// For chains and for types that are no elements.
const DISTINCT: [u32; 12] = [
    0x5B9BE0, 0xF29E4C, 0x6CC070, 0xE8665E, 0xAE8BDB, 0xF0D55A, 0x56C9C4, 0xF09CC3, 0xB58B68,
    0xB4D468, 0x7C82E0, 0xC4CBD4,
];
/// So many named types take those colours in turn; for any others, their letters decide.
const MOST_NAMED_TYPES: usize = 256;
/// In the order of [`Secondary`], and then for nucleic acids.
const SECONDARY: [(&str, u32); 4] = [
    ("Coil", 0xD3D7DC),
    ("Helix", 0xE0645C),
    ("Strand", 0x4F93DB),
    ("Nucleic acid", 0xF2B34C),
];
/// The carbons of a ligand that is drawn beside its host.
const LIGAND_CARBON: u32 = 0xE667D2;

#[derive(Default)]
pub struct Coloring {
    pub materials: Vec<Material>,
    /// For each particle of the structure; empty if there is only one material.
    indices: Vec<u32>,
    /// The linear value of each sRGB level, if the file's own colours are used.
    tints: Option<&'static [f32; 256]>,
    pub legend: Option<Legend>,
}

impl Coloring {
    pub fn material(&self, particle: u32) -> u32 {
        self.indices.get(particle as usize).copied().unwrap_or(0)
    }

    /// The factor on a particle's material, if the file's own colours are used.
    #[inline]
    pub fn tint(&self, structure: &Structure, particle: u32) -> Option<Rgba> {
        let levels = self.tints?;
        let [red, green, blue] =
            structure.colors[particle as usize].map(|level| levels[usize::from(level)]);
        Some([red, green, blue, 1.0])
    }

    pub fn is_tinted(&self) -> bool {
        self.tints.is_some()
    }

    pub fn is_uniform(&self) -> bool {
        self.indices.is_empty() && !self.is_tinted()
    }

    pub fn plain() -> Self {
        Self {
            materials: vec![Material::default()],
            ..Self::default()
        }
    }

    pub fn uniform(color: Color) -> Self {
        Self {
            materials: vec![glossy(color)],
            ..Self::default()
        }
    }

    /// For a molecule whose colour means nothing.
    pub fn first_distinct() -> Self {
        Self::uniform(from_hex(DISTINCT[0]))
    }

    /// One white material, which each particle tints with the file's colour.
    pub fn own() -> Self {
        Self {
            materials: vec![colors::white_material()],
            tints: Some(&colors::LINEAR_BYTES),
            ..Self::default()
        }
    }

    /// By element, or by type. Named types take their colours in the order of `type_names`.
    pub fn by_kind(
        structure: &Structure,
        drawn: &[u32],
        type_names: &[String],
        marks_ligands: bool,
    ) -> Self {
        // A type's colour follows from its number or name, so that it is the same in every frame.
        let entry = |kind: &Kind| match kind.element {
            Some(element) => (element.symbol().to_owned(), element.color()),
            None => {
                let place = || {
                    type_names
                        .iter()
                        .take(MOST_NAMED_TYPES)
                        .position(|name| *name == kind.name)
                };
                let by_name =
                    || place().unwrap_or_else(|| kind.name.bytes().map(usize::from).sum());
                let number = kind
                    .name
                    .parse()
                    .map_or_else(|_| by_name(), |number: usize| number.wrapping_sub(1));
                (kind.name.clone(), DISTINCT[number % DISTINCT.len()])
            }
        };
        let mut entries = Vec::from_iter(structure.kinds.iter().map(entry));
        let mut indices = structure.kind_of.clone();
        if marks_ligands {
            let classes = structure.residue_classes();
            for (particle, &residue) in structure.residue_of.iter().enumerate() {
                if classes[residue as usize] == ResidueClass::Ligand
                    && structure.element(particle) == Some(Element::CARBON)
                {
                    indices[particle] = entries.len() as u32;
                }
            }
            entries.push(("C (ligand)".to_owned(), LIGAND_CARBON));
        }
        let title = if structure.has_elements() {
            "Element"
        } else {
            "Type"
        };
        let mut coloring = Self::by_labels(title, entries, indices, drawn);
        if let Some(Legend::Key { entries, .. }) = &mut coloring.legend {
            entries.sort_by_key(|(name, _)| (name.parse::<u64>().ok(), name.clone()));
            entries.dedup();
        }
        coloring
    }

    pub fn by_chain(structure: &Structure, drawn: &[u32]) -> Self {
        let entries = structure
            .chains
            .iter()
            .cloned()
            .zip(DISTINCT.into_iter().cycle());
        let indices =
            (0..structure.positions.len()).map(|particle| structure.residue(particle).chain);
        Self::by_labels("Chain", entries.collect(), indices.collect(), drawn)
    }

    /// `states` are those of the residues.
    pub fn by_secondary(structure: &Structure, drawn: &[u32], states: &[Secondary]) -> Self {
        let classes = structure.residue_classes();
        let index = |&residue: &u32| match classes[residue as usize] {
            ResidueClass::Nucleic => SECONDARY.len() as u32 - 1,
            _ => states[residue as usize] as u32,
        };
        let entries = SECONDARY.map(|(name, color)| (name.to_owned(), color));
        Self::by_labels(
            "Structure",
            entries.into(),
            structure.residue_of.iter().map(index).collect(),
            drawn,
        )
    }

    /// By a column whose numbers stand for the structure's `classes`.
    pub fn by_class(structure: &Structure, drawn: &[u32], numbers: Numbers) -> Self {
        let entry = |class: usize| match structure.classes.get(class) {
            Some(&(name, color)) if !name.is_empty() => (name.to_owned(), color),
            _ => (format!("Class {class}"), DISTINCT[class % DISTINCT.len()]),
        };
        let indices =
            (0..structure.positions.len()).map(|particle| u32::from(numbers.at(particle) as u8));
        Self::by_labels(
            "Classification",
            (0..256).map(entry).collect(),
            indices.collect(),
            drawn,
        )
    }

    pub fn by_numbers(
        structure: &Structure,
        title: &str,
        numbers: Numbers,
        scale: &ColorScale,
    ) -> Self {
        let indices =
            (0..structure.positions.len()).map(|particle| scale.index(numbers.at(particle)));
        Self {
            materials: scale.colors.iter().copied().map(glossy).collect(),
            indices: indices.collect(),
            tints: None,
            legend: Some(scale.legend(title)),
        }
    }

    /// The key lists those of the `entries` that some of the `drawn` particles have.
    fn by_labels(
        title: &str,
        entries: Vec<(String, u32)>,
        indices: Vec<u32>,
        drawn: &[u32],
    ) -> Self {
        let mut is_used = vec![false; entries.len()];
        (drawn.iter()).for_each(|&particle| is_used[indices[particle as usize] as usize] = true);
        let entries = entries
            .into_iter()
            .map(|(name, color)| (name, from_hex(color)));
        let used = entries
            .clone()
            .zip(is_used)
            .filter(|(entry, is_used)| *is_used && !entry.0.is_empty());
        Self {
            legend: Some(Legend::Key {
                title: title.to_owned(),
                entries: used.map(|it| it.0).collect(),
            }),
            materials: entries.map(|(_, color)| glossy(color)).collect(),
            tints: None,
            indices,
        }
    }
}

/// Like plastic, and short of pure white so that light dies away between atoms.
pub fn glossy(color: Color) -> Material {
    Material {
        color: color * 0.9,
        roughness: 0.4,
        specular: 1.0,
        ..Material::default()
    }
}
