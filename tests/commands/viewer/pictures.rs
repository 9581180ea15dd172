//! What the viewer sends, and when.

use serde_json::{Value, json};

use super::client::{Page, Viewer};
use crate::support::harness::{On, Test};
use crate::support::path_from;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{BALL, device_tests, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_slow_page_gets_the_latest_view_and_no_backlog,
        a_save_can_be_cancelled_and_nothing_is_written,
        a_pick_names_the_atom_in_each_model_and_copy,
    ];
    tests.extend(device_tests![
        it_converges_to_the_commands_picture,
        a_saved_picture_is_the_commands_file,
        a_pick_finds_the_point_of_a_closed_form,
    ]);
    let denoising = device_tests![it_converges_to_the_denoised_picture].into_iter();
    tests.extend(denoising.map(|test| test.only_if(path_from("GRIDRAY_OIDN").is_some())));
    tests
}

/// Runs a command of the viewer's, and gives the file that it saves.
fn rendered(sandbox: &Sandbox, command: &str, output: &str) -> Vec<u8> {
    let words = shlex::split(command).unwrap();
    Outcome::of(sandbox.command(&words[1..]).args(["-o", output])).succeeds();
    sandbox.read(output)
}

#[track_caller]
fn assert_converges(sandbox: &Sandbox, page: &mut Page, size: [u32; 2], settings: Value) {
    page.wish(1.0, size, settings.clone());
    let (picture, command) = page.finished_picture();
    for (flag, value) in settings.as_object().unwrap() {
        let word = format!("--{flag}={}", value.as_str().unwrap());
        assert!(
            command.contains(word.trim_end_matches("=true")),
            "{command}"
        );
    }
    let saved = image::load_from_memory(&rendered(sandbox, &command, "a.png")).unwrap();
    assert!(picture == saved.into_rgb8(), "{command}");
    assert_eq!(picture.dimensions(), size.into());
}

/// Some of these keep the samples of the one before, and some must not.
fn it_converges_to_the_commands_picture(on: On) {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, on, "a.toml --seed 3 --aperture 0.1");
    let mut page = viewer.page();
    for (size, settings) in [
        ([701, 403], json!({})),
        (
            [701, 403],
            json!({"exposure": "1.5", "tone-mapping": "aces"}),
        ),
        ([75, 70], json!({"integrator": "path", "spp": "5"})),
        ([75, 70], json!({"integrator": "path", "spp": "37"})),
        ([75, 70], json!({"integrator": "path", "spp": "3"})),
        ([75, 70], json!({"integrator": "ao", "spp": "3"})),
        ([75, 70], json!({"background": "gold", "outline": "true"})),
        (
            [75, 70],
            json!({"background": "gold", "outline": "true", "exposure": "1"}),
        ),
        ([75, 70], json!({"preset": "paper", "fog": "true"})),
        ([1, 1], json!({})),
    ] {
        assert_converges(&sandbox, &mut page, size, settings);
    }
}

fn it_converges_to_the_denoised_picture(on: On) {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, on, "a.toml");
    let mut page = viewer.page();
    for (spp, denoise) in [("4", "true"), ("4", "false"), ("9", "true")] {
        let settings = json!({"integrator": "path", "spp": spp, "denoise": denoise});
        assert_converges(&sandbox, &mut page, [90, 70], settings);
    }
}

fn a_saved_picture_is_the_commands_file(on: On) {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, on, "a.toml");
    let mut page = viewer.page();
    page.wish(
        1.0,
        [40, 30],
        json!({"size": "333x250", "transparent": "true"}),
    );
    let (_, command) = page.finished_picture();
    for format in ["png", "exr"] {
        page.send(json!({"type": "save", "format": format}));
        let (header, file) = page.wait_for("file");
        assert_eq!(header["name"], format!("a.{format}"));
        assert!(
            file == rendered(&sandbox, &command, &format!("a.{format}")),
            "{format}"
        );
    }
}

fn a_save_can_be_cancelled_and_nothing_is_written() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(
        &sandbox,
        On::Cpu,
        "a.toml -o b.png --checkpoint c --stats d",
    );
    let mut page = viewer.page();
    page.wish(0.0, [40, 30], json!({"spp": "16000000"}));
    page.send(json!({"type": "save", "format": "png"}));
    page.wait_for("saving");
    page.send(json!({"type": "cancel"}));
    assert!(page.wait_for("not_saved").0["message"].is_null());
    page.wish(0.0, [40, 30], json!({}));
    page.finished_picture();
    page.send(json!({"type": "save", "format": "png"}));
    page.wait_for("file");
    viewer.stop();
    assert_eq!(sandbox.files(), ["a.toml"]);
}

fn a_slow_page_gets_the_latest_view_and_no_backlog() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, On::Cpu, "a.toml");
    let (mut page, mut parcels) = (viewer.page(), 0);
    for step in 0..100 {
        page.wish(f64::from(step) / 50.0, [64, 48], json!({}));
        // Its answer shows that the wish has been seen.
        page.send(json!({"type": "pick", "place": [0.5, 0.5], "centers": false}));
        loop {
            match page.receive().0["type"].as_str().unwrap() {
                "picked" => break,
                kind => parcels += usize::from(kind == "strips"),
            }
        }
    }
    assert_eq!(parcels, 2);
    page.send(json!({"type": "ack"}));
    assert_eq!(page.wait_for("strips").0["id"], 100);
}

fn a_pick_finds_the_point_of_a_closed_form(on: On) {
    let sandbox = Sandbox::with("a.toml", BALL);
    let viewer = Viewer::start(&sandbox, on, "a.toml");
    let mut page = viewer.page();
    page.wish(0.0, [60, 30], json!({}));
    let mut pick = |place: [f64; 2]| {
        page.send(json!({"type": "pick", "place": place, "centers": false}));
        page.wait_for("picked").0["hit"].take()
    };
    assert!(pick([0.5, 0.0]).is_null());
    // The camera at (0, 2, 5) looks along (0, −1, −5), and the picture is twice as wide as high.
    let (length, slope) = (26_f64.sqrt(), 20_f64.to_radians().tan());
    let way = [
        slope,
        (-1.0 - 5.0 * slope) / length,
        (-5.0 + slope) / length,
    ];
    let t = -2.0 / way[1];
    for (place, title, expected) in [
        ([0.5, 0.5], "ball", [0.0, 1.0 + 1.0 / length, 5.0 / length]),
        ([0.75, 1.0], "floor", [t * way[0], 0.0, 5.0 + t * way[2]]),
    ] {
        let hit = pick(place);
        let is_near =
            |axis: usize| (hit["position"][axis].as_f64().unwrap() - expected[axis]).abs() < 1e-4;
        assert!(
            hit["title"] == title && (0..3).all(is_near),
            "{hit} {expected:?}"
        );
    }
}

fn a_pick_names_the_atom_in_each_model_and_copy() {
    let sandbox = Sandbox::with(
        "a.toml",
        "quad = [{ vertices = [[9, 0, 0], [10, 0, 0], [10, 1, 0], [9, 1, 0]] }]
        model = [
            { file = 'far.xyz' },
            { file = 'near.pdb', radius = 0.3, element = 'O', repeat = { count = 3, step = [1, 0, 0] } },
        ]",
    );
    sandbox.write("far.xyz", "2\n\nC 20 0 0\nN 30 0 0\n");
    sandbox.write(
        "near.pdb",
        "ATOM      1  N   SER A   7      -5.000   1.000   0.000  1.00 10.00           N\n\
         ATOM      2  OG  SER B  52A     -2.000   1.000   0.000  1.00 10.00           O\n",
    );
    let viewer = Viewer::start(&sandbox, On::Cpu, "a.toml");
    let mut page = viewer.page();
    page.wish(0.0, [60, 30], json!({}));
    page.send(json!({"type": "pick", "place": [0.5, 0.5], "centers": false}));
    let hit = page.wait_for("picked").0["hit"].take();
    assert_eq!(hit["title"], "OG in SER 52A");
    let details = json!([
        ["Element", "O"],
        ["Chain", "B"],
        ["Index", "1"],
        ["Object", "near"]
    ]);
    assert_eq!(hit["details"], details);
}
