//! Deciding which particles are drawn in which style.

use std::sync::OnceLock;

use super::polymer::{self, Backbone};
use super::query::Query;
use super::residues::{ResidueClass, is_water};
use super::secondary;
use super::structure::{Secondary, Structure};
use crate::elements::Element;
use crate::options::selection::{Class, Field, Node, Term};
use crate::{ErrorKind, LoadError, LoadOptions, Result, Selection, Show, Style};

/// With more atoms than this, a preset draws no bonds, which would be too fine to see.
const MOST_BONDED_ATOMS: usize = 20_000;

/// One representation, with the options' own colouring and radius filled in.
pub struct Layer {
    pub show: Show,
    /// In order. A cartoon has only its guide atoms.
    pub atoms: Vec<u32>,
    /// Whether the preset chose it, so that nobody misses what it lacks.
    pub is_automatic: bool,
}

/// A structure's backbones and secondary structure, which are found when they are first needed.
pub struct Polymers<'a> {
    structure: &'a Structure,
    backbones: OnceLock<Vec<Backbone>>,
    secondary: OnceLock<Vec<Secondary>>,
}

impl<'a> Polymers<'a> {
    pub fn of(structure: &'a Structure) -> Self {
        Self {
            structure,
            backbones: OnceLock::new(),
            secondary: OnceLock::new(),
        }
    }

    pub fn backbones(&self) -> &[Backbone] {
        self.backbones
            .get_or_init(|| polymer::backbones(self.structure))
    }

    /// Of each residue.
    pub fn secondary(&self) -> &[Secondary] {
        self.secondary
            .get_or_init(|| secondary::assign(self.structure, self.backbones()))
    }

    /// The guide atoms among `atoms`. A modified residue, which `protein` does not pick, comes along
    /// with its neighbours, so that it leaves no gap.
    fn guides(&self, atoms: &[u32]) -> Vec<u32> {
        let mut is_picked = vec![false; self.structure.positions.len()];
        atoms
            .iter()
            .for_each(|&atom| is_picked[atom as usize] = true);
        let mut guides = Vec::new();
        for monomers in self.backbones().iter().map(|it| &it.monomers) {
            let is_picked = |index: usize| {
                monomers
                    .get(index)
                    .is_some_and(|it| is_picked[it.guide as usize])
            };
            let mut start = 0_usize;
            for run in monomers.chunk_by(|a, b| a.is_standard == b.is_standard) {
                let end = start + run.len();
                let sides = [
                    start.checked_sub(1),
                    Some(end).filter(|&end| end < monomers.len()),
                ];
                let comes_along = !run[0].is_standard && sides.into_iter().flatten().all(is_picked);
                guides.extend(
                    (start..end)
                        .filter(|&it| comes_along || is_picked(it))
                        .map(|it| monomers[it].guide),
                );
                start = end;
            }
        }
        guides.sort_unstable();
        guides
    }
}

/// The layers that the options make of the `selected` particles. `usual` is the preset's style for
/// what is no polymer, which a movie's first frame settles.
pub fn layers(
    query: &Query,
    polymers: &Polymers,
    selected: Vec<u32>,
    options: &LoadOptions,
    usual: &mut Option<Style>,
) -> Result<Vec<Layer>> {
    let structure = query.structure;
    let layer = |show: &Show, mut atoms: Vec<u32>, option: &str| {
        hide_water(structure, &mut atoms, show.select.as_ref(), options);
        if show.style == Style::Cartoon && !atoms.is_empty() {
            atoms = polymers.guides(&atoms);
            let is_dynamic = options.colors_follow_positions() && query.may_be_empty;
            if atoms.is_empty() && !is_dynamic {
                let cause = format!(
                    "{} cartoon finds no backbone of a protein or a nucleic acid",
                    options.name(option)
                );
                return Err(
                    LoadError::new(ErrorKind::Lacking, cause).advise("Try sticks or surface")
                );
            }
        }
        let show = Show {
            color_by: show.color_by.clone().or(options.color_by.clone()),
            radius: show.radius.or(options.radius),
            ..show.clone()
        };
        Ok(Layer {
            show,
            atoms,
            is_automatic: false,
        })
    };
    let mut layers = Vec::new();
    for show in &options.show {
        let mut atoms = selected.clone();
        if let Some(selection) = &show.select {
            atoms = query.particles(selection, &options.name("show"))?;
            atoms.retain(|atom| selected.binary_search(atom).is_ok());
        }
        layers.push(layer(show, atoms, "show")?);
    }
    let style = match options.style {
        Some(style) => style,
        None if !layers.is_empty() => return Ok(layers),
        None if options.preset.is_some() => {
            return Ok(of_preset(structure, polymers, selected, options, usual));
        }
        None if structure.volume.is_some() => Style::BallAndStick,
        None => Style::SpaceFilling,
    };
    layers.insert(0, layer(&Show::new(style), selected, "style")?);
    Ok(layers)
}

/// A preset leaves out water, unless that is asked for or is all there is.
fn hide_water(
    structure: &Structure,
    atoms: &mut Vec<u32>,
    own: Option<&Selection>,
    options: &LoadOptions,
) {
    let is_word = |term: &Term| matches!(term, Term::Word(word) if is_water(word.as_bytes()));
    let names_water = |node: &Node| match node {
        Node::List(Field::ResidueName, terms) => terms.iter().any(is_word),
        node => matches!(node, Node::Class(Class::Water)),
    };
    let is_wanted = own
        .into_iter()
        .chain(&options.select)
        .flat_map(Selection::nodes)
        .any(names_water)
        || options
            .residues
            .iter()
            .any(|name| is_water(name.as_bytes()));
    if options.preset.is_none() || is_wanted || structure.residues.is_empty() {
        return;
    }
    let classes = structure.residue_classes();
    let is_dry =
        |&atom: &u32| classes[structure.residue_of[atom as usize] as usize] != ResidueClass::Water;
    if atoms.iter().any(is_dry) {
        atoms.retain(is_dry);
    }
}

/// Polymers as cartoons, with their ligands as sticks and their ions as spheres. Anything else gets one style.
fn of_preset(
    structure: &Structure,
    polymers: &Polymers,
    mut atoms: Vec<u32>,
    options: &LoadOptions,
    usual: &mut Option<Style>,
) -> Vec<Layer> {
    hide_water(structure, &mut atoms, None, options);
    let layer =
        |style: Style, atoms: Vec<u32>, color_by: Option<&str>, radius: Option<f64>| Layer {
            show: Show {
                color_by: color_by.map(String::from),
                radius,
                ..Show::new(style)
            },
            atoms,
            is_automatic: true,
        };
    let (guides, color_by) = (polymers.guides(&atoms), options.color_by.as_deref());
    // A few residues, as of a binding site, are better seen atom by atom.
    let residue_of = |atom: u32| structure.residue_of[atom as usize];
    if !guides
        .array_windows()
        .any(|&[a, _, _, d]| residue_of(d) - residue_of(a) == 3)
    {
        let style = *usual.get_or_insert_with(|| usual_style(structure, &atoms));
        // A bare cloud shows its shape by its height.
        let is_bare =
            structure.kinds.is_empty() && structure.colors.is_empty() && !structure.is_mesh;
        return vec![layer(
            style,
            atoms,
            color_by.or(is_bare.then_some("z")),
            options.radius,
        )];
    }

    let mut in_cartoon = vec![false; structure.residues.len()];
    let monomers = polymers.backbones().iter().flat_map(|it| &it.monomers);
    monomers.for_each(|it| in_cartoon[it.residue as usize] = it.is_standard);
    let classes = structure.residue_classes();
    // A stray amino acid is mostly a piece of the chain, where its neighbours were not resolved.
    atoms.retain(|&atom| {
        !in_cartoon[residue_of(atom) as usize]
            && classes[residue_of(atom) as usize] != ResidueClass::Protein
    });
    let (ions, ligands) = atoms
        .into_iter()
        .partition(|&atom| classes[residue_of(atom) as usize] == ResidueClass::Ion);
    // These would leave a ligand without a colour of its own.
    let is_of_polymers = |name: &&str| {
        ["chain", "residue", "secondary"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    };
    let of_atoms = color_by.filter(|name| !is_of_polymers(name));
    let all = [
        layer(Style::Cartoon, guides, color_by, None),
        layer(Style::Sticks, ligands, of_atoms, options.radius),
        layer(
            Style::SpaceFilling,
            ions,
            of_atoms,
            options.radius.or(Some(1.0)),
        ),
    ];
    all.into_iter()
        .filter(|layer| !layer.atoms.is_empty())
        .collect()
}

/// Balls and sticks, unless the atoms form no molecules or are too many.
fn usual_style(structure: &Structure, atoms: &[u32]) -> Style {
    let forms_bonds = |element: Element| !element.is_metal() && !element.is_noble_gas();
    let has_bonds = !structure.bonds.is_empty()
        || structure
            .kinds
            .iter()
            .filter_map(|kind| kind.element)
            .any(forms_bonds);
    match structure.volume.is_some() || (has_bonds && atoms.len() <= MOST_BONDED_ATOMS) {
        true => Style::BallAndStick,
        false => Style::SpaceFilling,
    }
}
