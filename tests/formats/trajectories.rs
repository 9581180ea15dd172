//! DCD and XTC, against the positions that MDTraj was given to write, and in other programs' styles.

use std::path::Path;

use gridray_formats::{LoadError, Trajectory};
use proptest::prelude::*;
use proptest::sample::select;

use crate::corrupt::{edited, edits, seeded};

type Frames = Vec<Vec<[f32; 3]>>;

macro_rules! sample {
    ($name:literal) => {
        (
            include_str!(concat!("samples/trajectories/", $name, ".txt")),
            include_bytes!(concat!("samples/trajectories/", $name, ".dcd")),
            include_bytes!(concat!("samples/trajectories/", $name, ".xtc")),
        )
    };
}

const SAMPLES: [(&str, &[u8], &[u8]); 4] = [
    sample!("solution"),
    sample!("few"),
    sample!("wide"),
    sample!("vast"),
];

fn positions(text: &str) -> Frames {
    let frame = |line: &str| {
        let numbers: Vec<f32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        numbers.as_chunks().0.to_vec()
    };
    text.lines().map(frame).collect()
}

fn open(bytes: &[u8]) -> Result<Trajectory, LoadError> {
    Trajectory::from_bytes(Path::new("test.trajectory"), bytes)
}

/// From last to first, since the order must not matter.
fn all_frames(trajectory: &Trajectory) -> Result<Frames, LoadError> {
    let frames = (0..trajectory.frames()).rev();
    let frames: Result<Frames, _> = frames.map(|frame| trajectory.read(frame)).collect();
    Ok(frames?.into_iter().rev().collect())
}

fn read(bytes: &[u8]) -> Result<Frames, LoadError> {
    all_frames(&open(bytes)?)
}

#[test]
fn dcd_agrees_with_mdtraj() {
    for (text, dcd, _) in SAMPLES {
        assert_eq!(read(dcd).unwrap(), positions(text));
    }
}

#[test]
fn xtc_agrees_with_mdtraj() {
    for (text, _, xtc) in SAMPLES {
        let (found, expected) = (read(xtc).unwrap().concat(), positions(text).concat());
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.as_flattened().iter().zip(expected.as_flattened()) {
            // The writer rounds to f32 in nanometres, and again in thousandths of those.
            let tolerance = 2.0 * f32::EPSILON * expected.abs();
            assert!(
                (found - expected).abs() <= tolerance,
                "{found} for {expected}"
            );
        }
    }
}

#[test]
fn xtc_frames_may_have_long_counts() {
    let xtc = SAMPLES[0].2;
    let count = u32::from_be_bytes(xtc[88..92].try_into().unwrap());
    let end = 92 + count.next_multiple_of(4) as usize;
    let long = [
        &2023u32.to_be_bytes(),
        &xtc[4..88],
        &[0; 4],
        &xtc[88..end],
        xtc,
    ]
    .concat();
    let frames = read(xtc).unwrap();
    assert_eq!(read(&long).unwrap(), [&frames[..1], &frames].concat());
}

/// A DCD file whose header has the `flags`, and counts no frames as that of a killed run does.
pub fn dcd(frames: &Frames, is_big: bool, marker: usize, flags: &[(usize, u32)]) -> Vec<u8> {
    let ordered = |mut bytes: Vec<u8>| {
        if is_big {
            bytes.reverse();
        }
        bytes
    };
    let record = |start: &[u8], words: &[u32]| {
        let length = (start.len() + 4 * words.len()) as u64;
        let length = ordered(length.to_le_bytes()[..marker].into());
        let words = words
            .iter()
            .flat_map(|word| ordered(word.to_le_bytes().into()));
        [&length, start, &Vec::from_iter(words), &length].concat()
    };
    let mut header = [0; 20];
    flags.iter().for_each(|&(at, value)| header[at] = value);
    let (atoms, fixed, is_charmm) = (frames[0].len() as u32, header[8], header[19] != 0);
    let mut file = [
        record(b"CORD", &header),
        record(b"", &[0]),
        record(b"", &[atoms]),
    ]
    .concat();
    if fixed > 0 {
        file.extend(record(b"", &Vec::from_iter(fixed + 1..=atoms)));
    }
    for (index, frame) in frames.iter().enumerate() {
        if is_charmm && header[10] != 0 {
            file.extend(record(b"", &[7; 12]));
        }
        let stored = &frame[if index > 0 { fixed as usize } else { 0 }..];
        for axis in 0..3 + header[11] as usize {
            let words = stored.iter().map(|atom| atom[axis % 3].to_bits());
            file.extend(record(b"", &Vec::from_iter(words)));
        }
    }
    file
}

#[test]
fn dcd_comes_in_many_styles() {
    let mut frames = positions(SAMPLES[1].0);
    let first_atom = frames[0][0];
    frames.iter_mut().for_each(|frame| frame[0] = first_atom);
    let headers: [&[_]; 4] = [
        &[(19, 24), (10, 1)],
        &[(19, 24), (11, 1)],
        &[(19, 24), (10, 1), (8, 1)],
        // X-PLOR's time step lies where CHARMM flags a cell.
        &[(10, 0x3FF0_0000)],
    ];
    for (is_big, marker) in [(false, 4), (true, 4), (false, 8), (true, 8)] {
        for flags in headers {
            assert_eq!(read(&dcd(&frames, is_big, marker, flags)).unwrap(), frames);
        }
    }
}

#[test]
fn a_dcd_title_may_be_longer_than_its_record_says() {
    let frames = positions(SAMPLES[1].0);
    let file = dcd(&frames, false, 4, &[]);
    let (length, lines) = (164_u32.to_le_bytes(), 3_u32.to_le_bytes());
    let long = [
        &file[..92],
        &length,
        &lines,
        &[0; 240],
        &length,
        &file[104..],
    ]
    .concat();
    assert_eq!(read(&long).unwrap(), frames);
}

#[test]
fn a_gzipped_trajectory_is_the_same() {
    let folder = tempfile::tempdir().unwrap();
    for bytes in [SAMPLES[0].1, SAMPLES[0].2] {
        let path = folder.path().join("run.gz");
        std::fs::write(&path, crate::sequences::gzip(bytes)).unwrap();
        let frames = all_frames(&Trajectory::open(&path).unwrap());
        assert_eq!(frames.unwrap(), read(bytes).unwrap());
    }
}

#[test]
fn faults_are_named() {
    let refusal = |bytes: &[u8]| read(bytes).unwrap_err().to_string();
    assert!(refusal(b"3\n\nH 0 0 0\n").contains("no DCD or XTC"));
    let mut frames = positions(SAMPLES[1].0);
    frames[2][3][1] = f32::NAN;
    assert!(refusal(&dcd(&frames, false, 4, &[])).contains("atom 4 in frame 2"));
    let mixed = [SAMPLES[0].2, SAMPLES[1].2].concat();
    assert!(refusal(&mixed).contains("frame 3 has 4 atoms, but the first has 121"));
}

#[test]
fn a_cut_file_gives_its_whole_frames() {
    for bytes in SAMPLES.into_iter().flat_map(|(_, dcd, xtc)| [dcd, xtc]) {
        let whole = read(bytes).unwrap();
        let mut clean_ends = 0;
        for end in 0..=bytes.len() {
            match open(&bytes[..end]) {
                Ok(cut) => {
                    assert_eq!(all_frames(&cut).unwrap(), whole[..cut.frames()]);
                    clean_ends += usize::from(!cut.is_cut_short());
                }
                Err(_) => assert_eq!(clean_ends, 0),
            }
        }
        assert_eq!(clean_ends, whole.len());
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn corrupted(
        (_, dcd, xtc) in select(&SAMPLES),
        is_dcd: bool,
        edits in prop::option::weighted(0.3, edits()),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
    ) {
        let mut bytes = Vec::from(if is_dcd { dcd } else { xtc });
        // Changes in place keep the frames apart, and so reach the unpacking.
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        let bytes = edits.map_or(bytes.clone(), |edits| edited(bytes, edits));
        match open(&bytes).and_then(|file| Ok((file.atoms(), all_frames(&file)?))) {
            Ok((atoms, frames)) => for frame in frames {
                prop_assert_eq!(frame.len(), atoms);
                prop_assert!(frame.as_flattened().iter().all(|x| x.is_finite()));
            },
            Err(error) => prop_assert!(error.to_string().starts_with("test.trajectory")),
        }
    }
}
