//! Writing, reading and comparing images.

use std::fs;
use std::io;
use std::path::Path;

use gridray_formats::image::ImageFormat;
use gridray_formats::write::{check_writable, write_atomically};
use gridray_scene::{Image, compare};

fn image(width: u32, pixels: &[[f32; 3]]) -> Image {
    Image {
        width,
        height: pixels.len() as u32 / width,
        pixels: pixels.to_vec(),
    }
}

fn encoded(image: &Image, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    gridray_formats::image::Picture::from(image)
        .encode(format, &mut bytes)
        .unwrap();
    bytes
}

fn decoded(bytes: &[u8]) -> Option<Image> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    gridray_formats::image::read(file.path()).ok()
}

fn png_codes(pixels: &[[f32; 3]]) -> Vec<u8> {
    image::load_from_memory(&encoded(&image(1, pixels), ImageFormat::Png))
        .unwrap()
        .into_bytes()
}

#[test]
fn pfm_is_little_endian_from_the_bottom_row() {
    let bytes = encoded(
        &image(1, &[[1.0, 0.0, 0.0], [0.5, 2.0, -1.0]]),
        ImageFormat::Pfm,
    );
    assert_eq!(
        bytes,
        b"PF\n1 2\n-1.0\n\0\0\0\x3f\0\0\0\x40\0\0\x80\xbf\0\0\x80\x3f\0\0\0\0\0\0\0\0"
    );
    assert_eq!(
        decoded(b"Pf\n1 2\n1\n\x3f\0\0\0\x40\0\0\0"),
        Some(image(1, &[[2.0; 3], [0.5; 3]]))
    );
}

#[test]
fn png_rounds_to_the_nearest_srgb_code() {
    assert_eq!(
        png_codes(&[
            [0.0, 0.5, 1.0],
            [0.18, 0.001, 7.0],
            [-1.0, f32::NAN, f32::INFINITY]
        ]),
        [0, 188, 255, 118, 3, 255, 0, 0, 255]
    );
    let ramp: Vec<_> = (0..60_000)
        .map(|k| [(k as f32 / 60_000.0).powi(2); 3])
        .collect();
    for (&linear, code) in ramp.as_flattened().iter().zip(png_codes(&ramp)) {
        let linear = f64::from(linear);
        let srgb = if linear <= 0.0031308 {
            12.92 * linear
        } else {
            1.055 * linear.powf(1.0 / 2.4) - 0.055
        };
        assert_eq!(f64::from(code), (255.0 * srgb).round(), "{linear}");
    }
}

#[test]
fn other_kinds_of_png_are_read_as_linear() {
    let png = |image: image::DynamicImage| {
        let mut bytes = io::Cursor::new(Vec::new());
        image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
        decoded(bytes.get_ref()).unwrap().pixels[0]
    };
    let [red, green, blue] =
        png(image::ImageBuffer::from_pixel(1, 1, image::Rgb([0_u16, 0x8000, 0xFFFF])).into());
    assert!(red == 0.0 && (green - 0.214_048).abs() < 1e-6 && blue == 1.0);
    assert_eq!(
        png(image::ImageBuffer::from_pixel(1, 1, image::LumaA([255_u8, 51])).into()),
        [0.2; 3]
    );
}

#[test]
fn float_formats_keep_every_bit_and_cut_files_are_refused() {
    let pixels: Vec<_> = (0..120_u32)
        .map(|k| {
            [
                f32::from_bits(k.wrapping_mul(0x9E37_79B9)),
                -0.0,
                f32::INFINITY,
            ]
        })
        .collect();
    let original = image(3, &pixels);
    for format in [ImageFormat::Exr, ImageFormat::Pfm, ImageFormat::Png] {
        let bytes = encoded(&original, format);
        assert_eq!(
            compare(&decoded(&bytes).unwrap(), &original).is_identical(),
            format != ImageFormat::Png
        );
        // The last 20 bytes of a PNG hold no pixels.
        assert!(
            (0..bytes.len() - 20)
                .step_by(13)
                .all(|end| decoded(&bytes[..end]).is_none()),
            "{format:?}"
        );
    }
}

#[test]
fn the_extension_picks_the_format() {
    assert_eq!(
        ImageFormat::from_path(Path::new("a.b.EXR")).unwrap(),
        ImageFormat::Exr
    );
    assert!(
        ImageFormat::from_path(Path::new("a.jpg"))
            .unwrap_err()
            .to_string()
            .contains(".png, .exr or .pfm")
    );
}

#[test]
fn compare_measures_bits_and_distance() {
    let (a, mut b) = (image(2, &[[0.0; 3]; 4]), image(2, &[[0.0; 3]; 4]));
    b.pixels[2][0] = -0.0;
    b.pixels[3] = [0.5; 3];
    let difference = compare(&a, &b);
    assert_eq!(
        (
            difference.differing_pixels,
            difference.first,
            difference.max_abs,
            difference.rmse
        ),
        (2, Some([0, 1]), 0.5, 0.25)
    );
    assert!(difference.is_within(0.5) && !difference.is_within(0.49) && !difference.is_identical());

    b.pixels[0][0] = f32::NAN;
    assert!(!compare(&a, &b).is_within(f64::INFINITY) && !compare(&b, &b).is_within(f64::INFINITY));
    let mismatch = compare(&a, &image(4, &a.pixels));
    assert!(
        mismatch.size_mismatch == Some([[2, 2], [4, 1]])
            && !mismatch.is_within(1.0)
            && !mismatch.is_identical()
    );
}

#[test]
fn checks_and_failed_writes_leave_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.png");
    fs::write(&path, "old").unwrap();
    check_writable(&path).unwrap();
    check_writable(&folder.path().join("new.png")).unwrap();
    check_writable(folder.path()).unwrap_err();
    assert!(
        check_writable(&folder.path().join("no/new.png"))
            .unwrap_err()
            .to_string()
            .contains("does not exist")
    );
    write_atomically(&path, |writer| {
        writer
            .write_all(&[0; 100_000])
            .and(Err(io::Error::other("full")))
    })
    .unwrap_err();
    assert_eq!(
        (
            fs::read(&path).unwrap(),
            folder.path().read_dir().unwrap().count()
        ),
        (b"old".to_vec(), 1)
    );
}

#[cfg(unix)]
#[test]
fn links_survive_and_pipes_are_written_directly() {
    use std::os::fd::AsRawFd;

    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink("real", &link).unwrap();
    write_atomically(&link, |writer| writer.write_all(b"new")).unwrap();
    assert!(link.is_symlink() && fs::read(folder.path().join("real")).unwrap() == b"new");

    let (reader, pipe) = io::pipe().unwrap();
    write_atomically(
        Path::new(&format!("/dev/fd/{}", pipe.as_raw_fd())),
        |writer| writer.write_all(b"piped"),
    )
    .unwrap();
    drop(pipe);
    assert_eq!(io::read_to_string(reader).unwrap(), "piped");
}
