//! The scene file's models, transforms and patterns.

use gridray_scene::{Color, Light};
use nalgebra::{Point3, Vector3};

use crate::support::*;

fn centers(keys: &str) -> Vec<Point3<f64>> {
    read("toml", format!("[[sphere]]\nradius = 1\n{keys}"))
        .geometry
        .spheres
        .iter()
        .map(|sphere| sphere.center)
        .collect()
}

#[test]
fn scale_comes_first_then_rotation_then_translation() {
    for rotate in ["[0, 0, 90]", "{ axis = [0, 0, 5], angle = -270 }"] {
        let text = format!(
            "[[sphere]]\ncenter = [1, 0, 0]\nradius = 1\ntranslate = [5, 0, 0]\nrotate = {rotate}\nscale = 2"
        );
        let sphere = read("toml", text).geometry.spheres[0];
        assert_eq!(
            (sphere.center, sphere.radius),
            (Point3::new(5.0, 2.0, 0.0), 2.0)
        );
    }
    assert_eq!(
        centers("center = [0, 1, 0]\nrotate = [90, 90, 0]"),
        [Point3::new(1.0, 0.0, 0.0)]
    );
}

#[test]
fn a_cone_stays_exact_while_it_stays_round() {
    let scaled = |scale| {
        read(
            "toml",
            format!("[[cone]]\nbase = [0, 0, 0]\napex = [0, 1, 0]\nradius = 1\nscale = {scale}"),
        )
    };
    let cone = scaled("[-2, 5, 2]").geometry.cones[0];
    assert_eq!((cone.apex.y, cone.base_radius), (5.0, 2.0));
    let oval = scaled("[2, 1, 1]");
    assert_eq!(
        (
            oval.geometry.cones.len(),
            oval.geometry.bounds().unwrap().max.x,
            oval.warnings.len()
        ),
        (0, 2.0, 1)
    );
}

#[test]
fn models_keep_their_materials_objects_and_lights() {
    let outer = "[[box]]\nsize = 1\n[[model]]\nfile = 'parts/inner.toml'\ntranslate = [10, 0, 0]\n\
        [[model]]\nfile = 'parts/inner.toml'\nlights = false\nmaterial = { color = 0 }";
    let inner = "[[model]]\nfile = 'a.obj'\nmaterial = { color = 1 }\n[[point_light]]\nposition = [0, 1, 0]\nintensity = 1";
    let scene = load_files(&[
        ("outer.toml", outer),
        ("parts/inner.toml", inner),
        ("parts/a.obj", TRIANGLE_OBJ),
    ])
    .unwrap();
    assert_valid(&scene);
    let [moved, painted] = [12, 13].map(|k| scene.geometry.triangles[k]);
    assert_eq!(
        [moved, painted].map(|t| points(&scene.geometry, &t)[1].x),
        [11.0, 1.0]
    );
    assert_eq!(
        [moved, painted].map(|t| (t.object, scene.materials[t.material as usize].color.x)),
        [(1, 1.0), (2, 0.0)]
    );
    assert_eq!(
        scene.lights,
        [Light::Point {
            position: Point3::new(10.0, 1.0, 0.0),
            intensity: Color::repeat(1.0)
        }]
    );
}

#[test]
fn paths_may_have_backslashes_spaces_and_accents() {
    for path in [
        r#""mes pièces\théière.obj""#,
        r#""mes pi\u00e8ces\\théière.obj""#,
        r"'Mes Pièces\théière.OBJ'",
    ] {
        let scene = load_files(&[
            ("a.toml", &format!("[[model]]\nfile = {path}")),
            ("mes pièces/théière.obj", TRIANGLE_OBJ),
        ]);
        assert_eq!(scene.unwrap().geometry.objects, ["théière"]);
    }
}

#[test]
fn a_cycle_of_models_is_an_error() {
    let error = load_files(&[
        ("a.toml", "[[model]]\nfile = 'sub/b.toml'"),
        ("sub/b.toml", "[[model]]\nfile = '../a.toml'"),
    ])
    .unwrap_err();
    assert!(
        error.to_string().contains("b.toml, line 2")
            && error.to_string().contains("includes itself"),
        "{error}"
    );
}

#[test]
fn rows_lattices_and_rings_land_where_they_should() {
    let expect = |keys, points: &[[f64; 3]]| {
        assert_eq!(
            centers(keys),
            points.iter().map(|&p| Point3::from(p)).collect::<Vec<_>>()
        )
    };
    expect(
        "repeat = { count = 2, step = [1, 2, 3] }",
        &[[0.0; 3], [1.0, 2.0, 3.0]],
    );
    expect(
        "repeat = { count = [2, 1, 2], step = 3 }",
        &[[0.0; 3], [3.0, 0.0, 0.0], [0.0, 0.0, 3.0], [3.0, 0.0, 3.0]],
    );
    expect(
        "ring = { count = 4, center = [-1, 0, 0] }",
        &[
            [0.0; 3],
            [-1.0, 0.0, -1.0],
            [-2.0, 0.0, 0.0],
            [-1.0, 0.0, 1.0],
        ],
    );
}

#[test]
fn turned_copies_of_a_mesh_keep_its_volume_and_number_their_faces_on() {
    let geometry = read("toml", "[[box]]\nsize = 1\nscatter = { count = 50, ball = { radius = 9 }, size = [2, 2], turn = 'any' }").geometry;
    assert_near(volume(&geometry), 400.0, 1e-9);
    assert!(
        geometry
            .triangles
            .iter()
            .zip(0..)
            .all(|(triangle, k)| triangle.face == k / 2)
    );
}

#[test]
fn scatter_fills_each_region_evenly() {
    // Each region with its mean squared distance from the origin, and the largest.
    for (region, mean, largest) in [
        ("box = { size = 2 }", 1.0, 3.0),
        ("ball = { radius = 1 }", 0.6, 1.0),
        ("disc = { radius = 2, inner_radius = 1 }", 2.5, 4.0),
    ] {
        let centers = centers(&format!("scatter = {{ count = 40_000, {region} }}"));
        assert!(
            centers
                .iter()
                .all(|center| center.coords.norm_squared() <= largest)
        );
        assert_near(
            centers
                .iter()
                .map(|center| center.coords.norm_squared())
                .sum::<f64>()
                / 4e4,
            mean,
            0.02 * mean,
        );
        assert!(
            (centers
                .iter()
                .map(|center| center.coords)
                .sum::<Vector3<f64>>()
                / 4e4)
                .norm()
                < 0.03
        );
    }
}

#[test]
fn scatter_is_fixed_by_its_seed() {
    let scatter = |count, seed| {
        centers(&format!(
            "scatter = {{ count = {count}, seed = {seed}, box = {{ min = [0, 0, 0], max = [1, 1, 1] }} }}"
        ))
    };
    // From a separate implementation of SplitMix64.
    assert_eq!(
        scatter(3, 7)[2],
        Point3::new(0.5069350657438018, 0.8578376325113802, 0.18554915123334914)
    );
    assert_eq!(scatter(5000, 7)[..3], scatter(3, 7));
    assert_ne!(scatter(3, 8), scatter(3, 7));
}

/// The corners of a triangle with no symmetry, placed by `keys`.
#[track_caller]
fn assert_placed_alike(keys: &str, others: &str) {
    let [found, expected] = [keys, others].map(|keys| {
        let text = format!("[[triangle]]\nvertices = [[1, 2, 3], [4, 0, 1], [0, 5, 0]]\n{keys}");
        let geometry = read("toml", text).geometry;
        points(&geometry, &geometry.triangles[0])
    });
    for (found, expected) in found.iter().zip(expected) {
        assert_near((found - expected).norm(), 0.0, 1e-12);
    }
}

#[test]
fn a_quaternion_names_its_parts_and_may_have_any_length() {
    let turn = "rotate = { axis = [1, 2, 2], angle = 90 }";
    assert_placed_alike("quaternion = { w = 3, x = 1, y = 2, z = 2 }", turn);
    assert_placed_alike("rotate = { x = -1, y = -2, z = -2, w = -3 }", turn);
    for (keys, words) in [
        (
            "rotate = [0,0,0,1]",
            "which number of the quaternion is w. Name its parts",
        ),
        ("quaternion = [1, 0, 0, 0]", "Name its parts"),
        ("quaternion = { w = 1, x = 0, y = 0 }", "needs the key `z`"),
        ("quaternion = { w = 0, x = 0, y = 0, z = 0 }", "all zeros"),
        (
            "quaternion = { w = 1, x = 0, y = 0, z = 0 }\nrotate = [0, 0, 0]",
            "either",
        ),
    ] {
        assert_refused("toml", &format!("[[box]]\nsize = 1\n{keys}"), 3, words);
    }
}

#[test]
fn a_matrix_is_listed_by_rows_and_applies_last() {
    let rows = "[0, -2, 0, 5], [2, 0, 0, 6], [0, 0, 2, 7]";
    let parts = "scale = 2\nrotate = [0, 0, 90]\ntranslate = [5, 6, 7]";
    assert_placed_alike(&format!("matrix = [{rows}, [0, 0, 0, 1]]"), parts);
    assert_placed_alike(&format!("matrix = [{rows}]"), parts);
    assert_placed_alike(
        "matrix = [[-1, 0, 0], [0, 1, 0], [0, 0, 1]]\ntranslate = [3, 0, 0]",
        "scale = [-1, 1, 1]\ntranslate = [-3, 0, 0]",
    );
    for (matrix, words) in [
        (
            "[1,0,0,0, 0,1,0,0, 0,0,1,0, 5,6,7,1]",
            "by rows or by columns",
        ),
        (
            "[[1,0,0,0], [0,1,0,0], [0,0,1,0], [5,6,7,1]]",
            "the last row",
        ),
        ("[[1,0,0], [0,1,0], [0,0,1,0]]", "4×4, 3×4 or 3×3"),
        ("[[1,2,3], [4,5,6], [7,8,9]]", "singular"),
    ] {
        assert_refused(
            "toml",
            &format!("[[box]]\nsize = 1\nmatrix = {matrix}"),
            3,
            words,
        );
    }
}
