//! Materials and their textures.

use gridray_scene::{AlphaMode, Attenuation, Color, Material, Texels, Wrap};

use super::*;
use crate::support::*;

const TEXEL: [u8; 4] = [1, 2, 3, 4];

pub fn textured(material: Value) -> Model {
    let mut model = Model::triangle();
    model.primitive()["material"] = json!(0);
    model.json["materials"] = json!([material]);
    model.json["textures"] = json!([{"source": 0}]);
    model.json["images"] = json!([{"uri": data_uri(&png(1, &[TEXEL]))}]);
    model
}

fn material(json: Value) -> Material {
    textured(json).read().materials.remove(0)
}

#[test]
fn factors_and_extensions_carry_over() {
    let mut json = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 0.25], "metallicFactor": 0, "roughnessFactor": 0.5},
        "emissiveFactor": [1, 0.5, 0],
        "alphaMode": "MASK",
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_transmission": {"transmissionFactor": 0.75},
            "KHR_materials_ior": {"ior": 1.25},
        },
    });
    let expected = Material {
        color: Color::new(1.0, 0.5, 0.0),
        roughness: 0.5,
        specular: 1.0,
        transmission: 0.75,
        ior: 1.25,
        emission: Color::new(8.0, 4.0, 0.0),
        thin: true,
        cull_backfaces: true,
        alpha: 0.25,
        alpha_mode: AlphaMode::Mask { cutoff: 0.5 },
        ..Material::default()
    };
    assert_eq!(material(json.clone()), expected);
    json["extensions"]["KHR_materials_volume"] = json!({"thicknessFactor": 1});
    assert!(!material(json).thin);
    let bare = material(json!({}));
    assert_eq!(
        (bare.color.x, bare.metallic, bare.roughness),
        (1.0, 1.0, 1.0)
    );
}

#[test]
fn layers_and_absorption_carry_over() {
    let found = material(json!({"extensions": {
        "KHR_materials_clearcoat": {"clearcoatFactor": 0.5, "clearcoatRoughnessFactor": 0.25},
        "KHR_materials_sheen": {"sheenColorFactor": [0, 0.5, 1], "sheenRoughnessFactor": 0.75},
        "KHR_materials_specular": {"specularFactor": 0.125, "specularColorFactor": [3, 1, 0]},
        "KHR_materials_volume": {"thicknessFactor": 1, "attenuationColor": [1, 0.5, 0], "attenuationDistance": 2},
    }}));
    let expected = Material {
        clearcoat: 0.5,
        clearcoat_roughness: 0.25,
        sheen: Color::new(0.0, 0.5, 1.0),
        sheen_roughness: 0.75,
        specular: 0.125,
        specular_color: Color::new(3.0, 1.0, 0.0),
        attenuation: Some(Attenuation {
            color: Color::new(1.0, 0.5, 0.0),
            distance: 2.0,
        }),
        thin: false,
        ..material(json!({"doubleSided": true}))
    };
    assert_eq!(found, expected);
}

#[test]
fn each_layer_gets_its_own_image() {
    let used = |index: u8| json!({"index": index});
    let mut model = textured(json!({"extensions": {
        "KHR_materials_clearcoat": {"clearcoatTexture": used(0), "clearcoatRoughnessTexture": used(1), "clearcoatNormalTexture": used(2)},
        "KHR_materials_sheen": {"sheenColorTexture": used(3), "sheenRoughnessTexture": used(4)},
        "KHR_materials_specular": {"specularTexture": used(5), "specularColorTexture": used(6)},
    }}));
    let image = |index: u8| json!({"uri": data_uri(&png(1, &[[index; 4]]))});
    model.json["images"] = (0..7).map(image).collect();
    model.json["textures"] = (0..7).map(|index| json!({"source": index})).collect();
    let t = model.read().materials.remove(0).textures;
    let slots = [
        t.clearcoat,
        t.clearcoat_roughness,
        t.clearcoat_normal,
        t.sheen,
        t.sheen_roughness,
        t.specular,
        t.specular_color,
    ];
    for (index, slot) in (0..).zip(&slots) {
        assert_eq!(texels(slot), [[index; 4]]);
    }
}

#[test]
fn older_and_unlit_materials_are_not_taken_for_metal() {
    let glossy = json!({"diffuseFactor": [1, 0, 0, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.75});
    let plastic = material(json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}}));
    assert_eq!(
        (plastic.color, plastic.metallic, plastic.roughness),
        (Color::x(), 0.0, 0.25)
    );
    assert_eq!(
        material(json!({"extensions": {"KHR_materials_unlit": {}}})).metallic,
        0.0
    );
}

#[test]
fn every_slot_gets_its_image_from_a_uri_or_a_view() {
    let used = json!({"index": 0, "scale": 0.5});
    let mut model = textured(json!({
        "pbrMetallicRoughness": {"baseColorTexture": used, "metallicRoughnessTexture": used},
        "normalTexture": used,
        "emissiveTexture": used,
        "extensions": {"KHR_materials_transmission": {"transmissionTexture": used}},
    }));
    let material = model.read().materials.remove(0);
    let t = &material.textures;
    for slot in [
        &t.color,
        &t.metallic,
        &t.roughness,
        &t.normal,
        &t.emission,
        &t.transmission,
    ] {
        assert_eq!(texels(slot), [TEXEL]);
    }
    assert_eq!(material.normal_scale, 0.5);
    model.json["images"][0] = json!({"bufferView": model.view(&png(1, &[TEXEL]))});
    assert_eq!(model.read().materials, [material]);
}

#[test]
fn samplers_transforms_and_coordinate_sets_are_honoured() {
    let transform = json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 0.25], "texCoord": 1});
    let used = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    let mut model = textured(
        json!({"pbrMetallicRoughness": {"baseColorTexture": used}, "normalTexture": {"index": 0}}),
    );
    model.json["textures"][0]["sampler"] = json!(0);
    model.json["samplers"] = json!([{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}]);
    model.primitive()["attributes"]["TEXCOORD_0"] = json!(model.floats("VEC2", &[0.0; 6]));
    model.primitive()["attributes"]["TEXCOORD_1"] = json!(model.floats("VEC2", &[1.0; 6]));
    let scene = model.read();
    assert_eq!(scene.geometry.uvs, [[[1.0; 2]; 3]]);
    assert_eq!(scene.geometry.more_uvs, [[[[0.0; 2]; 3]]]);
    assert_eq!(scene.warnings, [""; 0]);
    let textures = &scene.materials[0].textures;
    let sets = [&textures.color, &textures.normal].map(|own| own.as_ref().unwrap().uv_set);
    assert_eq!(sets, [0, 1]);
    let texture = scene.materials[0].textures.color.as_ref().unwrap();
    assert!(matches!(
        texture.texels,
        Texels::Image {
            wrap: [Wrap::Clamp, Wrap::Mirror],
            nearest: true,
            ..
        }
    ));
    // From the bottom left corner, u runs up the image and v to its right.
    let rounded = texture
        .transform
        .map(|row| row.map(|x| (x * 1e6).round() / 1e6));
    assert_eq!(rounded, [[0.0, 0.25, 0.0], [-0.5, 0.0, 1.0]]);
}

#[test]
fn a_lost_image_is_a_warning_and_makes_no_lamp() {
    let mut model = textured(json!({"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}));
    for (uri, words) in [
        ("lost.png", "`lost.png`, which was not found"),
        ("data:;base64,AAAA", "images[0]"),
        ("data:;base64,!", "damaged"),
    ] {
        model.json["images"][0]["uri"] = json!(uri);
        let scene = model.read();
        assert_one_warning(&scene, words);
        assert_eq!(scene.materials[0].emission, Color::zeros());
    }
}

#[test]
fn a_webp_image_is_read_with_or_without_a_fallback() {
    let mut model = textured(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    let webp = encoded(image::ImageFormat::WebP, 1, &[[9, 8, 7, 6]]);
    model.push("images", json!({"uri": data_uri(&webp)}));
    model.json["extensionsUsed"] = json!(["EXT_texture_webp"]);
    model.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
    let extensions = json!({"EXT_texture_webp": {"source": 1}});
    for texture in [
        json!({"extensions": extensions}),
        json!({"source": 0, "extensions": extensions}),
    ] {
        model.json["textures"][0] = texture;
        let scene = model.read();
        assert_eq!(scene.warnings, [""; 0]);
        assert_eq!(texels(&scene.materials[0].textures.color), [[9, 8, 7, 6]]);
    }
}
