//! What every fuzz target checks: any bytes give a valid result or a clean error.

#[allow(dead_code)]
#[path = "../../tests/formats/support.rs"]
mod support;

use std::path::PathBuf;
use std::sync::LazyLock;

use gridray_formats::{LoadOptions, Style, Trajectory, load_bytes_with};
use gridray::internals::batch::Saved;
use gridray_formats::npy::{Items, RayFile};
use tempfile::TempDir;

/// Where each input pretends to be, beside the files that the seeds refer to.
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    // Coverage from other threads would be credited to the wrong inputs.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread();
    pool.build_global().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write(
        "wall.mtl",
        include_bytes!("../../tests/formats/samples/wall.mtl"),
    );
    write(
        "wall.png",
        include_bytes!("../../tests/formats/samples/wall.png"),
    );
    folder
});

/// Reads `bytes` as a file with this extension.
pub fn read(extension: &str, bytes: &[u8]) {
    read_with(extension, bytes, &LoadOptions::default());
}

/// Reads `bytes` as the material library of an OBJ file.
pub fn read_library(bytes: &[u8]) {
    std::fs::write(FOLDER.path().join("wall.mtl"), bytes).unwrap();
    read(
        "obj",
        include_bytes!("../../tests/formats/samples/wall.obj"),
    );
}

/// Like [`read`], with options. The length picks them, so that ordinary files serve as seeds.
pub fn read_particles(extension: &str, bytes: &[u8]) {
    let mut options = LoadOptions::default();
    match bytes.len() % 9 {
        0 => {}
        4 => options.columns = ["3", "x", "1"].map(String::from).into(),
        1 => (options.style, options.hide_water) = (Some(Style::BallAndStick), true),
        2 => (options.assembly, options.color_by) = (Some("1".into()), Some("chain".into())),
        5 => options.preset = Some(gridray_scene::Preset::Paper),
        6 => (options.whole, options.supercell) = (true, Some([2, 1, 1])),
        7 => (options.frame, options.fit) = (Some(1), "all".parse().ok()),
        8 => options.style = Some(Style::Surface),
        _ => (options.frame, options.color_by) = (Some(1), Some("bfactor".into())),
    }
    read_with(extension, bytes, &options);
}

/// Reads a representation or a selection, and draws a small protein with it.
pub fn show(text: &str) {
    if let Ok(show) = text.parse().or_else(|_| format!("sticks: {text}").parse()) {
        let options = LoadOptions {
            show: vec![show],
            ..LoadOptions::default()
        };
        let protein = include_bytes!("../../tests/formats/particles/samples/small.pdb");
        read_with("pdb", protein, &options);
    }
}

/// Reads every frame of a DCD or XTC file. Their targets differ only in their seeds.
pub fn read_trajectory(bytes: &[u8]) {
    let Ok(trajectory) = Trajectory::from_bytes("input".as_ref(), bytes) else {
        return;
    };
    for positions in (0..trajectory.frames()).flat_map(|frame| trajectory.read(frame)) {
        assert_eq!(positions.len(), trajectory.atoms());
        assert!(positions.as_flattened().iter().all(|x| x.is_finite()));
    }
}

/// Reads a checkpoint or a part. All of it is parsed before the checksum is tested.
pub fn read_film(bytes: &[u8]) {
    if let Err(error) = Saved::read(&saved(bytes)) {
        assert_printable(error);
    }
}

/// Reads an image in one of the formats that have a header reader of our own.
pub fn read_image(bytes: &[u8]) {
    if image::guess_format(bytes).is_ok_and(|format| {
        !matches!(
            format,
            image::ImageFormat::Hdr | image::ImageFormat::OpenExr
        )
    }) {
        return;
    }
    match gridray_formats::image::read(&saved(bytes)) {
        Ok(image) => assert_eq!(image.pixels.len(), (image.width * image.height) as usize),
        Err(error) => assert_printable(error),
    }
}

/// Reads every ray of a NumPy file, or every point if its length is odd.
pub fn read_rays(bytes: &[u8]) {
    match RayFile::open(&saved(bytes), [Items::Rays, Items::Points][bytes.len() % 2]) {
        Ok(mut file) => {
            let width = file.columns() * if file.is_f64() { 8 } else { 4 };
            file.read(&mut vec![0; file.count() * width]).unwrap();
        }
        Err(error) => assert_printable(error),
    }
}

fn saved(bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    path
}

fn assert_printable(error: impl std::error::Error) {
    assert!(!error.to_string().contains(char::is_control), "{error}");
}

fn read_with(extension: &str, bytes: &[u8], options: &LoadOptions) {
    let path = FOLDER.path().join("input").with_extension(extension);
    match load_bytes_with(&path, bytes, options) {
        Ok(scene) => support::assert_valid(&scene),
        Err(error) => assert_printable(error),
    }
}
