//! Biological assemblies, from `REMARK 350`.

use crate::Result;
use crate::molecule::{Assembly, Part};
use crate::particles::lines::Span;
use crate::particles::sites::operator;
use crate::text::to_text;

pub fn assemblies(remarks: &[Span]) -> Result<Vec<Assembly>> {
    let mut assemblies: Vec<Assembly> = Vec::new();
    let mut rows = Vec::new();
    for line in remarks {
        let text = to_text(line.columns(11, 80).bytes);
        if let Some(name) = text.strip_prefix("BIOMOLECULE:") {
            assemblies.push(Assembly::named(name.trim()));
        } else if let Some((before, chains)) = text.split_once("CHAINS:") {
            let chains = chains.split([',', ' ']).filter(|chain| !chain.is_empty());
            // A chain without a name is listed as NULL.
            let chains = chains.map(|chain| chain.replace("NULL", ""));
            let part = part(&mut assemblies, !before.starts_with("AND"));
            part.units.get_or_insert_default().extend(chains);
        } else if text.starts_with("BIOMT") {
            let expected = format!("BIOMT{}", rows.len() + 1);
            if !text.starts_with(&expected) {
                return Err(line.unexpected(&expected));
            }
            rows.push(row(*line)?);
            if let [x, y, z] = rows[..] {
                part(&mut assemblies, false)
                    .operators
                    .push(operator([x, y, z], *line)?);
                rows.clear();
            }
        }
    }
    match remarks.last() {
        Some(line) if !rows.is_empty() => Err(line.error("the last BIOMT matrix is cut short")),
        _ => Ok(assemblies),
    }
}

/// The part that is being read, or a new one.
fn part(assemblies: &mut Vec<Assembly>, is_new: bool) -> &mut Part {
    if assemblies.is_empty() {
        assemblies.push(Assembly::named("1"));
    }
    let last = assemblies.len() - 1;
    let parts = &mut assemblies[last].parts;
    if is_new || parts.is_empty() {
        parts.push(Part::default());
    }
    let last = parts.len() - 1;
    &mut parts[last]
}

/// The four numbers after the operator's own, by words or else by columns.
fn row(line: Span) -> Result<[f64; 4]> {
    let words: Vec<_> = line.columns(24, 72).words().map(Span::try_number).collect();
    if let [Some(x), Some(y), Some(z), Some(shift)] = words[..] {
        return Ok([x, y, z, shift]);
    }
    let field = |first, last| {
        line.columns(first, last)
            .number("a number of a BIOMT matrix")
    };
    Ok([
        field(24, 33)?,
        field(34, 43)?,
        field(44, 53)?,
        field(54, 68)?,
    ])
}
