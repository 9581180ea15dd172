//! Evaluating a selection.

use rayon::prelude::*;

use super::neighbors::PointTree;
use super::residues::ResidueClass;
use super::structure::Structure;
use crate::elements::Element;
use crate::options::selection::{Class, Field, Node, Selection, Term};
use crate::text::{listing, quote};
use crate::{ErrorKind, LoadError, Result};

const PEPTIDE_BACKBONE: [&str; 4] = ["N", "CA", "C", "O"];
const NUCLEIC_BACKBONE: [&str; 10] = [
    "P", "OP1", "OP2", "O1P", "O2P", "O5'", "C5'", "C4'", "C3'", "O3'",
];

/// Evaluates selections on one structure.
pub struct Query<'a> {
    pub structure: &'a Structure,
    /// The particles that could be drawn, in order. No others are ever picked.
    pub drawable: &'a [u32],
    /// Whether this is a movie's frame, in which a selection by place or value may find nothing.
    pub may_be_empty: bool,
}

impl Query<'_> {
    /// The particles that a selection picks, in order. An error calls it `option`.
    pub fn particles(&self, selection: &Selection, option: &str) -> Result<Vec<u32>> {
        let is_picked = self.mask(&selection.root)?;
        let mut picked = self.drawable.to_vec();
        picked.retain(|&particle| is_picked[particle as usize]);
        if !picked.is_empty() || (self.may_be_empty && selection.is_dynamic()) {
            return Ok(picked);
        }
        let cause = format!("{option} {} matches no atom", selection.quoted());
        let error = LoadError::new(ErrorKind::Lacking, cause);
        Err(
            match selection.nodes().find_map(|node| self.explain(node)) {
                Some(advice) => error.advise(advice),
                None => error,
            },
        )
    }

    /// What the file has in place of a list's terms, if none of them occurs.
    fn explain(&self, node: &Node) -> Option<String> {
        let (Node::List(field, _), structure) = (node, self.structure) else {
            return None;
        };
        (!self.mask(node).ok()?.contains(&true)).then_some(())?;
        let kinds = || structure.kinds.iter();
        let known = match field {
            Field::Name if !structure.names.is_empty() => listing(&structure.names),
            Field::Name | Field::Type => listing(kinds().map(|kind| &kind.name)),
            Field::Element => listing(kinds().filter_map(|kind| Some(kind.element?.symbol()))),
            Field::ResidueName => listing(&structure.residue_names),
            Field::Chain => listing(&structure.chains),
            _ => return None,
        };
        Some(match (field.keyword(), known.as_str()) {
            (keyword, "") => format!("The file gives no `{keyword}`"),
            (keyword, known) => format!("The file's choices for `{keyword}` are {known}"),
        })
    }

    fn each(&self, test: impl Fn(usize) -> bool + Sync + Send) -> Vec<bool> {
        let particles = (0..self.structure.positions.len()).into_par_iter();
        particles.with_min_len(4096).map(test).collect()
    }

    /// Spreads a test of the items of a table over the particles that refer to them.
    fn by_table<T>(&self, items: &[T], item_of: &[u32], test: impl Fn(&T) -> bool) -> Vec<bool> {
        let passes: Vec<_> = items.iter().map(test).collect();
        self.each(|particle| item_of.get(particle).is_some_and(|&it| passes[it as usize]))
    }

    fn mask(&self, node: &Node) -> Result<Vec<bool>> {
        let structure = self.structure;
        let join = |parts: &[Node], join: fn(&mut bool, bool)| {
            parts[1..]
                .iter()
                .try_fold(self.mask(&parts[0])?, |mut all, part| {
                    all.iter_mut()
                        .zip(self.mask(part)?)
                        .for_each(|(a, b)| join(a, b));
                    Ok(all)
                })
        };
        let picked = |part: &Node| -> Result<_> {
            let mask = self.mask(part)?;
            Ok(self
                .drawable
                .iter()
                .map(|&it| it as usize)
                .filter(move |&it| mask[it]))
        };
        // Without residues, each particle is a group of its own.
        let same = |part: &Node, count: usize, group: &(dyn Fn(usize) -> u32 + Sync)| {
            if structure.residues.is_empty() {
                return self.mask(part);
            }
            let mut has = vec![false; count];
            picked(part)?.for_each(|particle| has[group(particle) as usize] = true);
            Ok(self.each(|particle| has[group(particle) as usize]))
        };
        match node {
            Node::Class(class) => Ok(self.class(*class)),
            Node::List(field, terms) => self.list(field, terms),
            Node::Compare(field, sides, limit) => self.numbers(field, |value| {
                (value.partial_cmp(limit)).is_some_and(|side| sides[(side as i8 + 1) as usize])
            }),
            Node::Not(part) => Ok(self.mask(part)?.into_iter().map(|it| !it).collect()),
            Node::And(parts) => join(parts, |a, b| *a &= b),
            Node::Or(parts) => join(parts, |a, b| *a |= b),
            Node::Within(distance, part) => {
                let tree = PointTree::new(picked(part)?.map(|it| (structure.positions[it], 0)));
                Ok(self
                    .each(|particle| tree.has_any_within(structure.positions[particle], *distance)))
            }
            Node::SameResidue(part) => same(part, structure.residues.len(), &|it| {
                structure.residue_of[it]
            }),
            Node::SameChain(part) => same(part, structure.chains.len(), &|it| {
                structure.residue(it).chain
            }),
        }
    }

    fn class(&self, class: Class) -> Vec<bool> {
        let (structure, classes) = (self.structure, self.structure.residue_classes());
        let class_of =
            |particle: usize| Some(classes[*structure.residue_of.get(particle)? as usize]);
        let is_named = |particle: usize, names: &[&str]| {
            let name = structure.name_of.get(particle);
            name.is_some_and(|&name| names.contains(&structure.names[name as usize].as_str()))
        };
        self.each(|particle| match (class, class_of(particle)) {
            (Class::Hydrogen, _) => structure.element(particle) == Some(Element::HYDROGEN),
            (Class::Backbone, Some(ResidueClass::Protein)) => is_named(particle, &PEPTIDE_BACKBONE),
            (Class::Backbone, Some(ResidueClass::Nucleic)) => is_named(particle, &NUCLEIC_BACKBONE),
            (Class::Sidechain, Some(ResidueClass::Protein)) => {
                !is_named(particle, &PEPTIDE_BACKBONE)
                    && !is_named(particle, &["H", "HN", "HA", "OXT"])
            }
            (Class::All, _)
            | (Class::Protein, Some(ResidueClass::Protein))
            | (Class::Nucleic, Some(ResidueClass::Nucleic))
            | (Class::Water, Some(ResidueClass::Water))
            | (Class::Ion, Some(ResidueClass::Ion))
            | (Class::Ligand, Some(ResidueClass::Ligand)) => true,
            _ => false,
        })
    }

    fn list(&self, field: &Field, terms: &[Term]) -> Result<Vec<bool>> {
        let structure = self.structure;
        let Structure {
            kinds,
            kind_of,
            residues,
            residue_of,
            ..
        } = structure;
        let has = |name: &str, is_same: fn(&str, &str) -> bool| {
            terms.iter().any(|term| matches(term, name, is_same))
        };
        let exactly = |name: &str| has(name, |a, b| a == b);
        let in_any_case = |name: &str| has(name, str::eq_ignore_ascii_case);
        Ok(match field {
            Field::Name if !structure.names.is_empty() => {
                self.by_table(&structure.names, &structure.name_of, |name| exactly(name))
            }
            Field::Type if structure.column("type").is_some() => {
                let named = self.by_table(kinds, kind_of, |kind| exactly(&kind.name));
                let numbered = self.list(&Field::Column("type".into()), terms)?;
                named
                    .into_iter()
                    .zip(numbered)
                    .map(|(a, b)| a | b)
                    .collect()
            }
            Field::Name | Field::Type => self.by_table(kinds, kind_of, |kind| exactly(&kind.name)),
            Field::Element => self.by_table(kinds, kind_of, |kind| {
                kind.element
                    .is_some_and(|element| in_any_case(element.symbol()))
            }),
            Field::ResidueName => {
                let passes =
                    Vec::from_iter(structure.residue_names.iter().map(|it| in_any_case(it)));
                self.by_table(residues, residue_of, |residue| {
                    passes[residue.name as usize]
                })
            }
            Field::Chain => {
                let passes = Vec::from_iter(structure.chains.iter().map(|it| exactly(it)));
                self.by_table(residues, residue_of, |residue| {
                    passes[residue.chain as usize]
                })
            }
            Field::ResidueNumber => {
                let spans = Vec::from_iter(terms.iter().filter_map(ends).map(|[first, last]| {
                    // MDAnalysis writes a range as `1:10`.
                    if first == last {
                        first.replace(':', "-")
                    } else {
                        format!("{first}-{last}")
                    }
                }));
                self.by_table(residues, residue_of, |it| {
                    spans.iter().any(|span| it.has_number(span))
                })
            }
            Field::Index | Field::Column(_) => {
                let range =
                    |[first, last]: [&str; 2]| Some(first.parse().ok()?..=last.parse().ok()?);
                let ranges = Vec::from_iter(terms.iter().filter_map(ends).filter_map(range));
                self.numbers(field, |value| ranges.iter().any(|it| it.contains(&value)))?
            }
        })
    }

    fn numbers(&self, field: &Field, test: impl Fn(f64) -> bool + Sync) -> Result<Vec<bool>> {
        let structure = self.structure;
        Ok(match (field, structure.numbers(field.keyword())) {
            (Field::Index, _) => {
                self.each(|particle| test(structure.source_of(particle as u32).into()))
            }
            (Field::ResidueNumber, _) => {
                self.by_table(&structure.residues, &structure.residue_of, |it| {
                    it.number.is_some_and(|number| test(number as f64))
                })
            }
            (_, Some(numbers)) => self.each(|particle| test(numbers.at(particle))),
            (Field::Type, None) => self.by_table(&structure.kinds, &structure.kind_of, |kind| {
                kind.name.parse().is_ok_and(&test)
            }),
            (_, None) => {
                let name = quote(field.keyword().as_bytes());
                let columns = structure.columns.iter().map(String::as_str);
                let advice = format!(
                    "The columns are {}",
                    listing(["x", "y", "z"].into_iter().chain(columns))
                );
                let cause = format!("there is no column of numbers {name} to select by");
                return Err(LoadError::new(ErrorKind::Lacking, cause).advise(advice));
            }
        })
    }
}

/// The first and the last value that a term stands for.
fn ends(term: &Term) -> Option<[&str; 2]> {
    match term {
        Term::Word(word) => Some([word, word]),
        Term::Range(first, last) => Some([first, last]),
        Term::Pattern(_) => None,
    }
}

/// A range of names goes by number if they are numbers, and else by the alphabet.
fn matches(term: &Term, name: &str, is_same: fn(&str, &str) -> bool) -> bool {
    match term {
        Term::Word(word) => is_same(word, name),
        Term::Pattern(pattern) => pattern.is_match(name),
        Term::Range(first, last) => match [first, last, name].map(str::parse::<i64>) {
            [Ok(first), Ok(last), number] => number.is_ok_and(|it| (first..=last).contains(&it)),
            _ => (first.as_str()..=last.as_str()).contains(&name),
        },
    }
}
