//! Faces back to back, and backs that the camera does not see.

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{FLOOR, FROM_ABOVE, INTEGRATORS, assert_floor, device_tests, render};

pub fn tests() -> Vec<Test> {
    device_tests![
        of_two_faces_the_one_that_faces_the_ray_is_seen,
        a_lamp_with_a_backing_shines_one_way,
        a_veil_with_two_faces_counts_once,
        two_halves_of_a_solid_are_not_back_to_back,
        only_the_camera_sees_through_a_culled_back,
    ]
}

const RED: [f64; 3] = [1.0, 0.0, 0.0];
const BLUE: [f64; 3] = [0.0, 0.0, 1.0];

/// The sheet is tilted, so that two ways of cutting it round differently.
fn of_two_faces_the_one_that_faces_the_ray_is_seen(on: On) {
    let corners = "v -3 -0.3 3\nv 3 -0.9 3\nv 3 -1.7 -3\nv -3 -1.1 -3\n";
    let sandbox = Sandbox::with(
        "sheet.mtl",
        "# Blender\nnewmtl red\nKd 0\nKe 1 0 0\nnewmtl blue\nKd 0\nKe 0 0 1\n",
    );
    let mirror = format!(
        "{FLOOR}scale = 9\ntranslate = [0, -4, 0]\nmaterial = {{ color = 1, metallic = 1 }}"
    );
    sandbox.write(
        "scene.toml",
        format!("{FROM_ABOVE}model = [{{ file = 'sheet.obj' }}]\n{mirror}"),
    );
    for (up, down) in [
        ("f 1 2 3 4", "f 8 7 6 5"),
        ("f 1 2 3 4", "f 1 4 3 2"),
        ("f 1 2 3\nf 1 3 4", "f 8 7 6\nf 8 6 5"),
        ("f 1 2 3\nf 1 3 4", "f 4 3 2 1"),
    ] {
        let (up, down) = (
            format!("usemtl red\n{up}\n"),
            format!("usemtl blue\n{down}\n"),
        );
        for faces in [format!("{up}{down}"), format!("{down}{up}")] {
            sandbox.write(
                "sheet.obj",
                format!("mtllib sheet.mtl\n{corners}{corners}{faces}"),
            );
            for integrator in INTEGRATORS {
                for (view, expected) in [
                    ("", RED),
                    ("--from 0,-3,0", BLUE),
                    ("--from 0,-3,0 --at 0,-4,0", BLUE),
                ] {
                    let words =
                        format!("scene.toml --integrator {integrator} --size 8x8 --spp 2 {view}");
                    let mut picture = sandbox.render(on, &words);
                    // Whitted shading adds a highlight to the mirror.
                    let values = picture.pixels.as_flattened_mut();
                    values.iter_mut().for_each(|value| *value = value.min(1.0));
                    assert_floor(&format!("{words}: {faces}"), &picture, 1e-6, |_, _| {
                        expected
                    });
                }
            }
        }
    }
}

/// A square at some height, of one face that looks up and one that looks down.
fn sheet(height: f64, up: &str, down: &str) -> String {
    let place = format!("scale = 99\ntranslate = [0, {height}, 0]");
    let reversed = "[[quad]]\nvertices = [[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1]]\n";
    format!("{FLOOR}{place}\nmaterial = {{ {up} }}\n{reversed}{place}\nmaterial = {{ {down} }}\n")
}

fn a_lamp_with_a_backing_shines_one_way(on: On) {
    let scene = format!(
        "{FROM_ABOVE}{FLOOR}material.color = 1\n{}",
        sheet(1.0, "emission = 9", "color = 0")
    );
    for integrator in INTEGRATORS {
        let picture = render(on, &scene, &format!("--integrator {integrator} --size 4x4"));
        assert_floor(integrator, &picture, 0.0, |_, _| [0.0; 3]);
    }
}

fn a_veil_with_two_faces_counts_once(on: On) {
    let sun = "directional_light = [{ direction = [0, -1, 0], intensity = 3.14159265 }]";
    let veil = sheet(1.0, "color = 0, alpha = 0.25", "color = 0, alpha = 0.25");
    let scene = format!("{FROM_ABOVE}{sun}\n{FLOOR}material.color = 1\n{veil}");
    for integrator in INTEGRATORS {
        let picture = render(on, &scene, &format!("--integrator {integrator} --size 4x4"));
        assert_floor(integrator, &picture, 1e-5, |_, _| [0.75; 3]);
    }
}

/// The two pairs of a tetrahedron's triangles have one outline, which they run round in opposite ways.
fn two_halves_of_a_solid_are_not_back_to_back(on: On) {
    let half = |faces: &str, emission: u32| {
        let corners = "[[9, 9, 9], [9, -9, -9], [-9, 9, -9], [-9, -9, 9]]";
        format!(
            "[[mesh]]\nvertices = {corners}\nfaces = {faces}\nmaterial = {{ color = 0, emission = [1, 0, {emission}] }}\n"
        )
    };
    let scene = format!(
        "{FROM_ABOVE}{}{}",
        half("[[0, 1, 2], [0, 3, 1]]", 0),
        half("[[0, 2, 3], [1, 3, 2]]", 1)
    );
    let picture = render(on, &scene, "--integrator whitted --size 4x4 --spp 1");
    assert!(
        picture.pixels.iter().all(|pixel| pixel[0] == 1.0),
        "{:?}",
        picture.pixels
    );
}

/// The camera is above a ceiling that looks down, and sees its shadow on the floor.
fn only_the_camera_sees_through_a_culled_back(on: On) {
    let ceiling =
        "[[quad]]\nvertices = [[-1, 0.25, -1], [0, 0.25, -1], [0, 0.25, 1], [-1, 0.25, 1]]
        material = { color = 0, emission = [0, 0, 1], one_sided = true, cull_backfaces = true }";
    let sun = "directional_light = [{ direction = [0, -1, 0], intensity = 3.14159265 }]";
    let scene = format!(
        "{FROM_ABOVE}{sun}\n{FLOOR}material = {{ color = [1, 0, 0], emission = [0, 1, 0] }}\n{ceiling}"
    );
    for integrator in INTEGRATORS {
        for (flag, green) in [("", 1.0), ("--two-sided", 0.0)] {
            let picture = render(
                on,
                &scene,
                &format!("--integrator {integrator} --size 2x2 --spp 1024 {flag}"),
            );
            assert_floor(integrator, &picture, 0.02, |x, _| {
                if x < 0.0 {
                    [0.0, green, 0.0]
                } else {
                    [1.0, 1.0, 0.0]
                }
            });
        }
    }
}
