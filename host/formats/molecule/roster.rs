//! The labels of a structure, which outlive it so that a viewer can name what is clicked.

use std::fmt;
use std::mem::take;
use std::sync::Arc;

use super::structure::Structure;
use gridray_scene::Roster;

/// It has no positions.
struct LabelsOnly(Structure);

/// Moves the labels out of a structure that has been drawn, which costs no copy.
pub fn take_roster(structure: &mut Structure) -> Arc<dyn Roster> {
    Arc::new(LabelsOnly(Structure {
        kind_of: take(&mut structure.kind_of),
        residue_of: take(&mut structure.residue_of),
        name_of: take(&mut structure.name_of),
        sources: take(&mut structure.sources),
        names: take(&mut structure.names),
        kinds: take(&mut structure.kinds),
        residues: take(&mut structure.residues),
        residue_names: take(&mut structure.residue_names),
        chains: take(&mut structure.chains),
        columns: take(&mut structure.columns),
        ..Structure::default()
    }))
}

impl Roster for LabelsOnly {
    fn describe(&self, particle: u32) -> (String, Vec<(&'static str, String)>) {
        let structure = &self.0;
        let first_copy = structure.sources.iter().position(|&it| it == particle);
        let at = first_copy.unwrap_or(particle as usize);
        let kind = structure.kind_of.get(at);
        let (mut title, mut details) = match kind.map(|&kind| &structure.kinds[kind as usize]) {
            None => ("Point".to_owned(), Vec::new()),
            Some(kind) => match kind.element {
                Some(element) => (
                    kind.name.clone(),
                    vec![("Element", element.symbol().into())],
                ),
                None => (format!("Type {}", kind.name), Vec::new()),
            },
        };
        if let Some(&name) = structure.name_of.get(at) {
            title.clone_from(&structure.names[name as usize]);
        }
        if at < structure.residue_of.len() {
            let residue = structure.residue(at);
            let mut name = structure.residue_names[residue.name as usize].clone();
            name.extend(residue.number.map(|number| format!(" {number}")));
            name.extend((residue.insertion != 0).then_some(char::from(residue.insertion)));
            title += &format!(" in {name}");
            let chain = structure.chains.get(residue.chain as usize);
            let chain = chain.filter(|chain| !chain.trim().is_empty());
            details.extend(chain.map(|chain| ("Chain", chain.clone())));
        }
        details.push(("Index", particle.to_string()));
        (title, details)
    }

    fn colorings(&self) -> Vec<String> {
        self.0.colorings().map(String::from).collect()
    }
}

impl fmt::Debug for LabelsOnly {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("LabelsOnly").finish_non_exhaustive()
    }
}

impl Structure {
    /// All that `color_by` may name.
    pub fn colorings(&self) -> impl Iterator<Item = &str> {
        let labels = [
            ("element", self.kinds.len()),
            ("chain", self.chains.len()),
            ("residue", self.residues.len()),
            ("secondary", self.residues.len()),
        ];
        let labels = labels.into_iter().filter(|it| it.1 > 0).map(|it| it.0);
        (labels.chain(["x", "y", "z"])).chain(self.columns.iter().map(String::as_str))
    }
}
