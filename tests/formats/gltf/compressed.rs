//! Draco, meshopt and KTX2, on files that samples/compressed/README.md describes.

use nalgebra::Vector3;

use super::*;
use crate::support::*;

pub const SADDLES: [&[u8]; 4] = [
    include_bytes!("../samples/compressed/draco-edgebreaker.glb"),
    include_bytes!("../samples/compressed/draco-sequential.glb"),
    include_bytes!("../samples/compressed/meshopt-ext.glb"),
    include_bytes!("../samples/compressed/meshopt-khr.glb"),
];
pub const KTX2: [&[u8]; 2] = [
    include_bytes!("../samples/compressed/etc1s.ktx2"),
    include_bytes!("../samples/compressed/uastc.ktx2"),
];

impl Model {
    /// The document and the binary chunk of a GLB file.
    pub fn from_glb(file: &[u8]) -> Self {
        let length = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
        Self {
            json: serde_json::from_slice(&file[20..][..length]).unwrap(),
            buffer: file[28 + length..].to_vec(),
        }
    }

    /// A triangle whose colour is a KTX2 image.
    pub fn with_ktx2(image: &[u8]) -> Self {
        let mut model = materials::textured(
            json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}),
        );
        model.json["images"][0] = json!({"bufferView": model.view(image)});
        model.json["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
        model.json["extensionsRequired"] = json!(["KHR_texture_basisu"]);
        model
    }
}

#[test]
fn every_attribute_of_the_saddle_is_decoded() {
    for file in SADDLES {
        let scene = read("glb", file);
        assert_eq!(scene.warnings, [""; 0]);
        let geometry = &scene.geometry;
        assert_eq!(geometry.triangles.len(), 32);
        for (triangle, uvs) in geometry.triangles.iter().zip(&geometry.uvs) {
            assert_near(area_vector(geometry, triangle).z, 1.0 / 32.0, 1e-3);
            for (k, corner) in triangle.corners.into_iter().enumerate() {
                let [x, y, z] = geometry.positions[corner as usize].into();
                assert_near(z, x * y, 1e-3);
                let normal = geometry.normals[triangle.normals[k] as usize]
                    .normalize()
                    .cast();
                assert_near(
                    normal.dot(&Vector3::new(-y, -x, 1.0).normalize()),
                    1.0,
                    1e-3,
                );
                let found = uvs[k].into_iter().chain(geometry.colors[corner as usize]);
                for (found, expected) in found.zip([x, y, x, y, 0.2, 1.0]) {
                    assert_near(found.into(), expected, 0.01);
                }
            }
        }
        assert_eq!(geometry.uvs.len(), 32);
    }
}

#[test]
fn the_draco_stream_decides_the_counts_and_the_mode() {
    let mut model = Model::from_glb(SADDLES[0]);
    let expected = model.corners();
    for accessor in model.json["accessors"].as_array_mut().unwrap() {
        accessor["count"] = json!(120);
    }
    model.primitive()["mode"] = json!(5);
    assert_eq!(model.corners(), expected);
    model.primitive()["extensions"]["KHR_draco_mesh_compression"]["attributes"]["NORMAL"] =
        json!(9);
    model.assert_refused("lacks the attribute NORMAL");
    model.buffer[..5].fill(0);
    model.assert_refused("the Draco data of bufferViews[0] cannot be decoded");
}

#[test]
fn the_fallback_of_meshopt_data_need_not_exist() {
    let model = Model::from_glb(SADDLES[2]);
    let mut json = model.json.clone();
    json["buffers"][0]["uri"] = json!(data_uri(&model.buffer));
    json["buffers"][1]["uri"] = json!("fallback.bin");
    assert_eq!(read("gltf", json.to_string()).geometry.triangles.len(), 32);
}

#[test]
fn ktx2_textures_are_transcoded() {
    for image in KTX2 {
        let scene = Model::with_ktx2(image).read();
        assert_eq!(scene.warnings, [""; 0]);
        let texels = texels(&scene.materials[0].textures.color);
        assert_eq!(texels.len(), 80);
        for (index, texel) in texels.iter().enumerate() {
            let expected = match (index % 10, index / 10) {
                (..4, ..4) => [200, 40, 40, 255],
                (_, ..4) => [40, 200, 40, 255],
                _ => [40, 40, 200, 128],
            };
            assert!(
                (0..4).all(|k| texel[k].abs_diff(expected[k]) <= 8),
                "{index}: {texel:?}"
            );
        }
    }
}

#[test]
fn a_ktx2_image_that_claims_too_much_costs_a_warning() {
    // The offsets are those of the width and height, the faces, and the first level's full size.
    for (offsets, value, words) in [
        (&[20, 24][..], 16_000_u32, "cannot hold"),
        (&[20, 24], 1 << 20, "at most"),
        (&[36], 6, "cube map"),
        (&[100], 1, "it claims"),
    ] {
        let mut image = KTX2[1].to_vec();
        for &offset in offsets {
            image[offset..][..4].copy_from_slice(&value.to_le_bytes());
        }
        assert_one_warning(&Model::with_ktx2(&image).read(), words);
    }
}

#[test]
fn every_byte_of_the_compressed_data_changed() {
    let changes = |bytes: &[u8], start: usize| {
        let bytes = bytes.to_vec();
        let places = (start..bytes.len()).flat_map(|at| [0, 1, 0x7F, 0xFF].map(|byte| (at, byte)));
        places.map(move |(at, byte)| [&bytes[..at], &[byte], &bytes[at + 1..]].concat())
    };
    for file in SADDLES {
        let start = file.len() - Model::from_glb(file).buffer.len();
        changes(file, start).for_each(|file| crate::corrupt::check(try_read("glb", file)));
    }
    for image in KTX2.into_iter().flat_map(|image| changes(image, 12)) {
        assert_valid(&Model::with_ktx2(&image).read());
    }
}
