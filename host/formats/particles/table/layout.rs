//! Choosing the columns of a table that hold the position and the colour.

use super::head::Head;
use super::names;
use super::rows::{is_missing, is_numeric, number};
use crate::particles::request::Request;
use crate::text::{listing, quote};
use crate::{ErrorKind, LoadError, Result};

pub struct Layout {
    /// Each column's name, or else its number from 1.
    pub names: Vec<String>,
    /// The columns of x, y and perhaps z.
    pub axes: Vec<usize>,
    /// Whether the names or the user said so.
    pub are_axes_named: bool,
    /// The columns of red, green and blue, if the names or the user say.
    pub channels: Option<[usize; 3]>,
    /// The columns among which [`guess_channels`] is to look for them otherwise.
    pub unnamed: Vec<usize>,
}

impl Layout {
    pub fn new(head: &Head, request: Request) -> Result<Self> {
        let keys: Vec<_> = head.names.iter().map(|name| names::key(name)).collect();
        let name = |column: usize| match head.names.get(column) {
            Some(name) if !name.is_empty() => name.clone(),
            _ => (column + 1).to_string(),
        };
        let mut layout = Self {
            names: (0..head.width).map(name).collect(),
            axes: Vec::new(),
            are_axes_named: true,
            channels: names::channels(&keys),
            unnamed: Vec::new(),
        };
        let plane = names::plane(&keys);
        if !request.options.columns.is_empty() {
            layout.choose(request)?;
        } else if let (Some([x, y]), Some(z)) = (plane, names::height(&keys)) {
            layout.axes = vec![x, y, z];
        } else {
            layout.guess_axes(head, &keys, plane);
            if layout.axes.len() < 3 && plane.is_none() {
                let found = quote(head.first.bytes.trim_ascii());
                return Err(head
                    .first
                    .error(format!("expected 3 numbers, as x y z, found {found}")));
            }
        }
        if layout.channels.is_none() && plane.is_none() {
            let after = layout.axes.iter().max().map_or(0, |last| last + 1);
            layout.unnamed = (after..head.width.min(after + 6)).collect();
        }
        Ok(layout)
    }

    /// The column of that name, whatever its case and units, or of that number.
    pub fn find(&self, term: &str) -> Option<usize> {
        let (term, names) = (term.trim(), || self.names.iter());
        let key = Some(names::key(term)).filter(|key| !key.is_empty());
        (names().position(|name| name == term))
            .or_else(|| names().position(|name| name.eq_ignore_ascii_case(term)))
            .or_else(|| names().position(|name| Some(names::key(name)) == key))
            .or_else(|| term.parse::<usize>().ok()?.checked_sub(1))
            .filter(|&column| column < self.names.len())
    }

    fn choose(&mut self, request: Request) -> Result<()> {
        let (terms, option) = (&request.options.columns, request.options.name("columns"));
        let lacking = |cause: String| {
            let advice = format!("The columns are {}", listing(&self.names));
            LoadError::new(ErrorKind::Lacking, cause).advise(advice)
        };
        let find = |term: &String| {
            let missing = || format!("{option} {} names no column", quote(term.as_bytes()));
            self.find(term).ok_or_else(|| lacking(missing()))
        };
        self.axes = terms.iter().map(find).collect::<Result<_>>()?;
        match self.axes[..] {
            [_, _] | [_, _, _] => {}
            [_, _, _, red, green, blue] => self.channels = Some([red, green, blue]),
            _ => {
                let cause = format!("{option} needs the columns of x,y or x,y,z or x,y,z,r,g,b");
                return Err(lacking(cause));
            }
        }
        self.axes.truncate(3);
        Ok(())
    }

    /// Takes the first columns of numbers for the axes that no name gives. An index does not count.
    fn guess_axes(&mut self, head: &Head, keys: &[String], plane: Option<[usize; 2]>) {
        let is_empty = |column: usize| head.column(column).all(<[u8]>::is_empty);
        let is_taken = |column: &usize| {
            (plane.iter().flatten().chain(self.channels.iter().flatten())).any(|it| it == column)
        };
        let is_index = |column: usize| keys.get(column).is_some_and(|key| names::is_index(key));
        let mut free: Vec<_> = (0..head.width)
            .skip_while(|&column| is_empty(column))
            .filter(|column| !is_taken(column) && !is_index(*column) && !head.is_text(*column))
            .collect();
        // A survey numbers its points, and measures them in fractions.
        let has_fractions = |&column: &usize| {
            (head.column(column)).any(|cell| number(cell).is_some_and(|it| it.fract() != 0.0))
        };
        if let [first, x, y, z, ..] = free[..]
            && head.sample.len() > 2
            && head.counts_up(first)
            && [x, y, z].iter().all(has_fractions)
        {
            free.remove(0);
        }
        if let Some([x, y]) = plane {
            let has_numbers = |column| {
                head.column(column)
                    .all(|it| is_numeric(it) && !is_missing(it))
            };
            free.retain(|&column| column > x.max(y) && has_numbers(column));
        }
        self.axes = plane.into_iter().flatten().chain(free).take(3).collect();
        self.are_axes_named = false;
    }
}

/// Finds three columns in a row that hold colours, and not normals, and gives the first. The PTS
/// format puts an intensity before them.
pub fn guess_channels(columns: &[Vec<f32>], is_pts: bool, has_count: bool) -> Option<usize> {
    let are_bytes = |columns: &[Vec<f32>]| {
        let mut values = columns.iter().flatten();
        // Rounding a fraction times 256 overshoots.
        values.clone().any(|&value| value > 1.0)
            && values.all(|&value| f32::from(value as u16) == value && value <= 256.0)
    };
    let are_fractions = |columns: &[Vec<f32>]| {
        let square = |row: usize| columns.iter().map(|it| it[row] * it[row]).sum::<f32>();
        (columns.iter().flatten()).all(|value| (0.0..=1.0).contains(value))
            && (0..columns[0].len())
                .any(|row| (square(row) - 1.0).abs() > 0.05 && square(row) > 0.0)
    };
    let starts_at = |start: usize, test: &dyn Fn(&[Vec<f32>]) -> bool| {
        columns.get(start..start + 3).is_some_and(test)
    };
    let find = |test: &dyn Fn(&[Vec<f32>]) -> bool| match (starts_at(0, test), starts_at(1, test)) {
        (true, true) => Some(usize::from(
            has_count || has_intensity_first(columns, is_pts),
        )),
        (true, false) => Some(0),
        (false, true) => Some(1),
        (false, false) => starts_at(3, test).then_some(3),
    };
    find(&are_bytes).or_else(|| find(&are_fractions))
}

/// Whether the first of four columns that could all be colours is the odd one, and not the last.
/// The channels of a colour vary together, and an alpha is full throughout.
fn has_intensity_first(columns: &[Vec<f32>], is_pts: bool) -> bool {
    let likeness = |outer: usize| [1, 2].map(|inner| correlation(&columns[outer], &columns[inner]));
    let (first, last) = (likeness(0), likeness(3));
    let is_full = |full: f32| columns[3].iter().all(|&value| value == full);
    let is_alpha = (is_full(255.0) || is_full(1.0)) && last != [1.0; 2];
    !is_alpha && (is_pts || last[0] + last[1] > first[0] + first[1])
}

/// The size of Pearson's coefficient. Two constant columns count as 1, and just one as 0.
fn correlation(a: &[f32], b: &[f32]) -> f64 {
    let deviations = |values: &[f32]| {
        let mean = values.iter().map(|&it| f64::from(it)).sum::<f64>() / values.len() as f64;
        let sampled = values.iter().step_by(values.len().div_ceil(4096));
        Vec::from_iter(sampled.map(|&it| f64::from(it) - mean))
    };
    let is_constant = |values: &[f32]| values.iter().all(|&value| value == values[0]);
    if is_constant(a) || is_constant(b) {
        return f64::from(is_constant(a) && is_constant(b));
    }
    let (a, b) = (deviations(a), deviations(b));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&a, &b).abs() / (dot(&a, &a) * dot(&b, &b)).sqrt()
}
