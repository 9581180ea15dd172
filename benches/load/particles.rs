//! Atoms in no order in a cube, in each particle format, with numbers as programs write them.

use std::fmt::Write;

const NAMES: [&str; 8] = ["N", "CA", "C", "O", "CB", "CG", "SD", "HE1"];

/// `header`, then a line for each atom from its index, its name and its position.
fn file(header: &str, count: usize, line: impl Fn(usize, &str, [f64; 3]) -> String) -> Vec<u8> {
    let mut file = header.to_owned();
    for index in 0..count {
        let steps = [0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9];
        let position = steps.map(|step| (index as f64 * step).fract() * 400.0 - 200.0);
        writeln!(
            file,
            "{}",
            line(index, NAMES[index % NAMES.len()], position)
        )
        .unwrap();
    }
    file.into_bytes()
}

/// A PDB line up to the end of the coordinates.
fn short_line(index: usize, name: &str, [x, y, z]: [f64; 3]) -> String {
    let (serial, residue) = (index % 100_000, index / 8 % 10_000);
    format!("ATOM  {serial:5}  {name:3} MET A{residue:4}    {x:8.3}{y:8.3}{z:8.3}")
}

pub fn pdb(count: usize) -> Vec<u8> {
    file("", count, |index, name, position| {
        format!(
            "{}  1.00 20.00{name:>12.1}  ",
            short_line(index, name, position)
        )
    })
}

pub fn pdb_without_elements(count: usize) -> Vec<u8> {
    file("", count, short_line)
}

pub fn cif(count: usize) -> Vec<u8> {
    let columns = "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id \
        label_entity_id label_seq_id pdbx_PDB_ins_code Cartn_x Cartn_y Cartn_z occupancy \
        B_iso_or_equiv pdbx_formal_charge auth_seq_id auth_comp_id auth_asym_id auth_atom_id \
        pdbx_PDB_model_num";
    let tags: String = columns
        .split(' ')
        .map(|name| format!("_atom_site.{name}\n"))
        .collect();
    file(
        &format!("data_cube\nloop_\n{tags}"),
        count,
        |index, name, [x, y, z]| {
            let residue = index / 8;
            format!(
                "ATOM   {index:<7} {name:.1} {name:3} . MET A 1 {residue:<6} ? {x:<8.3} {y:<8.3} {z:<8.3} \
             1.00 20.00 ? {residue:<6} MET A {name:3} 1"
            )
        },
    )
}

pub fn xyz(count: usize) -> Vec<u8> {
    file(&format!("{count}\n\n"), count, |_, name, [x, y, z]| {
        format!("{name:.1} {x:.6} {y:.6} {z:.6}")
    })
}

pub fn lammps(count: usize) -> Vec<u8> {
    let header = format!("ITEM: NUMBER OF ATOMS\n{count}\nITEM: ATOMS id type x y z\n");
    file(&header, count, |index, name, [x, y, z]| {
        format!("{} {} {x:.4} {y:.4} {z:.4}", index + 1, name.len())
    })
}

/// Nearly every point has a colour of its own.
pub fn color_points(count: usize) -> Vec<u8> {
    file("", count, |index, _, [x, y, z]| {
        let [red, green, blue, ..] = index.wrapping_mul(0x9E37_79B9).to_le_bytes();
        format!(
            "{:.3} {:.3} {z:.3} {red} {green} {blue}",
            x + 665e3,
            y + 5648e3
        )
    })
}

/// The same points as CSV, under their columns' names.
pub fn color_table(count: usize) -> Vec<u8> {
    let rows = color_points(count).into_iter();
    let rows = rows.map(|byte| if byte == b' ' { b',' } else { byte });
    b"x,y,z,r,g,b\n".iter().copied().chain(rows).collect()
}
