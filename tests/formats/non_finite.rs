//! A NaN or infinite coordinate costs its own faces, in every mesh format.

use gridray_scene::Scene;
use serde_json::json;

use crate::gltf::Model;
use crate::support::*;

const SPELLINGS: [&str; 6] = ["nan", "NaN", "-inf", "Infinity", "-1.#IND00", "-nan(ind)"];

/// The faces that remain must lie in the unit cube from (1, 1, 1).
#[track_caller]
fn assert_faces(scene: &Scene, expected: &[u32]) {
    assert_valid(scene);
    assert_one_warning(scene, "NaN or infinite coordinate are left out");
    let geometry = &scene.geometry;
    let triangles = geometry.triangles.iter().map(|triangle| triangle.face);
    let faces = triangles.chain(geometry.spheres.iter().map(|sphere| sphere.face));
    assert_eq!(Vec::from_iter(faces), expected);
    for point in geometry
        .triangles
        .iter()
        .flat_map(|triangle| points(geometry, triangle))
    {
        assert!(point.iter().all(|x| (1.0..=2.0).contains(x)), "{point}");
    }
}

#[test]
fn obj_loses_whole_polygons_and_keeps_the_attributes_of_the_rest() {
    for bad in SPELLINGS {
        let vertices = format!("v 1 1 1\nv 2 1 1\nv 1 2 1\nv 1 {bad} 1\nvt 0 1\nvt 1 1\n");
        let faces = "f 1/1 2/1 3/1 4/1\ns 1\nf 1/2 2/2 3/2\nf 1 2 4\ns off\nf 1 2 3\n";
        let scene = read("obj", vertices.clone() + faces);
        assert_faces(&scene, &[1, 3]);
        let geometry = &scene.geometry;
        assert_eq!(geometry.uvs, [[[1.0, 0.0]; 3]]);
        let normals = geometry.triangles.iter().map(|it| {
            geometry
                .normals
                .get(it.normals[0] as usize)
                .map(|normal| normal.normalize().z)
        });
        assert_eq!(Vec::from_iter(normals), [Some(1.0), None]);

        let unused = read("obj", vertices + "f 1 2 3");
        assert_valid(&unused);
        assert_eq!(unused.warnings, [""; 0]);
    }
}

#[test]
fn obj_points_keep_their_colours_and_their_radius() {
    let scene = read("obj", "v nan 0 0 1 0 0\nv 1 1 1 0 1 0\nv 2 1 1 0 0 1\n");
    assert_faces(&scene, &[1, 2]);
    assert_eq!(scene.geometry.sphere_colors[0], [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(scene.geometry.spheres[0].radius, 0.6);
}

#[test]
fn stl_as_text_and_as_binary() {
    for bad in SPELLINGS {
        let facet = |x| {
            format!(
                "facet normal 0 0 1\nouter loop\nvertex {x} 1 1\nvertex 2 1 1\nvertex 1 2 1\nendloop\nendfacet\n"
            )
        };
        let text = format!("solid\n{}{}endsolid", facet(bad), facet("1"));
        assert_faces(&read("stl", text), &[1]);
    }
    let facet = |x: f32| {
        let numbers = [0.0, 0.0, 1.0, x, 1.0, 1.0, 2.0, 1.0, 1.0, 1.0, 2.0, 1.0];
        [numbers.map(f32::to_le_bytes).as_flattened(), &[0; 2]].concat()
    };
    let file = |x| [&[0; 80][..], &[2, 0, 0, 0], &facet(1.0), &facet(x)].concat();
    assert_faces(&read("stl", file(f32::NAN)), &[0]);
    let beyond = try_read("stl", file(f32::MAX)).unwrap_err();
    assert_eq!(beyond.place(), Some(gridray_formats::Place::Byte(134)));
}

#[test]
fn nff_polygons_spheres_and_cones() {
    let text = "p 3 1 1 1 2 1 1 1 nan 1\np 3 1 1 1 2 1 1 1 2 1\ns 1 1 1 inf\ns 1 1 1 1\nc nan 0 0 1 0 1 0 1";
    let scene = read("nff", text);
    assert_faces(&scene, &[1, 3]);
    assert_eq!(scene.geometry.cones, []);
    let flat = read("nff", "pp 3 0 0 0 nan nan nan 1 0 0 0 0 1 0 1 0 0 0 1");
    assert_one_warning(&flat, "shaded flat");
}

#[test]
fn gltf_triangles_and_points_and_the_bounds_that_python_writes() {
    let mut model = Model::triangle();
    let corners = [
        1.0,
        1.0,
        1.0,
        2.0,
        1.0,
        1.0,
        1.0,
        2.0,
        1.0,
        f32::INFINITY,
        1.0,
        1.0,
    ];
    let (positions, indices) = (
        model.floats("VEC3", &corners),
        model.bytes("SCALAR", &[0, 1, 3, 0, 1, 2]),
    );
    model.json["meshes"][0]["primitives"] = json!([
        {"attributes": {"POSITION": positions}, "indices": indices},
        {"attributes": {"POSITION": positions}, "mode": 0},
    ]);
    model.json["accessors"][positions]["min"] = json!([7]);
    model.json["nodes"][0]["name"] = json!("\"NaN\\");
    for bounds in ["[7]", "[NaN, -Infinity, Infinity]"] {
        let scene = read("gltf", model.text().replace("[7]", bounds));
        assert_faces(&scene, &[1, 2, 3, 4]);
        assert_eq!(scene.geometry.objects, ["\"NaN\\"]);
    }
}
