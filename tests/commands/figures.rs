//! The look of a figure: backgrounds, views, outlines, fog, legends and labels.

use std::ops::Range;

use serde_json::json;

use crate::support::harness::{On, Test};
use crate::support::picture::Picture;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{BALL, device_tests, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_background_is_exact_and_leaves_the_light,
        named_views_look_from_their_sides,
        the_principal_view_shows_the_widest_face,
        a_close_view_clips_what_is_in_front_and_finds_a_clear_side,
        text_keeps_clear_of_the_shapes,
        keys_do_what_flags_do,
        a_movie_shows_what_its_stills_show,
        info_tells_the_cell_the_colours_and_the_volume
    ];
    tests.extend(device_tests![
        outlines_lie_on_silhouettes,
        fog_thickens_with_depth,
        a_figure_is_the_same_from_shards_and_on_each_device
    ]);
    tests
}

/// Seen from above, a ball of radius 1 is 20 pixels in radius.
const FROM_ABOVE: &str = "--size 160x120 --spp 4 --from 0,0,20 --at 0,0,0 --up y --orthographic=6 --radius 1 --background white";
const WATER: &str =
    "3\nLattice=\"5 0 0 1 5 0 0 0 5\" Time=2.5\nO 2 2 2\nH 2.9 2 2.2\nH 1.8 2.9 2\n";

fn a_background_is_exact_and_leaves_the_light() {
    let sandbox = Sandbox::with("a.toml", BALL);
    let png = |flags: &str| {
        sandbox
            .run(&format!("a.toml --device cpu -o a.png {flags}"))
            .succeeds();
        image::load_from_memory(&sandbox.read("a.png")).unwrap()
    };
    for tone in [
        "",
        "--exposure 2 --tone-mapping aces",
        "--integrator path --exposure -1",
    ] {
        let plain = png(tone).to_rgb8();
        for (color, expected) in [
            ("white", [255; 3]),
            ("#10a0f3", [16, 160, 243]),
            ("3,2,250", [3, 2, 250]),
        ] {
            let figure = png(&format!("{tone} --background {color}"));
            let figure = figure.as_rgb8().expect("it is opaque");
            assert_eq!(figure[(0, 0)].0, expected, "{tone}");
            assert_eq!(
                [figure[(16, 10)], figure[(16, 22)]],
                [plain[(16, 10)], plain[(16, 22)]]
            );
        }
    }
    sandbox
        .run("a.toml --background whit")
        .fails(2, "`whit` is no colour");
}

fn camera(sandbox: &Sandbox, words: &str) -> ([f64; 3], serde_json::Value) {
    let camera = sandbox
        .run(&format!("info {words} --json"))
        .succeeds()
        .json()["camera"]
        .take();
    let part =
        |axis: usize| camera["from"][axis].as_f64().unwrap() - camera["at"][axis].as_f64().unwrap();
    (
        nalgebra::Vector3::from([0, 1, 2].map(part))
            .normalize()
            .into(),
        camera,
    )
}

#[track_caller]
fn assert_from(sandbox: &Sandbox, words: &str, expected: [f64; 3]) {
    let (found, _) = camera(sandbox, words);
    assert!(
        (0..3).all(|axis| (found[axis] - expected[axis]).abs() < 0.01),
        "{words}: {found:?}"
    );
}

fn named_views_look_from_their_sides() {
    let sandbox = Sandbox::with("a.xyz", WATER);
    sandbox.write("a.toml", BALL);
    for (words, expected) in [
        ("a.xyz --view front", [0.0, -1.0, 0.0]),
        ("a.xyz --view back", [0.0, 1.0, 0.0]),
        ("a.xyz --view left", [-1.0, 0.0, 0.0]),
        ("a.xyz --view right", [1.0, 0.0, 0.0]),
        ("a.xyz --view top", [0.0, 0.0, 1.0]),
        ("a.xyz --view bottom", [0.0, 0.0, -1.0]),
        ("a.xyz --azimuth 90 --elevation 30", [0.866, 0.0, 0.5]),
        ("a.toml --view top", [0.0, 1.0, 0.0]),
        ("a.toml --view back --azimuth -30", [0.5, 0.0, -0.866]),
    ] {
        assert_from(&sandbox, words, expected);
    }
    let height = |zoom| {
        camera(&sandbox, &format!("a.xyz --preset paper --zoom {zoom}")).1["orthographic"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(height(1), 4.0 * height(4));
}

fn the_principal_view_shows_the_widest_face() {
    // A sheet that is long along (0.8, 0, −0.6) and short along y.
    let atom = |k: i32| {
        format!(
            "C {} {} {}\n",
            f64::from(k / 3) * 0.8,
            k % 3,
            f64::from(k / 3) * -0.6
        )
    };
    let sandbox = Sandbox::with(
        "a.xyz",
        format!("30\n\n{}", String::from_iter((0..30).map(atom))),
    );
    assert_from(&sandbox, "a.xyz --view principal", [0.6, 0.0, 0.8]);
    assert_eq!(
        camera(&sandbox, "a.xyz --view principal").1["up"][1]
            .as_f64()
            .unwrap()
            .round(),
        1.0
    );
}

fn a_close_view_clips_what_is_in_front_and_finds_a_clear_side() {
    let sandbox = Sandbox::with("a.xyz", "2\n\nO 0 0 0\nN 0 0 12\n");
    let is_red = |picture: Picture| picture.at(8, 8)[0] > 2.0 * picture.at(8, 8)[2];
    let middle = |flags: &str| {
        let words = format!("a.xyz --size 16x16 --spp 1 {flags}");
        let mut command = sandbox.command(words.split_whitespace());
        Outcome::of(command.args(["--zoom-to", "element O", "--device", "cpu", "-o", "a.pfm"]))
            .succeeds();
        sandbox.picture("a.pfm")
    };
    assert!(!is_red(
        sandbox.render(On::Cpu, "a.xyz --size 16x16 --spp 1 --view top")
    ));
    assert!(is_red(middle("--view top --orthographic")));
    // Only one side of this cage is open.
    sandbox.write(
        "a.xyz",
        "6\n\nO 0 0 0\nN 3 0 0\nN 0 3 0\nN 0 -3 0\nN 0 0 3\nN 0 0 -3\n",
    );
    assert!(
        !is_red(middle("--view front")) && is_red(middle("--preset paper --style space-filling"))
    );
}

fn outlines_lie_on_silhouettes(on: On) {
    // The nearer ball covers a part of the other.
    let sandbox = Sandbox::with("a.xyz", "2\n\nH 0 0 3\nH 1 0 0\n");
    let [plain, outlined] =
        ["", "--outline"].map(|flag| sandbox.render(on, &format!("a.xyz {FROM_ABOVE} {flag}")));
    let mut ink = 0.0;
    for (index, (plain, outlined)) in plain.pixels.iter().zip(&outlined.pixels).enumerate() {
        let [x, y] = [(index % 160) as f32 - 79.5, (index / 160) as f32 - 59.5];
        let [near, far] = [x.hypot(y), (x - 20.0).hypot(y)].map(|it| it - 20.0);
        assert!(
            plain == outlined || near.abs() < 1.5 || (far.abs() < 1.5 && near > 0.0),
            "{x},{y}"
        );
        ink += 1.0 - outlined[0] / plain[0].max(1e-9);
    }
    // One circle and two thirds of another, in a line about a pixel wide.
    assert!(
        (0.7..1.5).contains(&(ink / (5.0 / 3.0 * 40.0 * std::f32::consts::PI))),
        "{ink}"
    );
}

fn fog_thickens_with_depth(on: On) {
    let sandbox = Sandbox::with("a.xyz", "3\n\nO -2.5 0 10\nO 0 0 0\nO 2.5 0 -10\n");
    let [plain, foggy] =
        ["", "--fog"].map(|flag| sandbox.render(on, &format!("a.xyz {FROM_ABOVE} {flag}")));
    // It starts a fifth of the way through the 22 units of depth, and reaches 70% at their end.
    for (x, depth) in [(30, 0.0_f32), (80, 10.0), (130, 20.0)] {
        let share = (foggy.at(x, 60)[2] - plain.at(x, 60)[2]) / (1.0 - plain.at(x, 60)[2]);
        assert!(
            (share - 0.7 * (depth - 4.4).max(0.0) / 17.6).abs() < 0.002,
            "{share}"
        );
    }
    assert_eq!(foggy.at(0, 0), [1.0; 3]);
}

/// The least range of columns that holds all pixels in which two pictures differ.
fn columns(picture: &Picture, other: impl Fn(usize) -> [f32; 3]) -> Range<usize> {
    let differing = (0..picture.pixels.len()).filter(|&it| picture.pixels[it] != other(it));
    let columns = Vec::from_iter(differing.map(|it| it % picture.size[0]));
    *columns.iter().min().unwrap()..columns.iter().max().unwrap() + 1
}

fn text_keeps_clear_of_the_shapes() {
    let sandbox = Sandbox::with("a.xyz", "2\n\nO -9 0 0\nN 9 0 0\n");
    for size in ["320x180", "200x300"] {
        let words = format!("a.xyz --size {size} --spp 1 --background white --view front");
        let flags = camera(
            &sandbox,
            &format!("{words} --legend").replace("--spp 1", ""),
        )
        .1["flags"]
            .take();
        let bare = sandbox.render(
            On::Cpu,
            &words.replace("--view front", flags.as_str().unwrap()),
        );
        let figure = sandbox.render(On::Cpu, &format!("{words} --legend"));
        let (shapes, legend) = (
            columns(&bare, |_| [1.0; 3]),
            columns(&figure, |it| bare.pixels[it]),
        );
        assert!(
            0 < shapes.start && shapes.end < legend.start && legend.end < figure.size[0],
            "{shapes:?} {legend:?}"
        );
        // Oxygen's swatch has Jmol's very colour, #ff0d0d.
        assert!(
            figure
                .pixels
                .iter()
                .any(|it| it[0] == 1.0 && (it[1] - 0.004).abs() < 1e-4)
        );
    }
}

fn keys_do_what_flags_do() {
    let sandbox = Sandbox::with("a.xyz", WATER);
    let scene = "render = { preset = 'paper', background = 'ivory', outline = false, fog = true, legend = false, label = 'H₂O' }\n\
        camera = { up = [0, 0, 1], view = 'left', azimuth = 10, elevation = -20, zoom = 0.8 }\n\
        model = [{ file = 'a.xyz', supercell = [2, 1, 1], style = 'sticks' }]";
    sandbox.write("a.toml", scene);
    let flags = "--preset paper --background ivory --outline=false --fog --legend=false --label H₂O \
        --view left --azimuth 10 --elevation -20 --zoom 0.8 --supercell 2,1,1 --style sticks";
    let render = |words: &str| sandbox.render(On::Cpu, &format!("{words} --size 96x64 --spp 2"));
    assert_eq!(render("a.toml"), render(&format!("a.xyz {flags}")));
}

fn a_figure_is_the_same_from_shards_and_on_each_device(on: On) {
    let sandbox = Sandbox::with("a.xyz", WATER);
    let words = "a.xyz --size 96x64 --spp 2 --preset paper --fog --label {time} --exposure 1 \
        --style sticks --show surface,alpha=0.5";
    for flags in ["", "--transparent"] {
        for shard in ["0/2", "1/2"] {
            sandbox
                .run(&format!(
                    "{words} {flags} --device {} --shard {shard}",
                    on.name()
                ))
                .succeeds();
        }
        sandbox
            .run("merge a.0-of-2.part a.1-of-2.part -o merged.png")
            .succeeds();
        sandbox
            .run(&format!("{words} {flags} --device cpu -o whole.png"))
            .succeeds();
        assert!(
            sandbox.read("merged.png") == sandbox.read("whole.png"),
            "{flags}"
        );
        for part in ["a.0-of-2.part", "a.1-of-2.part"] {
            std::fs::remove_file(sandbox.path(part)).unwrap();
        }
    }
}

fn a_movie_shows_what_its_stills_show() {
    // The molecule has moved through a wall, by which an atom has come in on the other side.
    let later =
        "3\nLattice=\"5 0 0 1 5 0 0 0 5\" Time=7.5\nO 2 2 4.9\nH 2.9 2 0.1\nH 1.8 2.9 4.9\n";
    let sandbox = Sandbox::with("a.xyz", format!("{WATER}{later}"));
    let words = "a.xyz --size 160x120 --spp 1 --preset paper --whole --fit all --from 2,2,9 --at 2,2,2 --up y";
    let still = |flags: &str| sandbox.render(On::Cpu, &format!("{words} {flags}"));
    let (first, second) = (still("--label 0:2.5"), still("--frame 1 --label 1:7.5"));
    assert_ne!(first, second);
    assert_eq!(
        first.differing_pixels(&still("--frame 1 --label 0:2.5"), 0.05),
        0
    );

    let movie = format!("{words} --label {{frame}}:{{time}} --frames all --device cpu");
    sandbox.run(&format!("{movie} -o f####.pfm")).succeeds();
    assert_eq!(
        [sandbox.picture("f0000.pfm"), sandbox.picture("f0001.pfm")],
        [first, second.clone()]
    );
    sandbox
        .run(&format!("{movie} -o g####.pfm --shard 1/2"))
        .succeeds();
    assert_eq!(sandbox.picture("g0001.pfm"), second);
}

fn info_tells_the_cell_the_colours_and_the_volume() {
    let cube = "\n\n2 0 0 0\n-2 1 0 0\n-2 0 2 0\n-3 0 0 1\n8 0 0 0 0\n1 0 0 0 1\n0 1 2 3 4 5 6 7 8 9 10 -11\n";
    let sandbox = Sandbox::with("a.cube", cube);
    let info = sandbox
        .run("info a.cube --json --iso 4 --color-by z")
        .succeeds()
        .json();
    assert_eq!(
        info["volume"],
        json!({"shape": [2, 2, 3], "min": -11.0, "max": 10.0, "levels": [4.0]})
    );
    assert_eq!(
        info["cell"],
        json!([[2.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 3.0]])
    );
    assert_eq!(info["color_range"], json!([0.0, 1.0]));
    assert_eq!([&info["triangles"], &info["spheres"]], [0, 2]);
    assert!(info["drawn"]["triangles"].as_u64() > Some(0));
}
