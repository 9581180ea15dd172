//! The CIF of a crystal or a small molecule: sites in fractions of the cell, and their symmetry.

use foldhash::HashMap;
use nalgebra::{Point3, Vector3};

use super::symmetry::{self, Operation};
use super::syntax::{Category, Parser, number};
use crate::molecule::{Cell, Interner, Labels, PointTree, Setting, Structure, kinds_of_labels};
use crate::particles::lines::Span;
use crate::particles::request::Request;
use crate::text::{quote, to_text};
use crate::{ErrorKind, LoadError, Result, check_counts};
use gridray_scene::limits::MAX_SYMMETRY_OPERATIONS;

const SITE: &str = "_atom_site_";
/// Images of a site that are nearer than this, in ångströms, are one atom on a special position.
const SAME_ATOM: f64 = 0.4;
/// Two sites that are nearer than this share one place.
const SAME_SITE: f64 = 0.01;

/// The values of each tag of one data block.
type Block<'a> = HashMap<String, Vec<Span<'a>>>;

/// Whether a category gives atoms in fractions of the cell only.
pub fn has_sites(category: &Category) -> bool {
    let has = |tag: &str| category.tags.iter().any(|it| it == tag);
    has("_atom_site_fract_x") && !(category.name == "_atom_site" && has("_atom_site_cartn_x"))
}

/// Fills the unit cell of the first data block that has sites.
pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let (mut parser, mut structure) = (Parser::new(text)?, Structure::default());
    let (mut block, mut number, mut place) = (Block::default(), 0, None);
    while let Some(category) = parser.category()? {
        if category.block != number && place.is_some() {
            if has_sites(&category) {
                structure
                    .warnings
                    .add("only the first data block with atoms is drawn");
                break;
            }
            continue;
        } else if category.block != number {
            (block, number) = (Block::default(), category.block);
        }
        place = place.or(has_sites(&category).then_some(category.place));
        let rows = parser.rows()?;
        for (column, tag) in category.tags.into_iter().enumerate() {
            block.insert(tag, rows.iter().map(|row| row[column]).collect());
        }
    }
    let place = place.expect("the caller has met the sites");
    let cell = read_cell(&block, place)?;
    let operations = operations(&block, &cell, &mut structure)?;
    fill(&mut structure, &block, (&cell, &operations), place, request)?;
    Ok(Structure {
        cell: Some(cell.in_setting(Setting::Crystal)),
        frames: 1,
        ..structure
    })
}

/// The first of these tags that has a value.
fn value<'a>(block: &Block<'a>, tags: &[&str]) -> Option<Span<'a>> {
    tags.iter()
        .find_map(|&tag| block.get(tag)?.first().copied().filter(|it| !it.is_blank()))
}

fn read_cell(block: &Block, place: Span) -> Result<Cell> {
    let mut parameters = [90.0; 6];
    let names = [
        "length_a",
        "length_b",
        "length_c",
        "angle_alpha",
        "angle_beta",
        "angle_gamma",
    ];
    for (parameter, name) in parameters.iter_mut().zip(names) {
        match value(block, &[&format!("_cell_{name}")]) {
            Some(value) => *parameter = number(value).number("a length or an angle of the cell")?,
            None if name.starts_with("angle") => {}
            None => return Err(place.error(format!("these sites need `_cell_{name}`"))),
        }
    }
    let place = value(block, &["_cell_length_a"]).unwrap_or(place);
    Cell::from_parameters(parameters)
        .ok_or_else(|| place.error("the cell's lengths and angles enclose no volume"))
}

/// Those that the file lists, or else those of the space group that it names.
fn operations(block: &Block, cell: &Cell, structure: &mut Structure) -> Result<Vec<Operation>> {
    let tags = [
        "_space_group_symop_operation_xyz",
        "_symmetry_equiv_pos_as_xyz",
    ];
    if let Some(list) = tags
        .iter()
        .find_map(|&tag| block.get(tag).filter(|_| value(block, &[tag]).is_some()))
    {
        if list.len() > MAX_SYMMETRY_OPERATIONS {
            let cause = format!(
                "there are {} symmetry operations, and the limit is {MAX_SYMMETRY_OPERATIONS}",
                list.len()
            );
            return Err(list[0].locate(LoadError::new(ErrorKind::Limit, cause)));
        }
        let read = |text: &Span| {
            symmetry::operation(text.bytes)
                .ok_or_else(|| text.unexpected("a symmetry operation such as `-x,y+1/2,z`"))
        };
        return list.iter().map(read).collect();
    }
    let names = [
        ["_space_group_name_hall", "_symmetry_space_group_name_hall"],
        [
            "_space_group_name_h-m_alt",
            "_symmetry_space_group_name_h-m",
        ],
        ["_space_group_it_number", "_symmetry_int_tables_number"],
    ];
    let names = names.map(|tags| value(block, &tags));
    let Some(first) = names.into_iter().flatten().next() else {
        structure
            .warnings
            .add("the file gives no symmetry, so its sites are drawn as they are");
        return Ok(vec![Operation::IDENTITY]);
    };
    // Hexagonal axes have a right angle between a and c.
    let is_rhombohedral = cell.edges.column(2).normalize().x.abs() > 1e-4;
    let group = symmetry::space_group(names.map(|it| it.map(|it| it.bytes)), is_rhombohedral)
        .ok_or_else(|| {
            let error = first.error(format!(
                "the space group {} is not known",
                quote(first.bytes)
            ));
            error.advise("List its operations under `_space_group_symop_operation_xyz`")
        })?;
    if let Some(name) = group.assumed {
        structure.warnings.add_distinct(&format!(
            "the file does not say which setting of its space group it uses, so `{name}` is taken"
        ));
    }
    Ok(group.operations)
}

fn fill(
    structure: &mut Structure,
    block: &Block,
    (cell, operations): (&Cell, &[Operation]),
    place: Span,
    request: Request,
) -> Result<()> {
    let count = block[&format!("{SITE}fract_x")].len();
    let column = |name: &str| {
        block
            .get(&format!("{SITE}{}", name.to_ascii_lowercase()))
            .filter(|it| it.len() == count)
    };
    let require = |name: &str| {
        column(name).ok_or_else(|| place.error(format!("these sites have no `{SITE}{name}`")))
    };
    let axes = [
        require("fract_x")?,
        require("fract_y")?,
        require("fract_z")?,
    ];
    let symbols = require("type_symbol").or_else(|_| require("label"))?;
    let labels = column("label").unwrap_or(symbols);
    let at = |column: &[Span], site: usize| number(column[site]).try_number();
    check_counts([count.saturating_mul(operations.len()), 0, 0, 0])
        .map_err(|error| place.locate(error))?;

    // Each atom's site and position.
    let mut atoms = Vec::new();
    // A site without coordinates is a mere remark, such as the centre of a ring.
    for site in (0..count).filter(|&site| !axes.iter().all(|axis| axis[site].is_blank())) {
        let [x, y, z] = axes.map(|axis| number(axis[site]).number("a fraction of the cell"));
        let (fractions, first) = (Vector3::new(x?, y?, z?), atoms.len());
        for operation in operations {
            // Rounding must not throw an atom on a near wall across to the far one.
            let image = operation
                .apply(fractions)
                .map(|it| (it - (it + 1e-9).floor()).max(0.0));
            let position = cell.origin + cell.edges * image;
            let is_same = |&(_, other): &(usize, Point3<f64>)| {
                let offset = position - other;
                (offset - cell.edges * cell.nearest_cells(offset)).norm() < SAME_ATOM
            };
            if !atoms[first..].iter().any(is_same) {
                atoms.push((site, position));
            }
        }
    }
    // Of sites that share a place, the one that is most often there is drawn.
    let occupancy = |site: usize| {
        column("occupancy")
            .and_then(|it| at(it, site))
            .unwrap_or(1.0)
    };
    let mut order = Vec::from_iter(0..atoms.len());
    order.sort_by(|&a, &b| occupancy(atoms[b].0).total_cmp(&occupancy(atoms[a].0)));
    let (tree, mut is_hidden) = (
        PointTree::new(atoms.iter().map(|it| it.1).zip(0..)),
        vec![false; atoms.len()],
    );
    for atom in order {
        if !is_hidden[atom] {
            tree.for_each_within(atoms[atom].1, SAME_SITE, |other| {
                is_hidden[other as usize] = other as usize != atom
            });
        }
    }
    if is_hidden.contains(&true) {
        structure
            .warnings
            .add("of sites that share a place, only the one with the highest occupancy is drawn");
    }

    let (mut values, wanted) = request.columns(column);
    let (mut kinds, mut names) = (Interner::default(), Interner::default());
    for (&(site, position), _) in atoms.iter().zip(is_hidden).filter(|it| !it.1) {
        structure.positions.push(position);
        // A charge or a number may follow the symbol, as in `Fe3+` and `C12A`.
        let symbol = symbols[site]
            .split(|byte| !byte.is_ascii_alphabetic())
            .next();
        structure
            .kind_of
            .push(kinds.index(symbol.unwrap_or(symbols[site]).bytes));
        structure.name_of.push(names.index(labels[site].bytes));
        for (column, spans) in values.iter_mut().zip(&wanted) {
            column.values.push(at(spans, site).unwrap_or(f64::NAN));
        }
    }
    let kinds = kinds_of_labels(&kinds.values, Labels::Elements, &mut structure.warnings);
    structure.set_kinds(kinds);
    structure.names = names.values.iter().map(|it| to_text(it).into()).collect();
    let known = ["occupancy", "U_iso_or_equiv", "B_iso_or_equiv"]
        .into_iter()
        .filter(|name| column(name).is_some());
    (structure.values, structure.columns) = (values, known.map(String::from).collect());
    Ok(())
}
