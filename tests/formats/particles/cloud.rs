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
    assert_refused("xyz", "0 0 0\n1 1e300 0\n", 2, "finite");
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

/// A square of points that are 1 apart, once for each of the `shifts` along z.
fn scans(side: u32, shifts: &[f64]) -> String {
    let point = |k: u32, z: f64| format!("{} {} {}\n", k % side, k / side, 5.0 + z);
    let scan = |&z: &f64| (0..side * side).map(move |k| point(k, z));
    shifts.iter().flat_map(scan).collect()
}

#[test]
fn repeated_scans_have_the_spacing_of_one() {
    for shifts in [
        &[0.0, 1e-4][..],
        &[0.0, 0.02],
        &[0.0, 0.0, 1e-6, 3e-3, -2e-3, 1e-3],
    ] {
        for side in [4, 12, 150] {
            assert_near(radii(&read("xyz", scans(side, shifts)))[0], 0.6, 1e-3);
        }
    }
    // Two small objects that are far apart are no repeats of two points.
    assert_eq!(radii(&read("xyz", scans(2, &[0.0, 500.0])))[0], 0.6);
}

#[test]
fn holes_at_the_origin_do_not_count_as_neighbours() {
    for holes in [2, 200] {
        let hole = "0 0 0\n".repeat(holes);
        let between = scans(10, &[0.0]).replace('\n', &format!("\n{hole}"));
        for text in [between, hole.repeat(100) + &scans(10, &[0.0])] {
            assert_eq!(radii(&read("xyz", text))[0], 0.6);
        }
    }
}

#[test]
fn points_without_a_position_are_left_out() {
    let scene = read(
        "xyz",
        "nan nan nan 0 9 0\n0 0 0 255 0 0\n1 0 inf 0 9 0\n1 0 0 0 0 255\n",
    );
    assert_eq!(
        (atoms(&scene), scene.round_shapes_as_read()),
        (vec![1, 3], [2, 0])
    );
    assert_eq!(
        (radii(&scene)[0], &scene.geometry.sphere_colors[..]),
        (0.6, &RED_AND_BLUE[..])
    );
    assert_warns(&scene, "2 points have no position");
    assert_warns(&scene, "first on line 1");
}

#[test]
fn an_intensity_is_told_from_the_colour() {
    let cloud = |row: fn(u32, u32) -> String| -> String {
        (0..50)
            .map(|k| format!("{k} 0 0 {}\n", row(k * 37 % 200, 100 + k)))
            .collect()
    };
    let is_red = |extension, text: &str| {
        let tints = read(extension, text).geometry.sphere_colors;
        tints.len() == 50 && tints.iter().all(|[r, g, b, _]| *r > 4.0 * g && g == b)
    };
    for extension in ["pts", "xyz", "txt"] {
        assert!(is_red(extension, &cloud(|i, _| format!("{i} 220 30 30"))));
        assert!(is_red(
            extension,
            &cloud(|i, r| format!("{i} {r} {0} {0}", r / 4))
        ));
        assert!(is_red(
            extension,
            &cloud(|_, r| format!("{r} {0} {0} 255", r / 4))
        ));
    }
    assert!(is_red("txt", &cloud(|i, _| format!("220 30 30 {i}"))));
    assert!(is_red(
        "txt",
        &cloud(|i, r| format!("{r} {0} {0} {i}", r / 4))
    ));
}

#[test]
fn an_overshoot_does_not_change_what_white_is() {
    let first = |header: &str, colors: &[&str]| {
        let rows = colors
            .iter()
            .zip(0..)
            .map(|(color, k)| format!("{k},0,0,{color}\n"));
        read("csv", header.to_owned() + &String::from_iter(rows))
            .geometry
            .sphere_colors[0]
    };
    let (yellow, header) = ([1.0, 1.0, 0.0, 1.0], "x,y,z,red,green,blue\n");
    assert_eq!(first("", &["255,255,0", "256,200,0"]), yellow);
    assert_eq!(first(header, &["255,255,0", "300,200,0"]), yellow);
    assert_eq!(first(header, &["1,1,0", "1.004,0.5,0"]), yellow);
    assert_eq!(first(header, &["65535,65535,0", "256,200,0"]), yellow);
    assert_eq!(
        first(header, &[&["255,255,0"; 200][..], &["65535,0,0"]].concat()),
        yellow
    );
}

#[test]
fn a_pile_of_identical_points_is_drawn_once() {
    for count in [1000, 10_000] {
        let rows = (0..count).map(|k| format!("0 0 0 0 0 255\n{k} 0 5 255 0 0\n"));
        let text = String::from_iter(rows) + "3 0 5 255 0 0\n";
        let scene = read("xyz", &text);
        assert_eq!(scene.round_shapes_as_read(), [2 * count + 1, 0]);
        assert_eq!(
            (atoms(&scene).len(), &atoms(&scene)[..3]),
            (count + 2, &[0, 1, 3][..])
        );
        assert_eq!(scene.geometry.sphere_colors[2], RED_AND_BLUE[0]);
    }
    assert_eq!(atoms(&read("obj", "v 1 2 3\n".repeat(5000))), [0]);
}
