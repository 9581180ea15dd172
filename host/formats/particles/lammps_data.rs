//! The data files of LAMMPS, which `read_data` reads and `write_data` writes.

use foldhash::HashMap;
use nalgebra::Point3;

use super::lines::{Lines, Span};
use super::request::Request;
use crate::Result;
use crate::elements::Element;
use crate::molecule::{Cell, Interner, Kind, Labels, Residue, Structure, kinds_of_labels};
use crate::text::{listing, quote, to_text};

/// The columns of each style of atom, up to the position. A file that does not name its style has
/// the first one that fits.
const STYLES: [(&str, &str); 8] = [
    ("atomic", "id type x"),
    ("full", "id mol type q x"),
    ("molecular bond angle", "id mol type x"),
    ("charge", "id type q x"),
    ("sphere", "id type diameter density x"),
    ("ellipsoid", "id type flag density x"),
    ("dipole", "id type q x"),
    ("hybrid spin", "id type x"),
];

const BOX_KEYWORDS: [&str; 8] = [
    "xlo xhi",
    "ylo yhi",
    "zlo zhi",
    "xy xz yz",
    "avec",
    "bvec",
    "cvec",
    "abc origin",
];

/// The index of the atom that has each id.
type Indices = HashMap<i64, u32>;

/// A title, and the lines under it.
struct Section<'a> {
    title: Span<'a>,
    rows: Vec<Span<'a>>,
}

/// A line without its comment, and the comment.
fn split_comment(line: Span) -> [Span; 2] {
    let length = line
        .bytes
        .iter()
        .position(|&byte| byte == b'#')
        .unwrap_or(line.bytes.len());
    [
        line.columns(1, length),
        line.columns(length + 2, usize::MAX),
    ]
}

/// The words after the numbers in a line of the header.
fn keywords(line: Span) -> String {
    let words = line
        .words()
        .skip_while(|it| it.try_number().is_some() || it.has_decimal_comma());
    Vec::from_iter(words.map(|it| to_text(it.bytes))).join(" ")
}

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let (mut header, mut sections) = (Vec::new(), Vec::<Section>::new());
    for line in Lines::new(text)
        .skip(1)
        .filter(|&line| !split_comment(line)[0].is_blank())
    {
        // Only the rows that start with a type's label start with a letter too, and they hold numbers.
        let [body, _] = split_comment(line);
        let is_title =
            body.bytes[0].is_ascii_uppercase() && body.words().all(|it| it.try_number().is_none());
        match sections.last_mut() {
            _ if is_title => sections.push(Section {
                title: line,
                rows: Vec::new(),
            }),
            Some(section) => section.rows.push(line),
            None => header.push(body),
        }
    }
    let declared = |wanted: &str| {
        header
            .iter()
            .copied()
            .find(|&line| keywords(line) == wanted)
    };
    let rows = |title: &str, count: &str| {
        let section = sections
            .iter()
            .find(|it| split_comment(it.title)[0].bytes == title.as_bytes());
        let rows = section.map_or(&[][..], |it| &it.rows);
        match declared(count) {
            Some(line) if line.first_word().count("a count")? != rows.len() => {
                let cause = format!(
                    "the header declares {}, but `{title}` has {}",
                    quote(line.bytes),
                    rows.len()
                );
                Err(line
                    .error(cause)
                    .advise("Check that the file was saved completely"))
            }
            _ => Ok((section.map(|it| it.title), rows)),
        }
    };
    let (Some(title), atoms) = rows("Atoms", "atoms")? else {
        let error = Span::new(text, 0, 0)
            .error("this is no data file of LAMMPS: it has no section `Atoms`");
        return Err(error.advise("Give the file that `read_data` reads, or a dump"));
    };
    // A line of the box that went unnoticed would give a wrong cell.
    let is_known = |line: Span| {
        let is_count = line.first_word().integer().is_some()
            && line
                .words()
                .skip(1)
                .all(|it| it.bytes.iter().all(u8::is_ascii_alphabetic));
        is_count || BOX_KEYWORDS.contains(&keywords(line).as_str())
    };
    if let Some(line) = header.iter().find(|&&line| !is_known(line)) {
        return Err(line.unexpected("a count such as `10 atoms`, or a line of the box"));
    }
    let types = declared("atom types").and_then(|line| line.first_word().integer());
    let columns = columns(title, atoms, types.unwrap_or(i64::MAX))?;
    let (mut structure, names, indices) = read_atoms(atoms, &columns, request)?;

    for &row in rows("Bonds", "bonds")?.1 {
        const WHAT: &str = "a bond's id and type, and the ids of two of the atoms";
        let atom = |place| indices.get(&row.words().nth(place)?.integer()?).copied();
        structure.bonds.push(
            atom(2)
                .zip(atom(3))
                .ok_or_else(|| row.unexpected(WHAT))?
                .into(),
        );
    }
    let kinds = kinds(
        &names,
        rows("Masses", "")?.1,
        rows("Atom Type Labels", "")?.1,
        &mut structure,
    );
    structure.set_kinds(kinds);
    structure.cell = cell(declared)?;
    Ok(Structure {
        lists_all_bonds: !structure.bonds.is_empty(),
        frames: 1,
        ..structure
    })
}

/// The names of the columns of `Atoms`, up to x.
fn columns(title: Span, rows: &[Span], types: i64) -> Result<Vec<&'static str>> {
    let names = |style: &(&str, &'static str)| Vec::from_iter(style.1.split(' '));
    let given = split_comment(title)[1]
        .first_word()
        .split(|byte| byte == b'/')
        .next()
        .map(|it| it.bytes);
    if let Some(style) = STYLES
        .iter()
        .find(|it| it.0.split(' ').any(|name| Some(name.as_bytes()) == given))
    {
        return Ok(names(style));
    }
    let width = rows
        .first()
        .map_or(5, |&row| split_comment(row)[0].words().count());
    let fits = |names: &Vec<&str>| {
        let is_type = |word: Span| {
            word.integer()
                .map_or(word.try_number().is_none(), |it| (1..=types).contains(&it))
        };
        let place = names.iter().position(|&name| name == "type").unwrap_or(1);
        // Three image flags may follow the position.
        [2, 5].contains(&width.wrapping_sub(names.len()))
            && rows
                .iter()
                .all(|row| row.words().nth(place).is_some_and(is_type))
    };
    STYLES.iter().map(names).find(fits).ok_or_else(|| {
        let styles = listing(STYLES.iter().flat_map(|style| style.0.split(' ')));
        let error = title.error("the style of these atoms is not known");
        error.advise(format!(
            "Name it, as in `Atoms # full`, with one of {styles}"
        ))
    })
}

/// The atoms in the order of their ids, the names of their types, and the index of each id.
fn read_atoms<'a>(
    rows: &[Span<'a>],
    columns: &[&str],
    request: Request,
) -> Result<(Structure, Vec<&'a [u8]>, Indices)> {
    let place = |name: &str| columns.iter().position(|it| it.eq_ignore_ascii_case(name));
    let (mut values, wanted) = request.columns(|name| place(name).filter(|_| name != "type"));
    let id = |&row: &Span<'a>| Ok((row.first_word().count("an atom's id")? as i64, row));
    let mut rows = rows.iter().map(id).collect::<Result<Vec<_>>>()?;
    rows.sort_by_key(|&(id, _)| id);

    let (mut structure, mut words) = (Structure::default(), Vec::new());
    let (mut types, mut molecules, mut indices) =
        (Interner::default(), Interner::default(), HashMap::default());
    let [kind, molecule, diameter] = ["type", "mol", "diameter"].map(place);
    for (index, (id, row)) in (0..).zip(rows) {
        words.clear();
        words.extend(split_comment(row)[0].words());
        let Some(&[x, y, z]) = words.get(columns.len() - 1..columns.len() + 2) else {
            return Err(row.unexpected(&format!("the columns {} y z", columns.join(" "))));
        };
        if indices.insert(id, index).is_some() {
            return Err(row.error(format!("a second atom has the id {id}")));
        }
        let coordinate = |word: Span| word.number("a coordinate");
        structure
            .positions
            .push(Point3::new(coordinate(x)?, coordinate(y)?, coordinate(z)?));
        structure
            .kind_of
            .extend(kind.map(|place| types.index(words[place].bytes)));
        if let Some(place) = molecule {
            structure
                .residue_of
                .push(molecules.index(words[place].count("a molecule's id")?));
        }
        if let Some(place) = diameter {
            structure
                .radii
                .push(words[place].number("a diameter")?.abs() / 2.0);
        }
        for (column, &place) in values.iter_mut().zip(&wanted) {
            column
                .values
                .push(words[place].any_number("a number to colour or select by")?);
        }
    }
    // Each molecule is a residue.
    let residue = |&id: &usize| Residue {
        name: 0,
        number: Some(id as i64),
        insertion: 0,
        chain: 0,
        unit: 0,
    };
    structure.residues = molecules.values.iter().map(residue).collect();
    if molecule.is_some() {
        (structure.residue_names, structure.chains, structure.units) =
            [(); 3].map(|()| vec![String::new()]).into();
    }
    let numeric = columns.iter().filter(|name| !["type", "x"].contains(name));
    (structure.values, structure.columns) =
        (values, numeric.map(|&name| name.to_owned()).collect());
    Ok((structure, types.values, indices))
}

/// Types are elements if all their masses are those of elements, or else if their labels are symbols.
fn kinds(
    types: &[&[u8]],
    masses: &[Span],
    labels: &[Span],
    structure: &mut Structure,
) -> Vec<Kind> {
    fn by_type<'a>(rows: &[Span<'a>]) -> HashMap<&'a [u8], Span<'a>> {
        let entry = |&row: &Span<'a>| {
            Some((
                row.first_word().bytes,
                split_comment(row)[0].words().nth(1)?,
            ))
        };
        rows.iter().filter_map(entry).collect()
    }
    let (masses, labels) = (by_type(masses), by_type(labels));
    let numbers: HashMap<_, _> = labels
        .iter()
        .map(|(&number, label)| (label.bytes, number))
        .collect();
    let label = |name: &[u8]| labels.get(name).map(|it| it.bytes);
    let mass = |name: &&[u8]| {
        let mut names = [Some(*name), label(name), numbers.get(name).copied()]
            .into_iter()
            .flatten();
        names.find_map(|name| masses.get(name)?.try_number())
    };
    // In reduced units a particle's mass is 1.
    let are_reduced = types
        .iter()
        .all(|name| mass(name).is_none_or(|mass| mass == 1.0));
    let elements: Option<Vec<_>> = types
        .iter()
        .map(|name| Element::from_mass(mass(name)?))
        .collect();
    let names = types.iter().map(|&name| to_text(name).into_owned());
    let elements = match elements.filter(|_| !are_reduced) {
        Some(elements) => {
            let pairs = names
                .clone()
                .zip(&elements)
                .map(|(name, element)| format!("{name} is {}", element.symbol()));
            structure.warnings.add_distinct(&format!(
                "elements are taken from the types' masses: {}",
                listing(pairs)
            ));
            elements.into_iter().map(Some).collect()
        }
        None => {
            let labels = Vec::from_iter(types.iter().map(|&name| label(name).unwrap_or(name)));
            let kinds = kinds_of_labels(&labels, Labels::Types, &mut structure.warnings);
            Vec::from_iter(kinds.into_iter().map(|kind| kind.element))
        }
    };
    names
        .zip(elements)
        .map(|(name, element)| Kind {
            name,
            element,
            is_virtual: false,
        })
        .collect()
}

fn cell<'a>(declared: impl Fn(&str) -> Option<Span<'a>>) -> Result<Option<Cell>> {
    let vector = |keywords| {
        declared(keywords)
            .map(|line| line.numbers::<3>("three numbers"))
            .transpose()
    };
    if let [Some(a), Some(b), Some(c)] = [vector("avec")?, vector("bvec")?, vector("cvec")?] {
        let origin = vector("abc origin")?.unwrap_or_default();
        return Ok(Cell::from_edges([a, b, c]).map(|cell| cell.at(origin.into())));
    }
    let bounds = |keywords| {
        declared(keywords)
            .map(|line| line.numbers::<2>("two bounds"))
            .transpose()
    };
    let [Some(x), Some(y), Some(z)] = [bounds("xlo xhi")?, bounds("ylo yhi")?, bounds("zlo zhi")?]
    else {
        return Ok(None);
    };
    let [xy, xz, yz] = vector("xy xz yz")?.unwrap_or_default();
    let cell = Cell::from_edges([
        [x[1] - x[0], 0.0, 0.0],
        [xy, y[1] - y[0], 0.0],
        [xz, yz, z[1] - z[0]],
    ]);
    Ok(cell.map(|cell| cell.at(Point3::new(x[0], y[0], z[0]))))
}
