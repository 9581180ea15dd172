//! Gaussian's cube files: atoms, and values on a lattice around them.

use nalgebra::{Matrix3, Vector3};

use super::lines::Lines;
use super::request::Request;
use super::voxels;
use crate::Result;
use crate::elements::Element;
use crate::molecule::{Cell, Interner, Kind, Setting, Structure, Volume, VolumeKind};
use gridray_scene::Transform;

const ANGSTROMS_PER_BOHR: f64 = 0.529_177_210_9;

/// A file may hold several orbitals, or several values at each point. These are its frames.
pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut lines = Lines::new(text);
    lines.nth(1);
    let first = lines.require("the number of atoms and the origin")?;
    let [atoms, origin @ ..] = first.numbers::<4>("the number of atoms and the origin")?;
    let atom_count = first.first_word().magnitude("the number of atoms")?;
    let mut frames = first
        .words()
        .nth(4)
        .map_or(Ok(1), |word| word.magnitude("the values at each point"))?;

    let (mut shape, mut steps, mut unit, mut header) =
        ([0; 3], [[0.0; 3]; 3], ANGSTROMS_PER_BOHR, first);
    // The last axis runs fastest.
    for axis in (0..3).rev() {
        header = lines.require("an axis")?;
        let [count, step @ ..] = header.numbers::<4>("the points along an axis and their step")?;
        (shape[axis], steps[axis]) = (
            header.first_word().magnitude("the points along an axis")?,
            step,
        );
        if shape[axis] == 0 {
            return Err(header.unexpected("an axis with 1 or more points"));
        }
        // A negative count says that lengths are in ångströms.
        unit = if count < 0.0 { 1.0 } else { unit };
    }
    let to_scene = Transform {
        linear: Matrix3::from(steps) * unit,
        translation: Vector3::from(origin) * unit,
    };
    let edges = [2, 1, 0].map(|axis| steps[axis].map(|it| it * unit * shape[axis] as f64));
    let cell =
        Cell::from_edges(edges).ok_or_else(|| header.error("the three axes enclose no volume"))?;

    let (mut structure, mut numbers) = (Structure::default(), Interner::default());
    for _ in 0..atom_count {
        let line = lines.require("an atom")?;
        let [_, _, position @ ..] =
            line.numbers::<5>("an atomic number, a charge and a position")?;
        structure
            .kind_of
            .push(numbers.index(line.first_word().bytes));
        structure
            .positions
            .push(position.map(|it| it * unit).into());
    }
    // Ghost atoms have the number 0.
    let kind = |number: &&[u8]| {
        let element = Element::from_number(number);
        Kind {
            name: element.map_or("X", Element::symbol).to_owned(),
            element,
            is_virtual: element.is_none(),
        }
    };
    structure.set_kinds(numbers.values.iter().map(kind).collect());
    if atoms < 0.0 {
        // The count of the orbitals and their numbers, on as many lines as they take.
        let line = lines.require("the numbers of the orbitals")?;
        frames = line.first_word().magnitude("the number of orbitals")?;
        let mut found = line.words().count();
        while found <= frames {
            found += lines
                .require("the numbers of the orbitals")?
                .words()
                .count();
        }
    }

    structure.frames = frames.max(1);
    let all = voxels::read_text(
        lines,
        &[shape[2], shape[1], shape[0], structure.frames],
        header,
    )?;
    if request.frame < structure.frames {
        let values = Vec::from_iter(
            all.into_iter()
                .skip(request.frame)
                .step_by(structure.frames),
        );
        structure.volume = Some(Volume {
            shape,
            values: values.into(),
            to_scene,
            kind: VolumeKind::Molecular,
        });
    }
    structure.cell = Some(
        cell.at(to_scene.translation.into())
            .in_setting(Setting::Nominal),
    );
    Ok(structure)
}
