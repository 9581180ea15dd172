//! Radiance HDR and OpenEXR files as other programs write them.

use std::io::Cursor;

use exr::meta::attribute::{Chromaticities, EnvironmentMap};
use exr::prelude::*;
use gridray_formats::{LoadError, load_panorama};

use crate::support::assert_near;

fn try_load(bytes: &[u8]) -> std::result::Result<gridray_scene::Image, LoadError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    load_panorama(file.path())
}

#[track_caller]
fn assert_color(bytes: &[u8], expected: [f64; 3], tolerance: f64) {
    for pixel in try_load(bytes).unwrap().pixels {
        for (found, expected) in pixel.into_iter().zip(expected) {
            assert_near(found.into(), expected, tolerance);
        }
    }
}

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let error = try_load(bytes).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

/// Two pixels of (1, 0.5, 0.25).
fn hdr(header: &str) -> Vec<u8> {
    [header.as_bytes(), &[128, 64, 32, 129, 128, 64, 32, 129]].concat()
}

#[test]
fn hdr_is_divided_by_every_exposure_of_its_own() {
    for (lines, divisors) in [
        ("#?RGBE\nFORMAT=32-bit_rle_rgbe", [1.0; 3]),
        ("#?RADIANCE\nEXPOSURE=4", [4.0; 3]),
        (
            "#?RADIANCE\nEXPOSURE= 4.0e+00\npfilt -e -1\nEXPOSURE=.5",
            [2.0; 3],
        ),
        ("#?RADIANCE\nEXPOSURE=2\nCOLORCORR=1 2 4", [2.0, 4.0, 8.0]),
        (
            "#?RADIANCE\ninput.hdr:\n\tEXPOSURE=4\n#EXPOSURE=4",
            [1.0; 3],
        ),
        (
            "#?RADIANCE\nEXPOSURE=0\nGAMMA=1\nPRIMARIES=0 0 0 0 0 0 0 0",
            [1.0; 3],
        ),
    ] {
        let header = format!("{lines}\n\n-Y 1 +X 2\n");
        let expected = [1.0 / divisors[0], 0.5 / divisors[1], 0.25 / divisors[2]];
        assert_color(&hdr(&header), expected, 0.0);
        assert_color(&hdr(&header.replace('\n', "\r\n")), expected, 0.0);
    }
    assert_refused(&hdr("#?RADIANCE\n\n-Y 2 +X 2\n"), "cannot read");
    assert_refused(&hdr("#?RADIANCE\n\n-Y 1 +Y 2\n"), "a size such as");
}

#[test]
fn hdr_may_hold_xyz_or_other_primaries() {
    // By the matrix of IEC 61966-2-1, and by that of ITU-R BT.2407.
    let xyz = hdr("#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 2\n");
    assert_color(&xyz, [2.3474, 0.0, 0.2180], 1e-3);
    let wide = hdr("#?RADIANCE\nPRIMARIES=.708 .292 .17 .797 .131 .046 .3127 .329\n\n-Y 1 +X 2\n");
    assert_color(&wide, [1.3485, 0.4398, 0.2112], 1e-3);
}

#[test]
fn hdr_scanlines_may_run_in_any_direction() {
    // The picture is 1 2 3 above 4 5 6.
    for (resolution, order) in [
        ("-Y 2 +X 3", [1, 2, 3, 4, 5, 6]),
        ("-Y 2 -X 3", [3, 2, 1, 6, 5, 4]),
        ("+Y 2 +X 3", [4, 5, 6, 1, 2, 3]),
        ("+Y 2 -X 3", [6, 5, 4, 3, 2, 1]),
        ("+X 3 -Y 2", [1, 4, 2, 5, 3, 6]),
        ("-X 3 -Y 2", [3, 6, 2, 5, 1, 4]),
        ("+X 3 +Y 2", [4, 1, 5, 2, 6, 3]),
        ("-X 3 +Y 2", [6, 3, 5, 2, 4, 1]),
    ] {
        let header = format!("#?RADIANCE\n\n{resolution}\n");
        let body = order.map(|red| [red, 0, 0, 136]);
        let image = try_load(&[header.as_bytes(), body.as_flattened()].concat()).unwrap();
        let reds = Vec::from_iter(image.pixels.iter().map(|pixel| pixel[0] as u8));
        assert_eq!(
            (image.width, reds),
            (3, vec![1, 2, 3, 4, 5, 6]),
            "{resolution}"
        );
    }
}

type Part = Layer<AnyChannels<FlatSamples>>;

/// 4 × 2 pixels, with one value for each channel.
fn part(name: Option<&str>, channels: &[(&str, f32)]) -> Part {
    let channel = |&(name, value): &(&str, f32)| {
        AnyChannel::new(name, FlatSamples::F16(vec![f16::from_f32(value); 8]))
    };
    let channels = AnyChannels::sort(channels.iter().map(channel).collect());
    let attributes = name.map_or_else(LayerAttributes::default, LayerAttributes::named);
    Layer::new((4, 2), attributes, Encoding::SMALL_LOSSLESS, channels)
}

fn exr(parts: Vec<Part>, change: impl FnOnce(&mut ImageAttributes)) -> Vec<u8> {
    let (mut attributes, mut file) = (ImageAttributes::with_size((4, 2)), Cursor::new(Vec::new()));
    change(&mut attributes);
    Image::from_layers(attributes, parts)
        .write()
        .non_parallel()
        .to_buffered(&mut file)
        .unwrap();
    file.into_inner()
}

const RGB: [(&str, f32); 3] = [("R", 1.0), ("G", 0.5), ("B", 0.25)];

#[test]
fn exr_may_be_grey() {
    for channels in [
        &[("Y", 0.5)][..],
        &[("Y", 0.5), ("A", 1.0), ("Z", 9.0)],
        &[("V", 0.5)],
    ] {
        assert_color(&exr(vec![part(None, channels)], |_| ()), [0.5; 3], 0.0);
    }
    let normals = part(None, &[("X", 0.0), ("Y", 1.0), ("Z", 0.0)]);
    assert_refused(&exr(vec![normals], |_| ()), "no layer with R, G and B");
}

#[test]
fn the_combined_pass_is_found_among_layers_and_parts() {
    let layered = |layers: &[(&str, f32)]| {
        let named = |&(layer, gain): &(&str, f32)| {
            RGB.map(|(name, value)| (format!("{layer}.{name}"), gain * value))
        };
        let channels = Vec::from_iter(layers.iter().flat_map(named));
        let channels = Vec::from_iter(channels.iter().map(|(name, value)| (name.as_str(), *value)));
        exr(vec![part(None, &channels)], |_| ())
    };
    let other = RGB.map(|(name, _)| (name, 7.0));
    for file in [
        layered(&[
            ("ViewLayer.AO", 2.0),
            ("ViewLayer.Combined", 1.0),
            ("ViewLayer.DiffCol", 3.0),
        ]),
        layered(&[("Back.Combined", 2.0), ("Composite.Combined", 1.0)]),
        layered(&[("sky", 1.0)]),
        exr(
            vec![
                part(Some("ViewLayer.AO"), &other),
                part(Some("ViewLayer.Combined"), &RGB),
            ],
            |_| (),
        ),
        exr(
            vec![
                part(Some("depth"), &[("Z", 9.0)]),
                part(Some("left"), &RGB),
                part(Some("right"), &other),
            ],
            |_| (),
        ),
    ] {
        assert_color(&file, [1.0, 0.5, 0.25], 0.0);
    }
    assert_refused(
        &layered(&[("diffuse", 1.0), ("specular", 1.0)]),
        "`diffuse` and `specular`",
    );
}

#[test]
fn exr_is_converted_from_its_chromaticities() {
    let tagged = |xy: [[f32; 2]; 4]| {
        let [red, green, blue, white] = xy.map(|[x, y]| Vec2(x, y));
        exr(vec![part(None, &RGB)], |it| {
            it.chromaticities = Some(Chromaticities {
                red,
                green,
                blue,
                white,
            })
        })
    };
    let rec_709 = tagged([[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]]);
    assert_color(&rec_709, [1.0, 0.5, 0.25], 0.0);
    // By the ACES matrix from AP1 to Rec. 709, which adapts the white.
    let aces_cg = tagged([
        [0.713, 0.293],
        [0.165, 0.83],
        [0.128, 0.044],
        [0.32168, 0.33767],
    ]);
    assert_color(&aces_cg, [1.37334, 0.43751, 0.19976], 1e-4);
}

#[test]
fn exr_is_cropped_and_padded_to_its_display_window() {
    let mut data = part(None, &[("Y", 0.0)]);
    data.channel_data.list[0].sample_data = FlatSamples::F32((1..=8_u8).map(f32::from).collect());
    data.attributes.layer_position = Vec2(-1, 10);
    let shown = |position: (i32, i32), size: (usize, usize)| {
        let file = exr(vec![data.clone()], |it| {
            it.display_window = IntegerBounds::new(position, size)
        });
        try_load(&file).map(|image| Vec::from_iter(image.pixels.iter().map(|pixel| pixel[1] as u8)))
    };
    assert_eq!(shown((0, 11), (2, 1)).unwrap(), [6, 7]);
    assert_eq!(shown((-3, 9), (3, 3)).unwrap(), [0, 0, 0, 0, 0, 1, 0, 0, 5]);
    assert_eq!(shown((9, 10), (1, 1)).unwrap(), [0]);
    let error = shown((0, 0), (30_000, 30_000)).unwrap_err().to_string();
    assert!(error.contains("cannot hold"), "{error}");
}

#[test]
fn an_exr_cube_map_is_refused_by_name() {
    let file = |kind| {
        let mut part = part(None, &RGB);
        part.attributes.environment_map = Some(kind);
        exr(vec![part], |_| ())
    };
    assert_refused(&file(EnvironmentMap::Cube), "cube map");
    assert_color(
        &file(EnvironmentMap::LatitudeLongitude),
        [1.0, 0.5, 0.25],
        0.0,
    );
}
