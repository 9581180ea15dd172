use std::f32::consts::PI;

use gridray_scene::{Color, Light, Projection};
use nalgebra::Point3;

use crate::support::*;

#[test]
fn the_angle_runs_between_pixel_centres() {
    // Two rows with centres at ±1 have their edges at ±2.
    let scene = read(
        "nff",
        "v from 0 0 5 at 0 0 0 up 0 1 0 angle 90 hither 1 resolution 4 2 s 0 0 0 1",
    );
    let Some(Projection::Perspective { fov }) = scene.camera.projection else {
        panic!()
    };
    assert_near((fov / 2.0).to_radians().tan(), 2.0, 1e-12);
    assert_eq!(
        (scene.settings.size, scene.camera.from),
        (Some([4, 2]), Some(Point3::new(0.0, 0.0, 5.0)))
    );
    assert!(scene.warnings.is_empty());
}

#[test]
fn hither_is_the_near_plane_where_it_cuts() {
    let near = |shape| {
        read("nff", format!("v from 0 0 5 at 0 0 0 hither 2 {shape}"))
            .camera
            .near
    };
    assert_eq!(
        ["s 0 0 0 4", "c 0 0 4 1 0 1 4 1", "s 0 0 0 2"].map(near),
        [Some(2.0), Some(2.0), None]
    );
}

#[test]
fn four_lights_and_the_ambient_term_are_a_quarter_each() {
    let scene = read(
        "nff",
        "b 0 0 1 l 1 0 0 l 2 0 0 l 3 0 0 l 4 0 0 1 1 0 s 0 0 0 1",
    );
    let light = |x, color: Color| Light::Unattenuated {
        position: Point3::new(x, 0.0, 0.0),
        irradiance: color * PI,
    };
    assert_eq!(scene.lights[0], light(1.0, Color::repeat(0.25)));
    assert_eq!(scene.lights[3], light(4.0, Color::new(1.0, 1.0, 0.0)));
    let environment = scene.environment.unwrap();
    assert_eq!(
        (environment.color, environment.ambient),
        (Color::z(), Some(Color::repeat(0.25)))
    );
}

#[test]
fn fills_become_phong_terms_and_are_shared() {
    let (glass, matt) = ("f 1 0 1 0.5 0.25 30 0.125 1.3", "f 1 1 1 1 0 1 0 0");
    let scene = read(
        "nff",
        format!("{glass} s 0 0 0 1 {matt} s 0 0 0 1 {glass} s 0 0 0 -1"),
    );
    assert_eq!(
        scene
            .geometry
            .spheres
            .iter()
            .map(|s| (s.material, s.face, s.radius))
            .collect::<Vec<_>>(),
        [(0, 0, 1.0), (1, 1, 1.0), (0, 2, 1.0)]
    );
    let phong = scene.materials[0].phong.unwrap();
    assert_eq!(
        (phong.diffuse, phong.shininess),
        (Color::new(0.5, 0.0, 0.5), 30.0)
    );
    assert_eq!(
        (phong.reflection, phong.transmission),
        (Color::repeat(0.25), Color::repeat(0.125))
    );
    assert_eq!(
        (
            scene.materials[0].ior,
            scene.materials[1].ior,
            scene.warnings.len()
        ),
        (1.3, 1.5, 1)
    );
}

#[test]
fn line_breaks_do_not_matter() {
    let text = "c 0 0 0 2 0 1 0 1 pp 3 0 0 0 0 0 1 1 0 0 0 0 1 0 1 0 0 0 1";
    let scene = read("nff", text);
    assert_same(&scene, &read("nff", text.replace(' ', " # note\n")));
    assert_eq!(
        (
            scene.geometry.cones[0].base_radius,
            scene.geometry.triangles[0].normals
        ),
        (2.0, [0, 1, 2])
    );
}

#[test]
fn faults_give_their_line() {
    assert_refused("nff", "s 0 0 0 1\nq 1\n", 2, "`q`");
    assert_refused("nff", "p 4000000000\n0 0 0\n", 2, "the file ends");
    assert_refused("nff", "v\nangle 180\n", 2, "between 0 and 180");
    assert_refused("nff", "v\nresolution 0 5\n", 2, "each side");
}
