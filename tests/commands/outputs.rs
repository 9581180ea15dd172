//! Which files a render reads and writes.

use std::io::Write;

use crate::support::harness::{On, Test};
use crate::support::sandbox::{Outcome, Sandbox};
use crate::support::{scene_names, scenes};
use crate::{BALL, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        the_picture_is_named_after_the_scene_in_the_current_folder,
        png_is_srgb_and_exr_is_linear,
        gzipped_files_give_the_same_picture,
        bad_input_names_its_place_and_touches_no_output,
        an_output_that_cannot_be_written_is_refused,
        a_texture_is_never_overwritten,
        a_bare_model_is_framed_and_lit,
    ];
    tests.extend(scene_names().into_iter().map(|name| {
        Test::new(format!("outputs::example_renders::{name}"), move || {
            example_renders(&name)
        })
    }));
    tests
}

const TETRAHEDRON: &str =
    "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn the_picture_is_named_after_the_scene_in_the_current_folder() {
    let sandbox = Sandbox::with("in/my ball.v2.toml.gz", gzip(BALL.as_bytes()));
    for command in [&[][..], &["render"]] {
        let mut command = sandbox.command(command);
        let outcome = Outcome::of(command.args(["in/my ball.v2.toml.gz", "--device", "cpu"]));
        let outcome = outcome
            .succeeds()
            .says("my ball.v2.png: 32x24")
            .says("rays/s");
        assert_eq!(outcome.stdout.lines().count(), 1);
        assert_eq!(sandbox.files(), ["in", "my ball.v2.png"]);
    }
}

fn png_is_srgb_and_exr_is_linear() {
    let sandbox = Sandbox::with("ball.toml", BALL);
    let linear = sandbox.render(On::Cpu, "ball.toml");
    sandbox.run("ball.toml --device cpu -o ball.exr").succeeds();
    sandbox.run("compare ball.exr rendered.pfm").succeeds();

    sandbox.run("ball.toml --device cpu").succeeds();
    let png = image::load_from_memory(&sandbox.read("ball.png"))
        .unwrap()
        .into_rgb8();
    assert_eq!(png.dimensions(), (32, 24));
    for (&found, &value) in png.as_raw().iter().zip(linear.pixels.as_flattened()) {
        let encoded = match value.min(1.0) {
            value @ ..=0.003_130_8 => 12.92 * value,
            value => 1.055 * value.powf(1.0 / 2.4) - 0.055,
        };
        assert!(
            (f32::from(found) - 255.0 * encoded).abs() <= 0.501,
            "{value} became {found}"
        );
    }
}

fn gzipped_files_give_the_same_picture() {
    let snowman = std::fs::read(scenes().join("snowman.nff")).unwrap();
    for (name, bytes) in [
        ("a.toml", BALL.as_bytes()),
        ("a.obj", TETRAHEDRON.as_bytes()),
        ("a.nff", &snowman),
    ] {
        let sandbox = Sandbox::with(name, bytes);
        sandbox.write(&format!("{name}.gz"), gzip(bytes));
        let [plain, zipped] =
            ["", ".gz"].map(|end| sandbox.render(On::Cpu, &format!("{name}{end} --size 24x24")));
        assert_eq!(plain, zipped, "{name}");
    }
}

fn bad_input_names_its_place_and_touches_no_output() {
    let zipped = gzip(BALL.as_bytes());
    let cases: [(&str, &[u8], &[&str]); 7] = [
        (
            "typo.toml",
            b"[[sphere]]\nradius = 1\ncentre = [0, 0, 0]\n",
            &["typo.toml, line 3", "center"],
        ),
        ("syntax.toml", b"\n[[sphere]\n", &["syntax.toml, line 2"]),
        (
            "part.toml",
            b"[[model]]\nfile = 'gone.obj'\n",
            &["part.toml, line 2", "gone.obj"],
        ),
        (
            "index.obj",
            b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 77\n",
            &["index.obj, line 4", "77"],
        ),
        (
            "word.nff",
            b"b 0 0 0\ns 0 0 zero 1\n",
            &["word.nff, line 2", "zero"],
        ),
        ("cut.toml.gz", &zipped[..zipped.len() / 2], &["cut.toml.gz"]),
        ("notes.doc", b"hello", &["notes.doc", "obj"]),
    ];
    for (name, contents, words) in cases {
        let sandbox = Sandbox::with(name, contents);
        sandbox.write("old.png", "an earlier picture");
        sandbox.write("old.json", "earlier figures");
        let before = sandbox.files();
        for command in [
            "render -o old.png --stats old.json",
            "render -o new.png --stats new.json",
            "info --json",
        ] {
            let outcome = sandbox.run_without_gpu(&format!("{command} {name}"));
            let outcome = words
                .iter()
                .fold(outcome, |outcome, words| outcome.fails(1, words));
            assert_eq!(outcome.stdout, "");
        }
        assert_eq!(sandbox.files(), before);
        assert_eq!(sandbox.read("old.png"), b"an earlier picture");
        assert_eq!(sandbox.read("old.json"), b"earlier figures");
    }
    Sandbox::new()
        .run_without_gpu("absent.obj")
        .fails(1, "absent.obj");
}

fn an_output_that_cannot_be_written_is_refused() {
    let sandbox = Sandbox::with("ball.toml", BALL);
    sandbox.write("folder.png/keep", "");
    for (flag, path) in [
        ("-o", "absent/ball.png"),
        ("-o", "folder.png"),
        ("--stats", "absent/stats.json"),
    ] {
        sandbox
            .run(&format!("ball.toml --device cpu {flag} {path}"))
            .fails(1, path);
    }
    assert_eq!(sandbox.files(), ["ball.toml", "folder.png"]);
}

fn a_bare_model_is_framed_and_lit() {
    let sandbox = Sandbox::with("bare.obj", TETRAHEDRON);
    let picture = sandbox.render(On::Cpu, "bare.obj --size 40x40 --spp 1");
    let background = picture.at(0, 0);
    let mut rim = (0..40).flat_map(|i| [(i, 0), (i, 39), (0, i), (39, i)]);
    assert!(
        rim.all(|(x, y)| picture.at(x, y) == background),
        "the model is cut off"
    );
    let lit = picture
        .pixels
        .iter()
        .filter(|pixel| pixel[1] > 0.15)
        .count();
    assert!(
        background[1] < 0.15 && lit > 100,
        "only {lit} pixels show the model"
    );
}

fn example_renders(name: &str) {
    let sandbox = Sandbox::new();
    let words = "--device cpu --size 48x32 --spp 1 -o example.pfm";
    let outcome = sandbox.run_on(words, &scenes().join(name)).succeeds();
    assert_eq!(outcome.stderr.find("warning"), None, "{outcome:?}");
    let picture = sandbox.picture("example.pfm");
    let mut values = picture.pixels.as_flattened().to_vec();
    assert!(
        values
            .iter()
            .all(|value| (0.0..f32::INFINITY).contains(value))
    );
    values.sort_by(f32::total_cmp);
    values.dedup();
    assert!(
        values.len() > 50 && picture.mean() > 0.01,
        "{picture:?} shows next to nothing"
    );
}

fn a_texture_is_never_overwritten() {
    let sandbox = Sandbox::with("ball.toml", BALL);
    sandbox.run("ball.toml --device cpu -o cow.png").succeeds();
    let texture = sandbox.read("cow.png");
    sandbox.write("f0000.png", &texture);
    sandbox.write(
        "cow.obj",
        format!("mtllib cow.mtl\nusemtl hide\n{TETRAHEDRON}"),
    );
    sandbox.write("cow.mtl", "newmtl hide\nmap_Kd cow.png\n");
    sandbox.write(
        "sky.toml",
        "environment.image = 'f0000.png'\nmodel = [{ file = 'cow.obj' }]",
    );
    let run = |words: &str| sandbox.run(&format!("{words} --size 8x8 --spp 1 --device cpu"));

    let outcome = run("cow.obj").succeeds().says("cow.render.png: 8x8");
    assert!(
        outcome.stderr.contains("the scene names cow.png"),
        "{outcome:#?}"
    );
    run("submit cow.obj --shards 2 --dry-run")
        .succeeds()
        .says("merge --output=cow.render.png");
    for words in [
        "cow.obj -o ./cow.png",
        "sky.toml -o cow.png",
        "sky.toml -o f0000.png",
        "sky.toml -o f####.png --turntable=2",
        "submit cow.obj --shards 2 --dry-run -o cow.png",
    ] {
        run(words).fails(2, "would be overwritten");
    }
    assert!(sandbox.read("cow.png") == texture && sandbox.read("f0000.png") == texture);
}
