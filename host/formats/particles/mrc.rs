//! MRC and CCP4 maps, from electron microscopy and crystallography.

use nalgebra::{Matrix3, Vector3};
use rayon::prelude::*;

use super::request::Request;
use super::voxels;
use crate::molecule::{Cell, Setting, Structure, Volume, VolumeKind};
use crate::range::is_in_range;
use crate::{LoadError, Place, Result, capacity};
use gridray_scene::Transform;

const HEADER_BYTES: usize = 1024;
// The places of the header's fields, in words of four bytes.
const SHAPE: usize = 0;
const MODE: usize = 3;
const START: usize = 4;
const SAMPLING: usize = 7;
const CELL: usize = 10;
const AXES: usize = 16;
const LEAST_AND_GREATEST: usize = 19;
const EXTENDED_BYTES: usize = 23;
const ORIGIN: usize = 49;

struct Header<'a> {
    words: &'a [[u8; 4]],
    is_big_endian: bool,
}

impl Header<'_> {
    fn integer(&self, word: usize) -> i32 {
        let read = if self.is_big_endian {
            i32::from_be_bytes
        } else {
            i32::from_le_bytes
        };
        read(self.words[word])
    }

    fn float(&self, word: usize) -> f64 {
        f32::from_bits(self.integer(word) as u32).into()
    }

    /// Which of the cell's edges the columns, the rows and the sections run along.
    fn axes(&self) -> Option<[usize; 3]> {
        match [0, 1, 2].map(|axis| self.integer(AXES + axis)) {
            // Some writers leave them out.
            [0, 0, 0] => Some([0, 1, 2]),
            axes => (1..=3)
                .all(|it| axes.contains(&it))
                .then(|| axes.map(|it| it as usize - 1)),
        }
    }
}

fn fault(word: usize, cause: impl Into<String>) -> LoadError {
    LoadError::malformed(cause).at(Place::Byte(4 * word))
}

pub fn read(bytes: &[u8], _: Request) -> Result<Structure> {
    let Some(words) = bytes.get(..HEADER_BYTES).map(|header| header.as_chunks().0) else {
        return Err(fault(
            0,
            "the file is shorter than the header of an MRC or CCP4 map",
        ));
    };
    // Old files have no stamp of their byte order, but these small numbers tell it.
    let is_big_endian = [MODE, AXES, SHAPE]
        .iter()
        .any(|&word| u32::from_be_bytes(words[word]) < 256 && words[word][3] > 0);
    let header = Header {
        words,
        is_big_endian,
    };
    let axes = header.axes().ok_or_else(|| {
        fault(
            AXES,
            "this is no MRC or CCP4 map: its axes are not 1, 2 and 3",
        )
    })?;
    let shape = [0, 1, 2].map(|axis| usize::try_from(header.integer(SHAPE + axis)).unwrap_or(0));
    if shape.contains(&0) {
        return Err(fault(
            SHAPE,
            "the map must have 1 or more columns, rows and sections",
        ));
    }
    let mut structure = Structure {
        frames: 1,
        ..Structure::default()
    };
    let mut values = values(&header, bytes, &shape)?;
    if values.par_iter().any(|&value| !is_in_range(value.into())) {
        structure
            .warnings
            .add("some values are not finite, and count as 0");
        values
            .iter_mut()
            .filter(|it| !is_in_range((**it).into()))
            .for_each(|value| *value = 0.0);
    }

    // The cell is cut into so many steps along each edge.
    let mut sampling = [0, 1, 2].map(|edge| f64::from(header.integer(SAMPLING + edge)));
    if sampling.iter().any(|&steps| steps <= 0.0) {
        axes.iter()
            .zip(shape)
            .for_each(|(&edge, side)| sampling[edge] = side as f64);
    }
    let [a, b, c, angles @ ..] = [0, 1, 2, 3, 4, 5].map(|it| header.float(CELL + it));
    let [alpha, beta, gamma] = angles.map(|degrees| if degrees == 0.0 { 90.0 } else { degrees });
    let cell = Cell::from_parameters([a, b, c, alpha, beta, gamma]);
    if cell.is_none() {
        structure
            .warnings
            .add("the map has no cell, so each step is taken to be 1 Å");
    }
    let step = |edge: usize| {
        cell.map_or(Vector3::ith(edge, 1.0), |cell| {
            cell.edges.column(edge) / sampling[edge]
        })
    };
    let linear = Matrix3::from_columns(&axes.map(step));
    // Microscopists give an origin in ångströms, and crystallographers the first point's indices.
    let origin = Vector3::from([0, 1, 2].map(|axis| header.float(ORIGIN + axis)));
    let origin = Some(origin).filter(|it| it.iter().all(|&it| is_in_range(it)) && it.amax() > 0.0);
    let start = Vector3::from([0, 1, 2].map(|axis| f64::from(header.integer(START + axis))));
    let to_scene = Transform {
        linear,
        translation: origin.unwrap_or(linear * start),
    };
    structure.cell = cell.map(|cell| {
        cell.at(origin.unwrap_or_default().into())
            .in_setting(Setting::Nominal)
    });
    structure.volume = Some(Volume {
        shape,
        values: values.into(),
        to_scene,
        kind: VolumeKind::Measured,
    });
    Ok(structure)
}

fn values(header: &Header, bytes: &[u8], shape: &[usize]) -> Result<Vec<f32>> {
    // Bytes are signed since 2014. Before that, the header's range tells.
    let are_unsigned =
        header.float(LEAST_AND_GREATEST) >= 0.0 && header.float(LEAST_AND_GREATEST + 1) > 127.0;
    let (size, value): (usize, fn(u32) -> f32) = match header.integer(MODE) {
        0 if are_unsigned => (1, |bits| bits as f32),
        0 => (1, |bits| f32::from(bits as i8)),
        1 => (2, |bits| f32::from(bits as i16)),
        2 => (4, f32::from_bits),
        6 => (2, |bits| bits as f32),
        12 => (2, |bits| exr::prelude::f16::from_bits(bits as u16).to_f32()),
        mode => {
            let error = fault(
                MODE,
                format!("the map has mode {mode}, and only 0, 1, 2, 6 and 12 are read"),
            );
            return Err(error.advise("Save it with real numbers, as mode 2"));
        }
    };
    let count = voxels::count(shape).map_err(|error| error.at(Place::Byte(4 * SHAPE)))?;
    let start = HEADER_BYTES + header.integer(EXTENDED_BYTES) as u32 as usize;
    let Some(body) = bytes.get(start..start + size * count) else {
        let found = bytes.len().saturating_sub(start) / size;
        let error = fault(
            SHAPE,
            format!("the map declares {count} values, but the file ends after {found}"),
        );
        return Err(error.advise("Check that it was saved completely"));
    };
    let bits = |bytes: &[u8]| {
        let join = |bits: u32, &byte: &u8| bits << 8 | u32::from(byte);
        if header.is_big_endian {
            bytes.iter().fold(0, join)
        } else {
            bytes.iter().rfold(0, join)
        }
    };
    capacity::collect(
        body.par_chunks(size).map(|bytes| value(bits(bytes))),
        "values",
    )
}
