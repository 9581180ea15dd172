//! Where meshes, cameras and lights end up.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use gridray_scene::{Camera, Light, Projection};
use nalgebra::{Point3, Vector3};

use super::*;
use crate::support::*;

/// A quarter turn about +Y, which takes +X to −Z and −Z to −X.
const QUARTER_TURN: [f64; 4] = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];

#[track_caller]
fn assert_close(found: impl Into<[f64; 3]>, expected: [f64; 3]) {
    for (found, expected) in found.into().into_iter().zip(expected) {
        assert_near(found, expected, 1e-9);
    }
}

#[test]
fn transforms_compose_and_keep_survey_precision() {
    let mut model = Model::triangle();
    model.json["nodes"] = json!([
        {"children": [1], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 665187.522, 5648349.895, 0, 1]},
        {"mesh": 0, "name": "part", "translation": [0, 0, 1], "rotation": QUARTER_TURN, "scale": [3, 1, 1]},
        {"mesh": 0, "name": "not in the scene"},
    ]);
    assert_close(model.corners()[0][1], [665187.522, 5648349.895, -2.0]);
    assert_eq!(model.read().geometry.objects, ["part"]);
}

#[test]
fn a_mirrored_node_keeps_its_front_its_normals_and_its_texture() {
    let mut model = Model::triangle();
    let normals = model.floats("VEC3", &[[0.6, 0.0, 0.8]; 3].concat());
    let uvs = model.floats("VEC2", &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    model.primitive()["attributes"] = json!({"POSITION": 0, "NORMAL": normals, "TEXCOORD_0": uvs});
    model.json["nodes"][0]["scale"] = json!([-1, 1, 1]);
    let geometry = model.read().geometry;
    let triangle = &geometry.triangles[0];
    assert_eq!(area_vector(&geometry, triangle).z, 0.5);
    assert_eq!(geometry.normals[0], Vector3::new(-0.6, 0.0, 0.8));
    assert_eq!(
        geometry.uvs[0],
        points(&geometry, triangle).map(|p| [-p.x as f32, p.y as f32])
    );
}

#[test]
fn each_mirror_toggles_the_record_of_swapped_corners() {
    let mut model = Model::triangle();
    model.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    model.json["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "scale": [-1, 1, 1]}, {"mesh": 0}]);
    let gltf = model.text();
    let scene = "[[model]]\nfile = 'a.gltf'\nrepeat = { count = 2, step = [0, 0, 1] }\n\
        [[model]]\nfile = 'a.gltf'\nscale = [1, 1, -1]";
    let geometry = load_files(&[("a.toml", scene), ("a.gltf", &gltf)])
        .unwrap()
        .geometry;
    let (once, twice) = ([false, true, false], [true, false, true]);
    assert_eq!(geometry.swapped_corners, [once, once, twice].concat());
    // The file's corner 1 is the one on the X axis.
    for (triangle, &is_swapped) in geometry.triangles.iter().zip(&geometry.swapped_corners) {
        assert_eq!(
            points(&geometry, triangle)[1 + usize::from(is_swapped)]
                .x
                .abs(),
            1.0
        );
    }
    assert!(Model::triangle().read().geometry.swapped_corners.is_empty());
}

#[test]
fn instances_are_placed_within_their_node() {
    let mut model = Model::triangle();
    let scales = model.floats("VEC3", &[1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 3.0, 3.0, 3.0]);
    model.json["nodes"][0] = json!({"mesh": 0, "scale": [10, 1, 1], "extensions": {
        "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "SCALE": scales}},
    }});
    let tips: Vec<_> = model.corners().iter().map(|corners| corners[1]).collect();
    assert_eq!(tips, [[10.0, 0.0, 0.0], [30.0, 0.0, 0.0], [30.0, 1.0, 0.0]]);
    assert_eq!(model.read().geometry.triangles[2].face, 2);
}

#[test]
fn a_skin_follows_its_joints_and_not_its_node() {
    let mut model = Model::triangle();
    let joints = model.bytes("VEC4", &[[0, 1, 0, 0]; 3].concat());
    let weights = model.floats("VEC4", &[[0.75, 0.25, 0.0, 0.0]; 3].concat());
    let shifted = |x| {
        nalgebra::Matrix4::new_translation(&Vector3::new(x, 0.0, 0.0))
            .as_slice()
            .to_vec()
    };
    let unbinds = model.floats("MAT4", &[shifted(0.0), shifted(-4.0)].concat());
    model.primitive()["attributes"] =
        json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    model.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": unbinds}]);
    model.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    model.json["nodes"] =
        json!([{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {}, {"translation": [4, 8, 0]}]);
    assert_eq!(model.corners()[0][1], [1.0, 2.0, 0.0]);
}

#[test]
fn cycles_are_refused_and_deep_or_shared_nodes_are_not() {
    let mut model = Model::triangle();
    model.json["nodes"] = json!([{"children": [1]}, {"mesh": 0, "children": [0]}]);
    model.assert_refused("cycle");
    model.json["scenes"] = json!([]);
    model.assert_refused("cycle");

    model.json["nodes"] = json!([{"children": [1, 2]}, {"children": [2]}, {"mesh": 0}]);
    assert_eq!(model.corners().len(), 2);
    let chain = (1..50_000).map(|child| json!({"children": [child], "translation": [1, 0, 0]}));
    model.json["nodes"] = chain.chain([json!({"mesh": 0})]).collect();
    assert_eq!(model.corners()[0][0], [49_999.0, 0.0, 0.0]);
}

#[test]
fn only_the_visible_nodes_of_the_default_scene_are_drawn() {
    let mut model = Model::triangle();
    model.json["scene"] = json!(1);
    model.json["scenes"] = json!([{"nodes": [0]}, {"nodes": [1, 2]}]);
    model.json["nodes"] = json!([
        {"mesh": 0, "name": "a"},
        {"mesh": 0, "name": "b"},
        {"children": [0], "extensions": {"KHR_node_visibility": {"visible": false}}},
    ]);
    let scene = model.read();
    assert_eq!(scene.geometry.objects, ["b"]);
    assert_one_warning(&scene, "2 scenes");
}

#[test]
fn a_scale_of_zero_hides_a_node_its_children_and_an_instance() {
    let mut model = Model::triangle();
    let plain = model.corners();
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    let turn = [0.1, 0.2, 0.3, 0.9];
    for hidden in [
        json!({"mesh": 0, "translation": [50, 0, 0], "scale": [0, 0, 0]}),
        json!({"children": [2], "translation": [50, 0, 0], "scale": [0, 0, 0]}),
        json!({"children": [2], "rotation": turn, "scale": [0, 7, 0]}),
        json!({"mesh": 0, "matrix": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 50, 0, 0, 1]}),
    ] {
        model.json["nodes"] = json!([{"mesh": 0}, hidden, {"mesh": 0, "rotation": turn}]);
        assert_eq!(model.corners(), plain);
    }
    // Something is left of a flat node, and of a tiny one.
    for scale in [[1.0, 1.0, 0.0], [1e-20; 3]] {
        model.json["nodes"][1] = json!({"mesh": 0, "scale": scale});
        assert_eq!(model.corners().len(), 2);
    }
    let scales = model.floats("VEC3", &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
    model.json["nodes"][1] = json!({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": scales}}}});
    let faces = Vec::from_iter(
        model
            .read()
            .geometry
            .triangles
            .iter()
            .map(|it| (it.object, it.face)),
    );
    assert_eq!(faces, [(0, 0), (1, 1)]);
}

#[test]
fn a_joint_with_a_scale_of_zero_hides_its_part_of_a_skin() {
    let mut model = Model::triangle();
    let plain = model.corners();
    let positions = model.floats("VEC3", &[TRIANGLE; 2].concat());
    let joints = model.bytes("VEC4", &[[0; 12], [1; 12]].concat());
    let weights = model.floats("VEC4", &[0.25; 24]);
    model.primitive()["attributes"] =
        json!({"POSITION": positions, "JOINTS_0": joints, "WEIGHTS_0": weights});
    model.json["skins"] = json!([{"joints": [1, 2]}]);
    model.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    // The scale of the skinned node itself does not count.
    let hidden = json!({"translation": [50, 0, 0], "scale": [0, 0, 0]});
    model.json["nodes"] = json!([{"mesh": 0, "skin": 0, "scale": [0, 0, 0]}, {}, hidden]);
    assert_eq!(model.corners(), plain);
}

#[test]
fn visibility_hides_lights_but_not_cameras() {
    let mut model = Model::triangle();
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    model.json["cameras"] = json!([{"perspective": {"yfov": 1}}]);
    model.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    model.json["nodes"] = json!([
        {"mesh": 0},
        {"children": [2], "extensions": {"KHR_node_visibility": {"visible": false}}},
        {"camera": 0, "mesh": 0, "translation": [0, 0, 3], "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]);
    let scene = model.read();
    assert_eq!(scene.camera.from, Some(Point3::new(0.0, 0.0, 3.0)));
    assert_eq!((scene.geometry.triangles.len(), scene.lights.len()), (1, 0));
}

#[test]
fn cameras_look_along_minus_z() {
    let mut model = Model::triangle();
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    model.push(
        "nodes",
        json!({"camera": 0, "translation": [5, 0, 0], "rotation": QUARTER_TURN}),
    );
    for (lens, projection) in [
        (
            json!({"perspective": {"yfov": PI / 2.0}}),
            Projection::Perspective { fov: 90.0 },
        ),
        (
            json!({"orthographic": {"ymag": 2}}),
            Projection::Orthographic { height: Some(4.0) },
        ),
    ] {
        model.json["cameras"] = json!([lens]);
        let camera = model.read().camera;
        assert_eq!(
            (camera.from, camera.projection),
            (Some(Point3::new(5.0, 0.0, 0.0)), Some(projection))
        );
        assert_close(
            (camera.at.unwrap() - camera.from.unwrap()).normalize(),
            [-1.0, 0.0, 0.0],
        );
        assert_close(camera.up.unwrap(), [0.0, 1.0, 0.0]);
    }
    model.json["cameras"] = json!([{"perspective": {"yfov": 0}}]);
    assert_one_warning(&model.read(), "camera");
}

fn lit_by(light: Value) -> Scene {
    let mut model = Model::triangle();
    model.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    let extensions = json!({"KHR_lights_punctual": {"light": 0}});
    model.push(
        "nodes",
        json!({"translation": [0.5, 0.5, 2], "scale": [3, 3, 3], "extensions": extensions}),
    );
    model.read()
}

#[test]
fn lights_keep_their_units_unless_they_would_glare() {
    let (position, direction) = (Point3::new(0.5, 0.5, 2.0), -Vector3::z());
    let intensity = Vector3::new(8.0, 4.0, 0.0);
    let lights = |kind| {
        let spot = json!({"outerConeAngle": PI / 2.0});
        lit_by(json!({"type": kind, "color": [1, 0.5, 0], "intensity": 8, "spot": spot})).lights
    };
    assert_eq!(
        lights("point"),
        [Light::Point {
            position,
            intensity
        }]
    );
    assert_eq!(
        lights("directional"),
        [Light::Directional {
            direction,
            irradiance: intensity,
            angle: 0.0
        }]
    );
    assert_eq!(
        lights("spot"),
        [Light::Spot {
            position,
            direction,
            intensity,
            inner_angle: 0.0,
            outer_angle: 90.0
        }]
    );

    // Blender's default lamp. From two units away, 4π makes white white.
    let scene = lit_by(json!({"type": "point", "intensity": 54_351}));
    let Light::Point { intensity, .. } = scene.lights[0] else {
        panic!()
    };
    assert_eq!(intensity.x, 54_351.0);
    let shown = intensity.x * scene.adaptation.exp2();
    assert_near(shown.into(), 4.0 * PI, 1e-5);
    assert_one_warning(&scene, "lowered by 12.1 stops");
}

/// A camera 3 above the triangle's plane, which is tilted by 30° about X.
fn seen_through(lens: Value) -> Scene {
    let mut model = Model::triangle();
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    model.json["cameras"] = json!([lens]);
    let (sin, cos) = 15_f64.to_radians().sin_cos();
    let node = json!({"camera": 0, "translation": [0, 0, 3], "rotation": [sin, 0, 0, cos], "scale": [9, 9, 9]});
    model.push("nodes", node);
    model.read()
}

#[test]
fn clipping_planes_are_kept_where_they_cut_and_take_no_scale() {
    // The corners lie at depths of 2.6 and 3.1.
    for (near, far, expected) in [
        (0.1, 9.0, [None, None]),
        (2.5, 3.0, [None, Some(3.0)]),
        (2.7, 3.2, [Some(2.7), None]),
    ] {
        for lens in [
            json!({"perspective": {"yfov": 1, "znear": near, "zfar": far}}),
            json!({"orthographic": {"ymag": 1, "znear": near, "zfar": far}}),
        ] {
            let camera = seen_through(lens).camera;
            assert_eq!([camera.near, camera.far], expected);
        }
    }
}

#[test]
fn a_tilt_and_clipping_planes_stay_with_their_own_pose() {
    let own = seen_through(json!({"perspective": {"yfov": 1, "znear": 2.7}})).camera;
    let (elsewhere, sideways) = (Some(Point3::new(4.0, 2.0, 0.0)), Some(Vector3::x()));
    for (from, at, up, expected) in [
        (None, None, None, (own.up, own.near)),
        (own.from, own.at, None, (own.up, own.near)),
        (None, elsewhere, None, (None, own.near)),
        (elsewhere, None, None, (None, None)),
        (elsewhere, None, sideways, (sideways, None)),
        (None, None, sideways, (sideways, own.near)),
    ] {
        let camera = Camera {
            from,
            at,
            up,
            ..Camera::default()
        }
        .or(&own);
        assert_eq!((camera.up, camera.near), expected);
        assert_eq!(camera.is_up_local, camera.up == own.up);
    }
    // An `up` that someone wrote down suits any view.
    let moved = Camera {
        from: elsewhere,
        ..Camera::default()
    };
    let written = read(
        "toml",
        "camera = { from = [0, 0, 3], up = [1, 0, 0] }\nsphere.radius = 1",
    );
    assert_eq!(moved.or(&written.camera).up, sideways);
}
