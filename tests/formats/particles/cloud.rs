//! Point clouds as text.

use super::*;
use crate::support::{assert_near, assert_refused, read};

const RED_AND_BLUE: [[f32; 4]; 2] = [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];

#[test]
fn survey_coordinates_keep_their_millimetres() {
    for extension in ["pts", "xyz"] {
        let scene = read(extension, PTS);
        assert_eq!(centers(&scene)[1], [665_187.523, 5_648_349.895, 241.5]);
        assert_near(radii(&scene)[0], 0.0006, 1e-9);
        assert_near(scene.geometry.sphere_colors[1][1].into(), 0.21586, 1e-5);
    }
}

#[test]
fn colours_are_found_in_each_layout() {
    for text in [
        "0 0 0 255 0 0\n1 0 0 0 0 255\n",
        "0 0 0 255.0 0.0 0.0 255.0\n1 0 0 0.0 0.0 255.0 255.0\n",
        "0 0 0 0.5 255 0 0\n1 0 0 0.7 0 0 255\n",
        "0 0 0 0 0 1 255 0 0\n1 0 0 0 0.6 0.8 0 0 255\n",
        "0,0,0,255,0,0\n1, 0, 0, 0, 0, 255\n",
        "# a scan\n\n0;0;0;255;0;0\n1;0;0;0;0;255",
        "//X,Y,Z,Scan angle,R,G,B\n2\n0,0,0,7,65535,0,0\n1,0,0,8,0,0,65535\n",
        "blue green red z y x\n0 0 1 0 0 0\n1 0 0 0 0 1\n",
        "1\n0 0 0 9 255 0 0\n1\n1 0 0 9 0 0 255\n",
    ] {
        let scene = read("pts", text);
        assert_eq!(centers(&scene), [[0.0; 3], [1.0, 0.0, 0.0]], "{text}");
        assert_eq!(scene.geometry.sphere_colors, RED_AND_BLUE, "{text}");
    }
}

#[test]
fn normals_are_not_colours() {
    let scene = read("xyz", "0 0 0 0 0 1\n2 0 0 0 0.6 0.8\n");
    assert!(scene.geometry.sphere_colors.is_empty());
    assert_eq!(radii(&scene), [1.2, 1.2]);
    assert_warns(&scene, "columns other than");
}

#[test]
fn many_colours_share_one_material() {
    let text: String = (0..4096)
        .map(|k| format!("{k} 0 0 {} {} 7\n", k % 256, k / 256))
        .collect();
    let scene = read("xyz", text);
    assert_eq!(
        (scene.materials.len(), scene.geometry.sphere_colors.len()),
        (1, 4096)
    );
}

#[test]
fn faults_name_their_line() {
    assert_refused("xyz", "0 0 0\n1 0\n", 2, "3 numbers");
    assert_refused("xyz", "0 0 0\n1 0 0 1 0 0\n", 2, "as for the first point");
    assert_refused("xyz", "0 0 0\n1 nan 0\n", 2, "finite");
    assert_refused("pts", "5\n0 0 0\n", 1, "the file ends after 1");
    assert_refused("csv", "x;y;z\n0,5;1,5;2,5\n", 2, "decimal comma");
}

#[test]
fn the_spacing_of_shuffled_points_is_their_lattice_step() {
    for (side, layers) in [(32, 32), (128, 1)] {
        let count = side * side * layers;
        let point = |k: u64| {
            let place = k * 12_347 % count;
            format!(
                "{} {} {}\n",
                place % side * 5,
                place / side % side * 5,
                place / side / side * 5
            )
        };
        // Every point comes twice, and one lies far off.
        let text: String = (0..2 * count)
            .map(point)
            .chain(["9e9 0 0".into()])
            .collect();
        assert_eq!(radii(&read("xyz", text))[0], 3.0);
    }
}
