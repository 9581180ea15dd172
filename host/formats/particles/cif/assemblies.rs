//! Biological assemblies, from `_pdbx_struct_assembly_gen` and `_pdbx_struct_oper_list`.

use std::collections::HashMap;

use super::syntax::{Table, number};
use crate::Result;
use crate::molecule::{Assembly, Part};
use crate::particles::lines::Span;
use crate::particles::sites::operator;
use crate::text::{quote, to_text};
use gridray_scene::Transform;
use gridray_scene::limits::MAX_ASSEMBLY_COPIES;

type Operators = HashMap<String, Transform>;

pub fn read((category, rows): &Table, operators: &Table) -> Result<Vec<Assembly>> {
    let operators = read_operators(operators)?;
    let name = category.require("assembly_id")?;
    let expression = category.require("oper_expression")?;
    let units = category.require("asym_id_list")?;
    let (mut assemblies, mut indices) = (Vec::new(), HashMap::new());
    let mut room = MAX_ASSEMBLY_COPIES;
    for row in rows {
        let units = row[units].split(|byte| byte <= b' ' || byte == b',');
        let part = Part {
            units: Some(units.map(|unit| to_text(unit.bytes).into()).collect()),
            operators: expand(row[expression], &operators, room)?,
        };
        room -= part.operators.len();
        let index = *indices.entry(row[name].bytes).or_insert_with(|| {
            assemblies.push(Assembly::named(&to_text(row[name].bytes)));
            assemblies.len() - 1
        });
        assemblies[index].parts.push(part);
    }
    Ok(assemblies)
}

fn read_operators((category, rows): &Table) -> Result<Operators> {
    let id = category.require("id")?;
    let mut columns = Vec::new();
    for row in 1..=3 {
        for column in 1..=3 {
            columns.push(category.require(&format!("matrix[{row}][{column}]"))?);
        }
        columns.push(category.require(&format!("vector[{row}]"))?);
    }
    let read = |row: &Vec<Span>| {
        let mut matrix = [[0.0; 4]; 3];
        for (entry, &column) in matrix.as_flattened_mut().iter_mut().zip(&columns) {
            *entry = number(row[column]).number("a number of an operator")?;
        }
        Ok((to_text(row[id].bytes).into(), operator(matrix, row[id])?))
    };
    rows.iter().map(read).collect()
}

/// The motions of an expression such as `1,2` or `(1-60)(61,62)`, whose last group acts first.
fn expand(expression: Span, operators: &Operators, room: usize) -> Result<Vec<Transform>> {
    let too_many = || {
        expression.error(format!(
            "the assemblies have more than {MAX_ASSEMBLY_COPIES} copies"
        ))
    };
    let find = |id: &str| {
        let missing = || expression.error(format!("there is no operator {}", quote(id.as_bytes())));
        operators.get(id).copied().ok_or_else(missing)
    };
    let groups = expression.split(|byte| matches!(byte, b'(' | b')'));
    let groups: Vec<_> = groups.filter(|group| !group.is_blank()).collect();
    // Real expressions have one or two.
    if groups.len() > 8 {
        return Err(too_many());
    }
    let mut product: Option<Vec<Transform>> = None;
    for group in groups {
        let mut factors = Vec::new();
        for item in group.split(|byte| byte <= b' ' || byte == b',') {
            let item = to_text(item.bytes);
            let ends = item.split_once('-');
            match ends
                .and_then(|(first, last)| Some(first.parse::<u32>().ok()?..=last.parse().ok()?))
            {
                Some(range) => {
                    for id in range {
                        factors.push(find(&id.to_string())?);
                    }
                }
                None => factors.push(find(&item)?),
            }
            if factors
                .len()
                .saturating_mul(product.as_ref().map_or(1, Vec::len).max(1))
                > room
            {
                return Err(too_many());
            }
        }
        product = Some(match product {
            None => factors,
            Some(outer) => {
                let pairs = outer
                    .iter()
                    .flat_map(|outer| factors.iter().map(move |inner| (outer, inner)));
                pairs.map(compose).collect()
            }
        });
    }
    Ok(product.unwrap_or_default())
}

fn compose((outer, inner): (&Transform, &Transform)) -> Transform {
    Transform {
        linear: outer.linear * inner.linear,
        translation: outer.linear * inner.translation + outer.translation,
    }
}
