//! Accessors and primitives.

use super::*;
use crate::support::*;

#[test]
fn interleaved_quantised_and_sparse_arrays_equal_the_plain_one() {
    let plain = Model::triangle().corners();
    assert_eq!(plain, [[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]]);

    let mut model = Model::triangle();
    // The last element need not be followed by its padding.
    let shorts: [i16; 14] = [9, 0, 0, 0, 9, 9, 32767, 0, 0, 9, 9, 0, 32767, 0];
    let view = model.view(shorts.map(i16::to_le_bytes).as_flattened());
    model.json["bufferViews"][view]["byteStride"] = json!(10);
    model.json["accessors"][0] = json!({
        "bufferView": view, "byteOffset": 2, "type": "VEC3", "componentType": 5122, "normalized": true, "count": 3,
    });
    assert_eq!(model.corners(), plain);

    let mut model = Model::triangle();
    let view = model.view(&[1, 2]);
    model.json["accessors"][0] = json!({"type": "VEC3", "componentType": 5126, "count": 3, "sparse": {
        "count": 2, "indices": {"bufferView": view, "componentType": 5121}, "values": {"bufferView": 0, "byteOffset": 12},
    }});
    assert_eq!(model.corners(), plain);
    model.json["accessors"][0]["count"] = json!(2);
    model.assert_refused("sparse indices");
}

#[test]
fn strips_and_fans_all_face_the_same_way() {
    for (mode, order) in [
        (4, &[0, 1, 2, 2, 1, 3][..]),
        (5, &[0, 1, 2, 3]),
        (6, &[0, 1, 3, 2]),
    ] {
        let mut model = Model::triangle();
        let positions = model.floats("VEC3", &[&TRIANGLE[..], &[1.0, 1.0, 0.0]].concat());
        let indices = model.bytes("SCALAR", order);
        *model.primitive() =
            json!({"attributes": {"POSITION": positions}, "indices": indices, "mode": mode});
        let geometry = model.read().geometry;
        let areas: Vec<_> = geometry
            .triangles
            .iter()
            .map(|t| area_vector(&geometry, t).z)
            .collect();
        assert_eq!(areas, [0.5; 2]);
    }
}

#[test]
fn indices_may_have_one_two_or_four_bytes() {
    for (component, size) in [(5121, 1), (5123, 2), (5125, 4)] {
        let mut model = Model::triangle();
        let bytes = [2_u32, 0, 1].map(|index| index.to_le_bytes()[..size].to_vec());
        model.primitive()["indices"] =
            json!(model.accessor("SCALAR", component, 3, &bytes.concat()));
        assert_eq!(
            model.corners(),
            [[[0.0, 1.0, 0.0], [0.0; 3], [1.0, 0.0, 0.0]]]
        );
    }
}

#[test]
fn points_become_coloured_spheres_and_lines_a_warning() {
    let mut model = Model::triangle();
    let colors = model.bytes("VEC3", &[255, 0, 51, 0, 0, 0, 0, 0, 0]);
    let attributes = json!({"POSITION": 0, "COLOR_0": colors});
    model.json["meshes"][0]["primitives"] = (0..4)
        .map(|mode| json!({"attributes": attributes, "mode": mode}))
        .collect();
    model.json["nodes"][0]["scale"] = json!([5, 5, 5]);
    let scene = model.read();
    assert_one_warning(&scene, "lines");
    let geometry = scene.geometry;
    assert_eq!(
        (geometry.spheres.len(), geometry.spheres[0].radius),
        (3, 3.0)
    );
    assert_eq!(geometry.sphere_colors[0], [1.0, 0.0, 0.2, 1.0]);
}

#[test]
fn a_shared_array_is_not_copied_for_each_primitive() {
    let mut model = Model::triangle();
    let positions = model.floats("VEC3", &(0..600).map(|k| k as f32).collect::<Vec<_>>());
    let indices = [
        model.bytes("SCALAR", &[199, 0, 50]),
        model.bytes("SCALAR", &[7, 9, 8]),
    ];
    model.json["meshes"][0]["primitives"] =
        json!(indices.map(|id| json!({"attributes": {"POSITION": positions}, "indices": id})));
    assert_eq!(model.read().geometry.positions.len(), 6);
    let xs: Vec<_> = model
        .corners()
        .iter()
        .map(|corners| corners.map(|[x, ..]| x / 3.0))
        .collect();
    assert_eq!(xs, [[199.0, 0.0, 50.0], [7.0, 9.0, 8.0]]);
}

#[test]
fn attributes_stay_aligned_when_only_some_primitives_have_them() {
    let mut model = Model::triangle();
    let uvs = model.floats("VEC2", &[0.0, 0.25, 1.0, 0.25, f32::NAN, 1.0]);
    let colors = model.floats("VEC4", &[0.5; 12]);
    model.json["meshes"][0]["primitives"] = json!([
        {"attributes": {"POSITION": 0}},
        {"attributes": {"POSITION": 0, "TEXCOORD_0": uvs, "COLOR_0": colors}},
    ]);
    let geometry = model.read().geometry;
    assert_eq!(geometry.uvs[1], [[0.0, 0.25], [1.0, 0.25], [0.0, 1.0]]);
    let color_of = |k: usize| geometry.colors[geometry.triangles[k].corners[0] as usize];
    assert_eq!([color_of(0), color_of(1)], [[1.0; 4], [0.5; 4]]);
}

#[test]
fn morph_targets_take_the_weights_of_the_node_or_the_mesh() {
    let mut model = Model::triangle();
    model.primitive()["targets"] = json!([{"POSITION": 0}]);
    model.json["meshes"][0]["weights"] = json!([0.5]);
    assert_eq!(model.corners()[0][1], [1.5, 0.0, 0.0]);
    model.json["nodes"][0]["weights"] = json!([2]);
    assert_eq!(model.corners()[0][1], [3.0, 0.0, 0.0]);
}

#[test]
fn morph_targets_move_colours_and_texture_coordinates() {
    let mut model = Model::triangle();
    let red = model.bytes("VEC3", &[[255, 0, 0]; 3].concat());
    let to_green = model.floats("VEC4", &[[-1.0, 4.0, 0.0, -0.5]; 3].concat());
    // Signed bytes, of which 127 is 1.
    let to_blue = model.accessor("VEC3", 5120, 9, &[[0, 0, 127]; 3].concat());
    let uvs = model.floats("VEC2", &[0.25; 6]);
    *model.primitive() = json!({
        "attributes": {"POSITION": 0, "COLOR_0": red, "TEXCOORD_0": uvs},
        "targets": [{"COLOR_0": to_green, "TEXCOORD_0": uvs}, {"COLOR_0": to_blue}],
    });
    model.json["meshes"][0]["weights"] = json!([0.5, 0.25]);
    let geometry = model.read().geometry;
    assert_eq!(geometry.colors, [[0.5, 1.0, 0.25, 0.75]; 3]);
    assert_eq!(geometry.uvs, [[[0.375; 2]; 3]]);
    model.primitive()["mode"] = json!(0);
    assert_eq!(model.read().geometry.sphere_colors, geometry.colors);
}

#[test]
fn faults_name_their_accessor() {
    let changed = |change: &dyn Fn(&mut Model)| {
        let mut model = Model::triangle();
        change(&mut model);
        model
    };
    changed(&|m| m.primitive()["indices"] = json!(m.bytes("SCALAR", &[0, 1, 3])))
        .assert_refused("the vertex index 3 in accessors[1] is out of range");
    changed(&|m| m.primitive()["attributes"]["POSITION"] = json!(m.floats("VEC3", &[f32::NAN; 9])))
        .assert_refused("accessors[1], placed by nodes[0], is NaN");
    changed(&|m| m.primitive()["attributes"]["NORMAL"] = json!(m.floats("VEC3", &[1.0; 6])))
        .assert_refused("2 values of NORMAL where 3 belong");
    changed(&|m| m.primitive()["material"] = json!(0))
        .assert_refused("materials[0] is out of range");
    changed(&|m| m.json["accessors"][0]["count"] = json!(4)).assert_refused("room for only 3");
    changed(&|m| m.json["bufferViews"][0]["byteOffset"] = json!(u64::MAX))
        .assert_refused("has only 36");
}
