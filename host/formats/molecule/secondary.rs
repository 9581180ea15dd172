//! Secondary structure: from a file's records, or from hydrogen bonds as DSSP finds it (Kabsch and
//! Sander, 1983).

use std::ops::ControlFlow;

use foldhash::HashMap;
use nalgebra::Point3;
use rayon::prelude::*;

use super::neighbors::PointTree;
use super::polymer::Backbone;
use super::structure::{Residue, Secondary, Structure};

/// The partial charges of C=O and N-H times the factor for kcal/mol, with lengths in ångströms.
const COUPLING: f64 = 0.42 * 0.20 * 332.0;
/// A hydrogen bond has less energy than this.
const WEAKEST_BOND: f64 = -0.5;
/// Residues whose Cα atoms are farther apart form no bond.
const REACH: f64 = 9.0;
/// No protein has so many residues within that reach. More would make the search quadratic.
const MOST_NEIGHBORS: usize = 128;

/// The secondary structure of each residue.
pub fn assign(structure: &Structure, backbones: &[Backbone]) -> Vec<Secondary> {
    if !structure.secondary.is_empty() {
        return from_records(structure);
    }
    let peptides = peptides(structure, backbones);
    let mut of_residues = vec![Secondary::Coil; structure.residues.len()];
    for (peptide, state) in peptides.iter().zip(Bonds::find(&peptides).states()) {
        of_residues[peptide.residue as usize] = state;
    }
    of_residues
}

fn from_records(structure: &Structure) -> Vec<Secondary> {
    let records = structure.secondary.iter();
    let starts: HashMap<_, _> = records
        .map(|it| ((it.chain.as_str(), it.first), it))
        .collect();
    let mut open = None;
    let state = |residue: &Residue| {
        let (chain, place) = (
            &structure.chains[residue.chain as usize],
            (residue.number?, residue.insertion),
        );
        open = starts.get(&(chain.as_str(), place)).or(open);
        // The record's last residue may be missing from the file.
        let record = open
            .take()
            .filter(|it| it.chain == *chain && place.0 <= it.last.0.max(it.first.0))?;
        open = Some(record).filter(|it| it.last != place);
        Some(record.kind)
    };
    structure
        .residues
        .iter()
        .map(state)
        .map(Option::unwrap_or_default)
        .collect()
}

struct Peptide {
    residue: u32,
    /// The same number for all residues of an unbroken run.
    run: usize,
    alpha: Point3<f64>,
    nitrogen: Point3<f64>,
    carbon: Point3<f64>,
    oxygen: Point3<f64>,
    /// Proline has none, and that of a run's first residue has no known place.
    hydrogen: Option<Point3<f64>>,
}

/// The amino acids that have a whole backbone.
fn peptides(structure: &Structure, backbones: &[Backbone]) -> Vec<Peptide> {
    let position = |atom: u32| structure.positions[atom as usize];
    let runs = backbones
        .iter()
        .flat_map(|it| it.monomers.split(|it| it.peptide.is_none()));
    let mut peptides: Vec<Peptide> = Vec::new();
    for (run, monomer) in runs
        .enumerate()
        .flat_map(|(run, all)| all.iter().map(move |it| (run, it)))
    {
        let [nitrogen, carbon, oxygen] = monomer.peptide.expect("runs end at others").map(position);
        let name = structure.residues[monomer.residue as usize].name;
        let is_proline = structure.residue_names[name as usize] == "PRO";
        let before = peptides.last().filter(|it| it.run == run && !is_proline);
        peptides.push(Peptide {
            hydrogen: before.map(|it| nitrogen + (it.carbon - it.oxygen).normalize()),
            residue: monomer.residue,
            alpha: position(monomer.guide),
            run,
            nitrogen,
            carbon,
            oxygen,
        });
    }
    peptides
}

struct Bonds<'a> {
    peptides: &'a [Peptide],
    /// For each N-H, the two C=O that it is bonded to most strongly.
    acceptors: Vec<[Option<u32>; 2]>,
}

/// Two residues that face each other in a sheet; the first is the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Bridge {
    residues: [usize; 2],
    is_parallel: bool,
}

impl<'a> Bonds<'a> {
    fn find(peptides: &'a [Peptide]) -> Self {
        let tree = PointTree::new(peptides.iter().map(|it| it.alpha).zip(0..));
        let acceptors = |(index, donor): (usize, &Peptide)| {
            let (mut best, mut seen) = ([(WEAKEST_BOND, None); 2], 0);
            let Some(hydrogen) = donor.hydrogen else {
                return [None; 2];
            };
            let _ = tree.visit_within(donor.alpha, REACH, |other| {
                let Peptide { carbon, oxygen, .. } = peptides[other as usize];
                let pull =
                    |atom: Point3<f64>| 1.0 / (oxygen - atom).norm() - 1.0 / (carbon - atom).norm();
                let energy = COUPLING * (pull(donor.nitrogen) - pull(hydrogen));
                if energy < best[1].0 && !(index - 1..=index).contains(&(other as usize)) {
                    best[1] = (energy, Some(other));
                    best.sort_by(|a, b| a.0.total_cmp(&b.0));
                }
                seen += 1;
                if seen < MOST_NEIGHBORS {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
            best.map(|(_, acceptor)| acceptor)
        };
        Self {
            acceptors: peptides.par_iter().enumerate().map(acceptors).collect(),
            peptides,
        }
    }

    /// Whether the C=O of the first residue is bonded to the N-H of the second.
    fn has(&self, acceptor: usize, donor: usize) -> bool {
        (self.acceptors.get(donor)).is_some_and(|it| it.contains(&Some(acceptor as u32)))
    }

    fn is_unbroken(&self, first: usize, last: usize) -> bool {
        let run = |index: usize| Some(self.peptides.get(index)?.run);
        run(first).is_some() && run(first) == run(last)
    }

    /// In order.
    fn bridges(&self) -> Vec<Bridge> {
        let mut bridges = Vec::new();
        for (donor, acceptors) in self.acceptors.iter().enumerate() {
            for acceptor in acceptors.iter().flatten().map(|&it| it as usize) {
                let patterns = [
                    (self.has(donor, acceptor + 2), acceptor + 1, donor, true),
                    (self.has(donor, acceptor), acceptor, donor, false),
                    (
                        donor > 1 && self.has(donor - 2, acceptor + 2),
                        acceptor + 1,
                        donor - 1,
                        false,
                    ),
                ];
                let is_inner = |index: usize| index > 0 && self.is_unbroken(index - 1, index + 1);
                for (is_there, i, j, is_parallel) in patterns {
                    if is_there && i.abs_diff(j) > 2 && is_inner(i) && is_inner(j) {
                        bridges.push(Bridge {
                            residues: [i.min(j), i.max(j)],
                            is_parallel,
                        });
                    }
                }
            }
        }
        bridges.sort_unstable();
        bridges.dedup();
        bridges
    }

    /// α, 3₁₀ and π helices count as one, and a lone bridge as coil.
    fn states(&self) -> Vec<Secondary> {
        let mut states = vec![Secondary::Coil; self.peptides.len()];
        let bridges = self.bridges();
        for (index, first) in bridges.iter().enumerate() {
            // A ladder goes on over a bulge of up to four residues on one strand and one on the other.
            let [i, j] = first.residues;
            for second in bridges[index + 1..]
                .iter()
                .take_while(|it| it.residues[0] <= i + 5)
            {
                let [k, l] = second.residues;
                let (low, high) = if first.is_parallel { (j, l) } else { (l, j) };
                if second.is_parallel == first.is_parallel
                    && k > i
                    && (low..=low + 5).contains(&high)
                    && (k - i).min(high - low) <= 2
                    && self.is_unbroken(i, k)
                    && self.is_unbroken(low, high)
                {
                    states[i..=k].fill(Secondary::Strand);
                    states[low..=high].fill(Secondary::Strand);
                }
            }
        }
        // Two turns in a row make a helix. An α helix wins over a strand, and the others give way.
        for pitch in [4, 3, 5] {
            let turns = |start: usize| {
                self.has(start, start + pitch) && self.is_unbroken(start, start + pitch)
            };
            let before = states.clone();
            let is_free = |state: &Secondary| match pitch {
                3 => *state == Secondary::Coil,
                _ => pitch == 4 || *state != Secondary::Strand,
            };
            for start in (1..states.len()).filter(|&start| turns(start - 1) && turns(start)) {
                if before[start..start + pitch].iter().all(is_free) {
                    states[start..start + pitch].fill(Secondary::Helix);
                }
            }
        }
        states
    }
}
