//! The scene file's tables and shapes.

use std::f64::consts::PI;

use gridray_scene::{Color, Light, Projection};
use nalgebra::{Point3, Vector3};

use crate::support::*;

const BALL: &str = "[[sphere]]\nradius = 1\n";

#[test]
fn every_table_is_read() {
    let scene = read(
        "toml",
        format!(
            "version = 1\nrender = {{ size = [4, 3], integrator = 'whitted', spp = 1e3, depth = 8, seed = 7 }}\n\
        camera = {{ from = [0, 1, 4], at = [0, 1, 0], height = 2 }}\nenvironment = {{ color = [1, 2, 3], ambient = 0.5 }}\n\
        [[point_light]]\nposition = [3, 5, 2]\nintensity = 40\n[[directional_light]]\ndirection = [0, -2, 0]\nintensity = 3\n\
        {BALL}[box]\nsize = 1\n{BALL}name = 'last'"
        ),
    );
    let settings = scene.settings;
    assert_eq!(
        (settings.size, settings.spp, settings.depth, settings.seed),
        (Some([4, 3]), Some(1000), Some(8), Some(7))
    );
    assert_eq!(
        scene.camera.projection,
        Some(Projection::Orthographic { height: Some(2.0) })
    );
    assert_eq!(scene.environment.unwrap().ambient, Some(Color::repeat(0.5)));
    assert_eq!(
        scene.lights,
        [
            Light::Point {
                position: Point3::new(3.0, 5.0, 2.0),
                intensity: Color::repeat(40.0)
            },
            Light::Directional {
                direction: -Vector3::y(),
                irradiance: Color::repeat(3.0),
                angle: 0.0
            },
        ]
    );
    assert_eq!(scene.geometry.objects, ["sphere", "box", "last"]);
    assert_eq!(scene.geometry.spheres[1].object, 2);
}

#[test]
fn one_key_makes_a_sensible_material() {
    for (keys, specular, roughness, red) in [
        ("color = 0.5", 0.0, 1.0, 0.5),
        ("transmission = 1", 1.0, 0.0, 1.0),
        ("metallic = 1", 1.0, 0.0, 0.9),
        ("roughness = 0.25", 1.0, 0.25, 0.7),
    ] {
        let material = read(
            "toml",
            format!("{BALL}material = 'm'\n[material.m]\n{keys}"),
        )
        .materials
        .remove(0);
        assert_eq!(
            (material.specular, material.roughness, material.color.x),
            (specular, roughness, red),
            "{keys}"
        );
    }
}

#[test]
fn mistakes_give_the_line_and_the_nearest_name() {
    for (text, line, words) in [
        ("[[sphere]]\n\nraduis = 1", 3, "Did you mean `radius`?"),
        ("\n[[spheres]]\nradius = 1", 2, "Did you mean `sphere`?"),
        ("[material.clay]\ncolour = 1", 2, "Did you mean `color`?"),
        (
            "[material.clay]\n[material.gold]\n[[sphere]]\nradius = 1\nmaterial = 'Clai'",
            5,
            "Did you mean `clay`?",
        ),
        (
            "\n[[sphere]]\ncenter = [0, 0, 0]",
            2,
            "needs the key `radius`",
        ),
        ("[[sphere]]\nradius = -1", 2, "more than 0"),
        ("[material.a]\ncolor = [255, 0, 0]", 2, "from 0 to 1"),
        ("[render]\ndepth = 65", 2, "from 1 to 64"),
        ("[render]\nsize = [65536, 65536]", 2, "at most"),
        (
            "[camera]\nfrom = [0, 0, 0]\nat = [0, 0, 0]",
            3,
            "different point",
        ),
        ("[camera]\nheight = 1\nfov = 40", 3, "orthographic"),
        ("version = 2\nfuture = 1", 1, "version 2"),
        (
            "[[mesh]]\nvertices = [[0,0,0], [1,0,0], [0,1,0]]\nfaces = [\n[0, 1, 3]]",
            4,
            "from 0 to 2",
        ),
        ("[[box]]\nsize = 1\nscale = [1, 0, 1]", 3, "non-zero"),
        ("[[box]]\nsize = 1e20\nscale = 1e20", 1, "beyond"),
        (
            "[[box]]\nsize = 1\nrepeat = { count = [1e9, 1e9, 1e9], step = 1 }",
            3,
            "limit",
        ),
        ("\n[[model]]\nfile = 'gone.obj'", 3, "gone.obj"),
    ] {
        assert_refused("toml", text, line, words);
    }
}

#[test]
fn solids_are_closed_face_outwards_and_have_their_volume() {
    for (text, expected) in [
        ("[[box]]\nmin = [1, 1, 1]\nmax = [2, 3, 4]", 6.0),
        (
            "[[box]]\nsize = 2\nscale = [-1, 2, 3]\nrotate = [10, 20, 30]",
            48.0,
        ),
        (
            "[[torus]]\nradius = 2\ntube_radius = 0.5\naxis = [1, 2, 3]",
            PI * PI,
        ),
        ("[[lathe]]\nprofile = [[0, 0], [1, 0], [0, 3]]", PI),
        (
            "[[lathe]]\nprofile = [[0, 3], [1, 0], [1, 0], [0, 0]]\nsteps = 5",
            PI,
        ),
        (
            "[[lathe]]\nprofile = [[1, 0], [1, 1], [2, 1], [2, 0], [1, 0]]",
            3.0 * PI,
        ),
        (
            "[[tube]]\npath = [[0, 0, 0], [1, 2, 2], [2, 4, 4]]\nradius = 1\ncaps = true\nsegments = 96",
            6.0 * PI,
        ),
        ("[[sphere]]\nradius = 1\nscale = [1, -2, 3]", 8.0 * PI),
    ] {
        let geometry = read("toml", text).geometry;
        assert!(is_closed(&geometry), "{text}");
        assert_near(volume(&geometry), expected, 0.005 * expected);
        for triangle in geometry
            .triangles
            .iter()
            .filter(|_| !geometry.normals.is_empty())
        {
            let outward = area_vector(&geometry, triangle).normalize().cast();
            assert!(
                triangle
                    .normals
                    .iter()
                    .all(|&k| geometry.normals[k as usize].normalize().dot(&outward) > 0.9),
                "{text}"
            );
        }
    }
}

#[test]
fn caps_cover_the_ends_and_face_outwards() {
    let geometry = read(
        "toml",
        "[[cylinder]]\nbase = [0, -1, 0]\napex = [0, 1, 0]\nradius = 2\ncaps = true",
    )
    .geometry;
    assert_eq!(geometry.cones.len(), 1);
    let outward: f64 = geometry
        .triangles
        .iter()
        .map(|t| area_vector(&geometry, t).y * points(&geometry, t)[0].y)
        .sum();
    assert!((8.0 * PI..8.003 * PI).contains(&outward), "{outward}");
}

#[test]
fn bounds_are_exact_and_skip_unused_vertices() {
    let bounds = |extension, text: &str| read(extension, text).geometry.bounds().unwrap();
    assert_eq!(
        bounds("obj", &format!("{TRIANGLE_OBJ}v 9 9 9")).max,
        Point3::new(1.0, 1.0, 0.0)
    );
    assert_eq!(bounds("nff", "s 1 2 3 0.5").min, Point3::new(0.5, 1.5, 2.5));
    // A circle of radius 5 about the axis (3, 4, 0) reaches 4 along x, 3 along y and 5 along z.
    let cone = bounds("nff", "c 0 0 0 5 30 40 0 0");
    assert!(
        (cone.min - Point3::new(-4.0, -3.0, -5.0)).norm()
            + (cone.max - Point3::new(30.0, 40.0, 5.0)).norm()
            < 1e-12
    );
    assert_eq!(gridray_scene::Geometry::default().bounds(), None);
}
