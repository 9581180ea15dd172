//! Writing ray files and reading answers, without the library's help.

/// A row of a file of hits.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct HitRow {
    pub t: f32,
    pub object: u32,
    pub face: u32,
    pub u: f32,
    pub v: f32,
    pub normal: [f32; 3],
}

impl HitRow {
    pub const MISS: Self = Self {
        t: f32::INFINITY,
        object: u32::MAX,
        face: u32::MAX,
        u: 0.0,
        v: 0.0,
        normal: [0.0; 3],
    };
}

/// A `.npy` file. `shape` is a Python tuple.
pub fn file(descr: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let fields = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
    let header = format!("{fields:<117}\n");
    let length = u16::try_from(header.len()).unwrap().to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
}

/// An array of type `<f4`, `>f4`, `<f8` or `>f8`.
pub fn array<const COLUMNS: usize>(
    descr: &str,
    is_fortran: bool,
    rows: &[[f64; COLUMNS]],
) -> Vec<u8> {
    let mut data = Vec::new();
    for index in 0..rows.len() * COLUMNS {
        let value = if is_fortran {
            rows[index % rows.len()][index / rows.len()]
        } else {
            rows[index / COLUMNS][index % COLUMNS]
        };
        match descr {
            "<f4" => data.extend((value as f32).to_le_bytes()),
            ">f4" => data.extend((value as f32).to_be_bytes()),
            "<f8" => data.extend(value.to_le_bytes()),
            ">f8" => data.extend(value.to_be_bytes()),
            _ => panic!("{descr} is no float"),
        }
    }
    file(
        descr,
        is_fortran,
        &format!("({}, {COLUMNS})", rows.len()),
        &data,
    )
}

/// Rays as `numpy.save` writes an array of Python floats.
pub fn rays<const COLUMNS: usize>(rows: &[[f64; COLUMNS]]) -> Vec<u8> {
    array("<f8", false, rows)
}

/// The type of a [`HitRow`].
pub const HIT: &str = "[('t', '<f4'), ('object', '<u4'), ('face', '<u4'), ('u', '<f4'), ('v', '<f4'), ('normal', '<f4', (3,))]";

pub fn hits(bytes: &[u8]) -> Vec<HitRow> {
    rows(bytes, HIT)
}

pub fn flags(bytes: &[u8]) -> Vec<bool> {
    let bytes: Vec<u8> = rows(bytes, "'|b1'");
    assert!(bytes.iter().all(|&byte| byte <= 1));
    bytes.into_iter().map(|byte| byte == 1).collect()
}

/// Reads an array, in the order of its file, with another crate's parser for the header.
pub fn rows<T: bytemuck::Pod>(mut bytes: &[u8], descr: &str) -> Vec<T> {
    let whole = bytes;
    let header = npyz::NpyHeader::from_reader(&mut bytes).unwrap();
    let text = String::from_utf8_lossy(&whole[..whole.len() - bytes.len()]);
    assert!(text.contains(&format!("'descr': {descr}")), "{text}");
    let count: u64 = header.shape().iter().product();
    assert_eq!(bytes.len(), count as usize * size_of::<T>());
    bytes
        .chunks(size_of::<T>())
        .map(bytemuck::pod_read_unaligned)
        .collect()
}
