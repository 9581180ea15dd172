//! Point clouds as tables of text: a point in each row, perhaps with a colour and further cells.

mod geographic;
mod head;
mod layout;
mod names;
mod rows;
mod split;

use nalgebra::Point3;

use self::head::Head;
use self::layout::{Layout, guess_channels};
use self::rows::{Rows, Separator, is_error, is_missing, is_numeric, number, starts_comment};
use super::columns::{Columns, Role};
use super::frames::cut_short;
use super::lines::{Lines, Span};
use super::request::Request;
use crate::elements::Element;
use crate::molecule::Structure;
use crate::range::{is_in_range, out_of_range};
use crate::text::{DECIMAL_COMMA_ADVICE, line_at, quote};
use crate::{LoadError, Result, colors, points};

/// What a file's extension adds to the rules of all tables.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Plain,
    /// An intensity stands before the colour.
    Pts,
    /// A label before the position is an atom's.
    Xyz,
}

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    read_dialect(text, request, Dialect::Plain)
}

pub fn read_pts(text: &[u8], request: Request) -> Result<Structure> {
    read_dialect(text, request, Dialect::Pts)
}

pub fn read_xyz(text: &[u8], request: Request) -> Result<Structure> {
    read_dialect(text, request, Dialect::Xyz)
}

fn read_dialect(text: &[u8], request: Request, dialect: Dialect) -> Result<Structure> {
    let Some(head) = Head::read(text)? else {
        return Ok(Structure::default());
    };
    if request.options.columns.is_empty() && has_atoms(&head, dialect) {
        return read_atoms(text, &head, request);
    }
    let layout = Layout::new(&head, request)?;
    let (values, wanted) = request.columns(|name| layout.find(name));
    let mut table = Table {
        text,
        structure: Structure {
            values,
            ..Structure::default()
        },
        color_columns: layout.channels.map_or(layout.unnamed.clone(), Vec::from),
        wanted,
        head,
        layout,
    };
    let values = table.read_rows()?;
    table.finish(&values, dialect, request)
}

/// Atoms pasted from a paper or a program's output have a label and a position on each line.
fn has_atoms(head: &Head, dialect: Dialect) -> bool {
    let is_symbol =
        |cell: &[u8]| Element::from_symbol(cell).is_some_and(|it| it.symbol().as_bytes() == cell);
    let has_position = (1..4).all(|column| head.column(column).take(1).all(is_numeric));
    matches!(head.separator, Separator::Blanks | Separator::Byte(b'\t'))
        && head.is_text(0)
        && has_position
        && head
            .first
            .words()
            .nth(1)
            .is_some_and(|word| is_numeric(word.bytes))
        && match dialect {
            Dialect::Xyz if head.names.is_empty() || !head.has_title => true,
            _ => {
                head.column(0).all(is_symbol) && head.column(0).any(|it| matches!(it, b"H" | b"O"))
            }
        }
}

fn read_atoms(text: &[u8], head: &Head, request: Request) -> Result<Structure> {
    let columns = Columns {
        roles: [Role::Kind]
            .into_iter()
            .chain([0, 1, 2].map(Role::Position))
            .collect(),
        ..Columns::default()
    };
    let lines = Lines::starting_at(text, head.first.start).filled();
    let lines = lines.filter(|line| !starts_comment(line.bytes));
    let found = lines.clone().count();
    check_count(head, found)?;
    Ok(Structure {
        frames: 1,
        ..columns.read(lines, found, request)?
    })
}

fn check_count(head: &Head, found: usize) -> Result<()> {
    match head.count {
        Some((count, line)) if count > found => Err(line.locate(cut_short(count, found))),
        _ => Ok(()),
    }
}

struct Table<'a> {
    text: &'a [u8],
    head: Head<'a>,
    layout: Layout,
    /// The columns that hold the colour, or may.
    color_columns: Vec<usize>,
    /// The place of each of the structure's columns.
    wanted: Vec<usize>,
    structure: Structure,
}

impl Table<'_> {
    /// Reads the positions and the wanted columns, and gives the values of the colour columns.
    fn read_rows(&mut self) -> Result<Vec<Vec<f32>>> {
        let mut rows = Rows::new(self.text, self.head.first.start, self.head.separator);
        let mut values = vec![Vec::new(); self.color_columns.len()];
        // Between blanks, a missing cell would shift those after it.
        let mut needed = self.layout.axes.iter().max().map_or(0, |last| last + 1);
        if self.head.separator == Separator::Blanks {
            let mut columns = 0..self.head.width;
            let last = columns.rfind(|&column| self.head.column(column).any(is_numeric));
            needed = needed.max(last.map_or(0, |last| last + 1));
        }
        let has_labels = self.head.is_text(0);
        let (mut unplaced, mut first_unplaced) = (0, None);
        while rows.advance() {
            let is_plain = rows.len() == self.head.width
                && matches!(rows.cell(0), [b'0'..=b'9' | b'-' | b'.', ..]);
            if !is_plain && !self.is_point(&mut rows, needed, has_labels)? {
                continue;
            }
            let (mut position, mut is_placed) = (Point3::origin(), true);
            for (axis, &column) in self.layout.axes.iter().enumerate() {
                position[axis] = match number(rows.cell(column)) {
                    Some(value) if is_in_range(value) => value,
                    Some(value) if value.is_finite() => {
                        return Err(rows.line().error(out_of_range("a coordinate", value)));
                    }
                    Some(_) => {
                        is_placed = false;
                        f64::NAN
                    }
                    None => return Err(self.unexpected(&rows, column, "a coordinate")),
                };
            }
            if !is_placed {
                unplaced += 1;
                first_unplaced.get_or_insert(rows.line());
            }
            self.structure.positions.push(position);
            for (values, &column) in values.iter_mut().zip(&self.color_columns) {
                // Most colours are whole numbers, which are much quicker to read.
                let cell = rows.cell(column);
                let whole = Span::of(cell).integer().map(|whole| whole as f64);
                values.push(match whole.or_else(|| number(cell)) {
                    Some(value) => value as f32,
                    None if !is_numeric(cell) => f32::NAN,
                    None => return Err(self.unexpected(&rows, column, "a number")),
                });
            }
            for (index, &column) in self.wanted.iter().enumerate() {
                let cell = rows.cell(column);
                let value = number(cell).or(is_missing(cell).then_some(f64::NAN));
                let fault = || self.unexpected(&rows, column, "a number to colour or select by");
                let value = value.ok_or_else(fault)?;
                self.structure.values[index].values.push(value);
            }
        }
        if rows.has_open_quote() {
            return Err(rows.line().error("a quote in this row is never closed"));
        }
        if let Some(first) = first_unplaced {
            let (warning, line) = (
                points::without_position(unplaced),
                line_at(self.text, first.start),
            );
            self.structure
                .warnings
                .add_distinct(&format!("{warning}, first on line {line}"));
        }
        Ok(values)
    }

    /// Judges a row that does not simply have the usual cells, of which a point needs the first
    /// `needed`. If the table `has_labels` in its first column, they may start with `#`.
    fn is_point(&mut self, rows: &mut Rows, needed: usize, has_labels: bool) -> Result<bool> {
        let Head { width, names, .. } = &self.head;
        let (width, first) = (*width, rows.cell(0));
        let is_label =
            has_labels && rows.len() == width && !first.contains(&b' ') && first.len() > 1;
        let is_comment = starts_comment(first)
            && !(is_label && self.head.first.bytes.starts_with(b"#"))
            && !rows.line().bytes.starts_with(b"\"");
        // A PTS file has a count before each scan, and joined files repeat their names.
        let is_count =
            self.head.count.is_some() && rows.len() == 1 && Span::of(first).integer().is_some();
        let is_header = !names.is_empty() && rows.cells().eq(names.iter().map(String::as_bytes));
        if is_comment || is_count || is_header || rows.cells().all(|it| Span::of(it).is_blank()) {
            return Ok(false);
        }
        let is_summary = |word: &str| word.as_bytes().eq_ignore_ascii_case(first);
        if ["total", "totals", "grand total", "sum", "mean", "average"]
            .into_iter()
            .any(is_summary)
        {
            self.structure
                .warnings
                .add("rows of totals and averages are left out");
            return Ok(false);
        }
        if rows.len() != width {
            rows.fit(width);
        }
        let surplus = rows.cells().skip(width).find(|cell| !cell.is_empty());
        if rows.len() < needed || surplus.is_some_and(|it| it[0] != b'#' || is_error(it)) {
            let model = if names.is_empty() {
                "as for the first point"
            } else {
                "one for each name"
            };
            let (line, found) = (rows.line(), quote(rows.line().bytes.trim_ascii()));
            let error = line.error(format!(
                "expected {width} numbers or other cells, {model}, found {found}"
            ));
            let has_comma = rows.cells().any(|cell| Span::of(cell).has_decimal_comma());
            return Err(if has_comma {
                error.advise(DECIMAL_COMMA_ADVICE)
            } else {
                error
            });
        }
        if (rows.len()..width).any(|column| self.head.column(column).all(is_numeric)) {
            let line = || line_at(self.text, rows.line().start);
            self.structure.warnings.add_first("short row", || {
                format!("some rows are short, and their last cells are taken as empty, first on line {}", line())
            });
        }
        Ok(true)
    }

    #[cold]
    fn unexpected(&self, rows: &Rows, column: usize, what: &str) -> LoadError {
        let what = format!(
            "{what} in column {}",
            quote(self.layout.names[column].as_bytes())
        );
        rows.line()
            .locate(Span::of(rows.cell(column)).unexpected(&what))
    }

    fn finish(self, values: &[Vec<f32>], dialect: Dialect, request: Request) -> Result<Structure> {
        let Self {
            head,
            layout,
            mut structure,
            ..
        } = self;
        check_count(&head, structure.positions.len())?;
        let start = match layout.channels {
            Some(_) => Some(0),
            None => guess_channels(values, dialect == Dialect::Pts, head.count.is_some()),
        };
        let channels = start.map_or(&[][..], |start| &self.color_columns[start..start + 3]);
        if let Some([red, green, blue, ..]) = start.map(|start| &values[start..]) {
            let rows = red.iter().zip(green).zip(blue);
            structure.colors = colors::to_bytes(rows.map(|((&r, &g), &b)| [r, g, b]));
        }

        let others = (0..head.width).filter(|column| !layout.axes.contains(column));
        let is_unused =
            |column: usize| !channels.contains(&column) && !self.wanted.contains(&column);
        let is_index = |it: usize| {
            head.names
                .get(it)
                .is_some_and(|it| names::is_index(&names::key(it)))
        };
        let has_unused = others.clone().any(|it| is_unused(it) && !is_index(it));
        let is_usual_pts = dialect == Dialect::Pts && layout.axes == [0, 1, 2];
        let list = |columns: &[usize]| {
            Vec::from_iter(columns.iter().map(|&it| quote(layout.names[it].as_bytes()))).join(", ")
        };
        if !layout.are_axes_named && (head.has_title || (has_unused && !is_usual_pts)) {
            let axes = if layout.axes.len() == 3 {
                "x, y and z"
            } else {
                "x and y"
            };
            let color = start.map(|_| format!(", and {} as the colour", list(channels)));
            structure.warnings.add_distinct(&format!(
                "no names say where the position is, so the columns {} are used as {axes}{}; {} picks others",
                list(&layout.axes),
                color.unwrap_or_default(),
                request.options.name("columns"),
            ));
        }
        if has_unused {
            structure
                .warnings
                .add("columns other than the position and the colour are ignored");
        }
        convert_degrees(&mut structure, &layout);
        let numeric = others.filter(|&column| !head.is_text(column));
        structure.columns = numeric.map(|column| layout.names[column].clone()).collect();
        (structure.frames, structure.is_table) = (1, true);
        Ok(structure)
    }
}

/// Turns the positions into metres if their columns are named as longitude and latitude.
fn convert_degrees(structure: &mut Structure, layout: &Layout) {
    let name = |axis: usize| layout.names[layout.axes[axis]].as_str();
    let axes = names::geographic(&[0, 1].map(|axis| names::key(name(axis))));
    let positions = &mut structure.positions;
    let Some([longitude, latitude]) =
        axes.and_then(|axes| geographic::to_local_metres(positions, axes))
    else {
        return;
    };
    if layout.axes.len() == 3 {
        let scale = names::metres_per_unit(name(2));
        positions
            .iter_mut()
            .for_each(|position| position.z *= scale);
    }
    structure.warnings.add_distinct(&format!(
        "longitude and latitude are turned from degrees into metres east and north of {longitude:.7}, {latitude:.7}"
    ));
}
