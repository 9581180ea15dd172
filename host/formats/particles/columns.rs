//! The body of an XYZ or LAMMPS frame: a particle on each line, in named columns.

use std::ops::Range;

use nalgebra::Point3;

use super::lines::Span;
use super::request::Request;
use crate::molecule::{Interner, Labels, Structure, kinds_of_labels};
use crate::text::quote;
use crate::{LoadError, Result, colors, reserve};

/// What a column is used for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Unused,
    Kind,
    Position(usize),
    Radius,
    Diameter,
    /// A channel of sRGB, as a fraction or a byte.
    Color(usize),
}

#[derive(Default)]
pub struct Columns {
    pub roles: Vec<Role>,
    /// The columns that can be coloured by. Several at once stand for their vector's length.
    pub names: Vec<(String, Range<usize>)>,
    /// What the [`Role::Kind`] column holds.
    pub labels: Labels,
}

impl Columns {
    /// Reads `count` of the `lines`, which the caller has seen to be there.
    pub fn read<'a>(
        &self,
        lines: impl Iterator<Item = Span<'a>>,
        count: usize,
        request: Request,
    ) -> Result<Structure> {
        let id = self.names.iter().find(|(name, _)| name == "id");
        let needs_order = request.options.trajectory.is_some() || request.options.fit.is_some();
        let Some((_, id)) = id.filter(|_| needs_order) else {
            return self.read_in_order(lines.take(count), count, request);
        };
        // LAMMPS writes each frame of a dump in any order, but DCD and XTC in that of `id`.
        let with_id = |line: Span<'a>| {
            let word = line.words().nth(id.start);
            Ok((
                word.ok_or_else(|| too_short(line, id.end))?
                    .number("an id")?,
                line,
            ))
        };
        let mut lines = lines.take(count).map(with_id).collect::<Result<Vec<_>>>()?;
        lines.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.read_in_order(lines.into_iter().map(|(_, line)| line), count, request)
    }

    fn read_in_order<'a>(
        &self,
        lines: impl Iterator<Item = Span<'a>>,
        count: usize,
        request: Request,
    ) -> Result<Structure> {
        let (mut values, wanted) = request.columns(|wanted| {
            let (_, range) =
                (self.names.iter()).find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            // Types may be words, and are known as kinds.
            Some(range.clone())
                .filter(|range| wanted != "type" || self.roles[range.start] != Role::Kind)
        });
        let last_used = self.roles.iter().rposition(|&role| role != Role::Unused);
        let ends = wanted
            .iter()
            .map(|range| range.end)
            .chain(last_used.map(|last| last + 1));
        let roles = &self.roles[..ends.max().unwrap_or(0)];
        let has_colors = roles.contains(&Role::Color(0));

        let (mut structure, mut kinds) = (Structure::default(), Interner::default());
        let mut colors = Vec::new();
        reserve(&mut structure.positions, count, "particles")?;
        for line in lines {
            let (mut position, mut color) = (Point3::origin(), [0.0; 3]);
            let mut words = line.words();
            for (index, &role) in roles.iter().enumerate() {
                let word = words.next().ok_or_else(|| too_short(line, roles.len()))?;
                match role {
                    Role::Unused => {}
                    Role::Kind => structure.kind_of.push(kinds.index(word.bytes)),
                    Role::Position(axis) => position[axis] = word.number("a coordinate")?,
                    Role::Radius => structure.radii.push(size(word)?),
                    Role::Diameter => structure.radii.push(size(word)? / 2.0),
                    Role::Color(channel) => color[channel] = word.number("a colour")? as f32,
                }
                for (column, range) in values
                    .iter_mut()
                    .zip(&wanted)
                    .filter(|it| it.1.contains(&index))
                {
                    let number = word.any_number("a number to colour or select by")?;
                    match column.values.last_mut().filter(|_| index > range.start) {
                        Some(length) => *length = libm::hypot(*length, number),
                        None => column.values.push(number),
                    }
                }
            }
            structure.positions.push(position);
            colors.extend(has_colors.then_some(color));
        }
        structure.values = values;

        structure.colors = colors::to_bytes(colors.iter().copied());
        let kinds = kinds_of_labels(&kinds.values, self.labels, &mut structure.warnings);
        structure.set_kinds(kinds);
        if let Some((name, _)) = self.names.iter().find(|(name, _)| describes_shape(name)) {
            structure.warnings.add_distinct(&format!(
                "the particles' shapes and orientations ({}) are ignored, and they are drawn as spheres",
                quote(name.as_bytes())
            ));
        }
        structure.columns = self.names.iter().map(|(name, _)| name.clone()).collect();
        Ok(structure)
    }
}

/// Whether a column holds a part of an ellipsoid's size or orientation, as LAMMPS, its users and
/// OVITO call them.
fn describes_shape(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words = ["shape", "quat", "orient", "diameter[", "semiax"];
    words.iter().any(|word| name.contains(word)) || name == "c_q[4]"
}

fn size(word: Span) -> Result<f64> {
    match word.number("a size")? {
        size if size >= 0.0 => Ok(size),
        _ => Err(word.unexpected("a size of 0 or more")),
    }
}

#[cold]
fn too_short(line: Span, needed: usize) -> LoadError {
    line.unexpected(&format!("{needed} columns"))
}
