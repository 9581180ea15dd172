use gridray_formats::Place;
use gridray_scene::{Color, Material, NO_INDEX};
use nalgebra::{Point3, Vector3};

use crate::support::*;

fn material(statements: &str) -> Material {
    let obj = format!("mtllib a.mtl\nusemtl m\n{TRIANGLE_OBJ}");
    load_files(&[
        ("a.obj", &obj),
        ("a.mtl", &format!("newmtl m\n{statements}")),
    ])
    .unwrap()
    .materials
    .remove(0)
}

#[test]
fn other_spellings_equal_the_clean_file() {
    for text in [
        "v 0 0 0 # a\nv 1 0 0#b\nv 0 1 0\n# c:\\\nf 1 2 3 # d",
        "v 0 \\\n0 0\nv 1 0\\\r\n 0\nv 0 1 0\nf 1 \\ \n2\\\n3",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1",
        "v 0 0 0 1\nv +1. 0e0 .0 1\nv 0 1 0 1\nvt 0.5\ns off\nf 1/1 2/1/ 3//",
        "f 1 2 3\nv 0 0 0\nv 1 0 0\nv 0 1 0",
    ] {
        assert_same(&read("obj", text), &read("obj", TRIANGLE_OBJ));
    }
}

#[test]
fn each_kind_of_ignored_thing_gets_one_warning() {
    let scene = read(
        "obj",
        "v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nl 1 2\nl 2 3\nf 1 2\nf 2 3\nfoo\nbar\nf 1 2 3",
    );
    assert_eq!(scene.warnings.len(), 3, "{:?}", scene.warnings);
    assert_eq!(
        scene.geometry.positions,
        read("obj", TRIANGLE_OBJ).geometry.positions
    );
}

#[test]
fn a_missing_library_is_one_warning_that_names_it() {
    let scene = read(
        "obj",
        format!("mtllib my room.mtl\nusemtl wall\n{TRIANGLE_OBJ}"),
    );
    assert_eq!(
        (scene.materials, scene.warnings.len()),
        (vec![Material::default()], 1)
    );
    assert!(scene.warnings[0].contains("my room.mtl"));
}

#[test]
fn libraries_are_found_however_they_are_named() {
    for names in [
        "my room.mtl",
        "other.mtl b.mtl",
        r".\SUB\Deep.MTL",
        r"C:\Users\me\b.mtl",
        "\"my room.mtl\"",
    ] {
        let obj = format!("usemtl Material #25\n{TRIANGLE_OBJ}mtllib {names}");
        let red = "newmtl Material #2\nKd 0 1 0\nnewmtl Material #25 # red\nKd 1 0 0";
        let scene = load_files(&[
            ("a.obj", &obj),
            ("my room.mtl", red),
            ("other.mtl", ""),
            ("b.mtl", red),
            ("sub/deep.mtl", red),
        ])
        .unwrap();
        assert_eq!(
            (scene.materials[0].color, scene.warnings),
            (Color::x(), vec![]),
            "{names}"
        );
    }
}

#[test]
fn d_wins_over_tr_and_does_not_refract() {
    assert_eq!(material("Kd 0.5").color, Color::repeat(0.5));
    for statements in [
        "d 1\nTr 0",
        "d 1\nTr 1",
        "Tr 1\nd 1",
        "Tr 1",
        "illum 4\nTf 1 1 1",
    ] {
        assert_eq!(
            material(statements).phong.unwrap().transmission,
            Color::zeros()
        );
    }
    for statements in ["Kd 1\nNi 1.5\nd 0.25", "Kd 1\nTr 0.75"] {
        let veil = material(statements);
        let phong = veil.phong.unwrap();
        assert_eq!(
            (veil.ior, phong.diffuse.x, phong.transmission.x),
            (1.0, 0.25, 0.75)
        );
    }
    let glass = material("illum 7\nNi 1.4\nTf 1 0.5 1");
    assert_eq!(
        (glass.ior, glass.transmission, glass.color.y, glass.phong),
        (1.4, 1.0, 0.5, None)
    );
}

#[test]
fn illum_decides_what_ks_means() {
    for (illum, highlight, mirror) in [(1, 0.0, 0.0), (2, 0.5, 0.0), (3, 0.5, 0.5), (5, 0.5, 0.5)] {
        let phong = material(&format!("Ks 0.5 0.5 0.5\nillum {illum}"))
            .phong
            .unwrap();
        assert_eq!((phong.highlight.x, phong.reflection.x), (highlight, mirror));
    }
    assert_eq!(material("Ke 17 12 4").emission, Color::new(17.0, 12.0, 4.0));
    let physical = material("Pr 0.25\nPm 1");
    assert_eq!(
        (physical.roughness, physical.metallic, physical.phong),
        (0.25, 1.0, None)
    );
}

#[test]
fn an_error_in_a_library_names_the_library() {
    let error = load_files(&[
        ("a.obj", "mtllib a.mtl"),
        ("a.mtl", "newmtl m\nKd 0,5 0,5 0,5"),
    ])
    .unwrap_err();
    assert!(
        error.file().ends_with("a.mtl") && error.to_string().contains("decimal comma"),
        "{error}"
    );
    assert_eq!(error.place(), Some(Place::Line(2)));
}

#[test]
fn smoothing_groups_share_normals_only_within_a_group() {
    let normal_at_ridge = |first: &str, second: &str| {
        let text = format!(
            "v 0 1 0\nv 0 1 1\nv 1 0 1\nv 1 0 0\nv -1 0 0\nv -1 0 1\ns {first}\nf 1 2 3 4\ns {second}\nf 2 1 5 6"
        );
        let geometry = read("obj", text).geometry;
        let index = geometry.triangles[0].normals[0];
        (index != NO_INDEX).then(|| geometry.normals[index as usize].normalize())
    };
    assert!((normal_at_ridge("1", "1").unwrap() - Vector3::y()).norm() < 1e-6);
    assert!(
        (normal_at_ridge("1", "2").unwrap() - Vector3::new(1.0, 1.0, 0.0).normalize()).norm()
            < 1e-6
    );
    assert_eq!(normal_at_ridge("off", "1"), None);
}

#[test]
fn faces_are_numbered_within_their_object_before_splitting() {
    let geometry = read("obj", format!("{TRIANGLE_OBJ}v 1 1 0\ng unused\ng a\nf 1 2 4 3\ng b\nf 1 2 3\ng a\nf 1 2 3\no c\ng d\nf 1 2 3")).geometry;
    assert_eq!(geometry.objects, ["test", "a", "b", "c/d"]);
    let labels: Vec<_> = geometry
        .triangles
        .iter()
        .map(|t| (t.object, t.face))
        .collect();
    assert_eq!(labels, [(0, 0), (1, 0), (1, 0), (2, 0), (1, 1), (3, 0)]);
}

#[test]
fn bad_indices_give_their_line() {
    for corner in ["4", "0", "-4", "99999999999", "3//2"] {
        assert_refused(
            "obj",
            &format!("vn 0 0 1\n{TRIANGLE_OBJ}f 1 2 {corner}\nf 1 2 3"),
            6,
            "out of range",
        );
    }
    assert_refused("obj", "v 0 0\n", 1, "the line ends");
    assert_refused("obj", "f 1 2 3.5", 1, "`3.5`");
}

#[test]
fn useless_normals_make_a_face_flat() {
    for normal in ["vn nan nan nan", "vn 0 0 0", ""] {
        let scene = read("obj", format!("{normal}\n{TRIANGLE_OBJ}f 1//1 2//1 3//1"));
        assert_eq!(
            (scene.geometry.triangles[1].normals, scene.warnings.len()),
            ([NO_INDEX; 3], 1)
        );
    }
}

#[test]
fn survey_points_become_spheres_sized_by_their_spacing() {
    let mut text = "v 665187.522 5648349.895 0\n".to_owned();
    text.extend((0..5000).map(|k| format!("v {} {} 0\n", k * 37 % 100 * 2, k / 100 * 2)));
    let spheres = read("obj", text).geometry.spheres;
    assert_eq!(
        (spheres.len(), spheres[0].center),
        (5001, Point3::new(665187.522, 5648349.895, 0.0))
    );
    assert_eq!(spheres[0].radius, 1.2);
}
