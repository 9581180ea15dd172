//! Turntables and keyframes.

use super::*;
use crate::device_tests;

pub fn tests() -> Vec<Test> {
    device_tests![
        a_turntable_circles_the_target_on_one_grid,
        a_turntable_keeps_everything_in_view,
        keys_move_the_camera_unless_a_flag_pins_it,
    ]
}

const BALLS: &str = "
sphere = [{ center = [0, 1, 0], radius = 1 }, { center = [2, 0, 0], radius = 0.5 }]
point_light = [{ position = [3, 5, 2], intensity = 40 }]
";

fn a_turntable_circles_the_target_on_one_grid(on: On) {
    let sandbox = Sandbox::with("a.toml", BALLS);
    let turntable = "a.toml --turntable=4 --from 1,3,6 --at 1,1,0";
    let frames = movie(&sandbox, on, turntable);
    assert_eq!(frames.len(), 4);
    for (frame, from) in frames.iter().zip(["1,3,6", "-5,3,0", "1,3,-6", "7,3,0"]) {
        assert_looks_like(
            frame,
            &sandbox,
            on,
            &format!("a.toml --from {from} --at 1,1,0"),
        );
    }
    sandbox.run(&format!("{turntable} {SMALL}")).says("1 grid;");
    assert!(sandbox.path("a.0003.png").exists());
    (five_frames().run(&format!("run.xyz --turntable {SMALL}"))).says("5 grids;");
}

fn a_turntable_keeps_everything_in_view(on: On) {
    // The first view is along the row, in which it looks small.
    let row: Vec<_> = (0..9)
        .map(|k| [1.2 * k as f32, -2.0 * k as f32, 0.0])
        .collect();
    let sandbox = Sandbox::with("row.xyz", xyz(&[row]));
    for projection in ["", "--orthographic"] {
        let frames = movie(
            &sandbox,
            on,
            &format!("row.xyz --turntable=12 {projection}"),
        );
        let mut least_margin = usize::MAX;
        for frame in frames {
            let pixels = (0..48).flat_map(|x| (0..32).map(move |y| (x, y)));
            let covered = pixels.filter(|&(x, y)| frame.at(x, y) != frame.at(0, 0));
            let margins = covered.map(|(x, y)| x.min(47 - x).min(y).min(31 - y));
            least_margin = least_margin.min(margins.min().unwrap());
        }
        assert!((1..=3).contains(&least_margin), "{least_margin}");
    }
}

fn keys_move_the_camera_unless_a_flag_pins_it(on: On) {
    let keys = "[camera]\nat = [0, 1, 0]\n[[camera.key]]\nframe = 0\nfrom = [0, 2, 8]\nfov = 30\n\
        [[camera.key]]\nframe = 4\nfrom = [4, 2, 4]\nfov = 50";
    let sandbox = Sandbox::with("keys.toml", format!("{BALLS}{keys}"));
    sandbox.write("a.toml", BALLS);
    let frames = movie(&sandbox, on, "keys.toml");
    assert_eq!(frames.len(), 5);
    let still = "a.toml --at 0,1,0 --from 1,2,7";
    assert_looks_like(&frames[1], &sandbox, on, &format!("{still} --fov 35"));
    assert_looks_like(&frames[1], &sandbox, on, "keys.toml --frame 1");
    let pinned = movie(&sandbox, on, "keys.toml --fov 60 --frames 1");
    assert_looks_like(&pinned[0], &sandbox, on, &format!("{still} --fov 60"));
}
