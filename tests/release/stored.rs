//! Checkpoints and parts that gridray 0.1.0 wrote. `v1/README.md` has the commands.

use exr::prelude::{FlatSamples, read_first_flat_layer_from_file};
use gridray::internals::batch::{Saved, Shard};
use xxhash_rust::xxh3::xxh3_128;

use crate::support::harness::{On, Test};
use crate::support::picture::Picture;
use crate::support::sandbox::Sandbox;
use crate::{device_tests, fixtures, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_checkpoint_whose_picture_has_changed_is_kept_and_merges,
        only_changed_pictures_have_a_later_revision,
        an_unfinished_checkpoint_merges_alone,
        a_checkpoint_notices_a_change_to_any_kind_of_thing,
        parts_merge_with_their_layers_and_tone,
        an_old_part_merges_with_a_new_one,
        a_movies_parts_merge_with_each_other_and_with_new_ones,
        tiles_are_dealt_to_shards_as_ever,
        a_later_version_asks_for_an_update,
        a_mismatch_names_the_release_that_can_finish,
    ];
    tests.extend(device_tests![a_checkpoint_is_carried_on]);
    tests
}

/// With these the stored parts were made.
const PART_FLAGS: &str = "--spp 3 --layers --transparent --exposure -1 --tone-mapping reinhard";

/// The object that a pixel of `flag.toml` shows.
fn object_at(pixel: usize, frame: usize) -> Option<usize> {
    match (pixel % 4, pixel / 4) {
        (_, y) if y < 10 + frame => Some(0),
        (x, _) => (x < 2).then_some(1),
    }
}

#[track_caller]
fn assert_is_flag(picture: &Picture, frame: usize) {
    let colors = [[2.0, 0.5, 0.25], [0.0, 0.125, 1.0]];
    let color = |pixel| object_at(pixel, frame).map_or([0.0; 3], |object| colors[object]);
    assert_eq!(picture.size, [4, 20]);
    assert_eq!(picture.pixels, Vec::from_iter((0..80).map(color)));
}

fn a_checkpoint_is_carried_on(on: On) {
    let sandbox = fixtures();
    let flags = "--spp 8 --checkpoint flag.checkpoint --resume --stats stats.json";
    let resumed = sandbox.render(on, &format!("flag.toml {flags}"));
    assert_eq!(sandbox.json("stats.json")["rays"]["eye"], 80 * (8 - 3));
    assert_is_flag(&resumed, 0);
    assert_eq!(resumed, sandbox.render(on, "flag.toml --spp 8"));
}

/// Said only of a checkpoint whose scene and settings are known to be the same.
const DRAWN_DIFFERENTLY: &str = "draws this scene's materials or light differently";

/// The scene has textures, which that release did not filter.
fn a_checkpoint_whose_picture_has_changed_is_kept_and_merges() {
    let sandbox = fixtures();
    let stored = sandbox.read("everything.checkpoint");
    sandbox.write("new.exr.checkpoint", &stored);
    for flags in ["--checkpoint everything.checkpoint", "-o new.exr --spp 3"] {
        let outcome = sandbox.run(&format!("everything.toml --device cpu --resume {flags}"));
        outcome
            .fails(1, DRAWN_DIFFERENTLY)
            .fails(1, "gridray merge");
    }
    let afresh = sandbox.run("everything.toml --device cpu -o new.exr --stats stats.json");
    afresh.fails(0, "It is kept");
    assert_eq!(sandbox.json("stats.json")["rays"]["eye"], 2 * 12 * 9);
    for name in ["everything.checkpoint", "new.exr.checkpoint"] {
        assert!(sandbox.read(name) == stored, "{name}");
    }
    sandbox
        .run("merge everything.checkpoint -o merged.exr")
        .succeeds();
    sandbox.run("compare merged.exr everything.exr").succeeds();
}

fn only_changed_pictures_have_a_later_revision() {
    let sandbox = fixtures();
    let lamp = "point_light = [{ position = [0, 9, 0], intensity = 1 }]";
    let sky = "environment.color = 1";
    let ball = |keys: &str| format!("sphere = [{{ radius = 1, material = {{ {keys} }} }}]");
    let ring = |keys: &str| {
        format!("torus = [{{ radius = 2, tube_radius = 1, material = {{ {keys} }} }}]")
    };
    let sheet = "triangle = [
        { vertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0]], material.color = 1 },
        { vertices = [[0, 1, 0], [1, 0, 0], [0, 0, 0]], material.color = 0 },
    ]";
    // The scene, and whether it has changed under `path` and under `whitted`.
    for (light, shapes, changed) in [
        (lamp, ball("roughness = 0.5"), [false; 2]),
        (lamp, ball("metallic = 1"), [false; 2]),
        (lamp, ball("transmission = 1, thin = true"), [false; 2]),
        (sky, ball("transmission = 1"), [false; 2]),
        (lamp, ring("color = 1"), [false; 2]),
        (lamp, ball("transmission = 1"), [true, false]),
        (sky, ball("metallic = 1, roughness = 0.5"), [true, false]),
        (sky, ball("transmission = 1, roughness = 1"), [true, false]),
        (lamp, ring("metallic = 1"), [true, false]),
        (lamp, ball("color_texture.checker = [0, 1]"), [true; 2]),
        (lamp, sheet.to_owned(), [true; 2]),
    ] {
        sandbox.write("scene.toml", format!("{light}\n{shapes}"));
        for (integrator, changed) in ["path", "whitted"].into_iter().zip(changed) {
            let flags = "--device cpu --size 2x2 --spp 1 --shard 0/1 -o new.part";
            let words = format!("scene.toml --integrator {integrator} {flags}");
            sandbox.run(&words).succeeds();
            let header = Saved::read(&sandbox.path("new.part")).unwrap().header;
            let is_revised = header.job.fingerprint.ends_with("-2");
            assert_eq!(is_revised, changed, "{integrator}: {shapes}");
        }
    }
}

fn an_unfinished_checkpoint_merges_alone() {
    let sandbox = fixtures();
    rewrite(&sandbox, "flag.checkpoint", "\"spp\":3", "\"spp\":8");
    let outcome = sandbox.run("merge flag.checkpoint -o a.pfm");
    outcome.fails(0, "3 of 8 samples");
    assert_is_flag(&sandbox.picture("a.pfm"), 0);
}

fn a_checkpoint_notices_a_change_to_any_kind_of_thing() {
    let sandbox = fixtures();
    let scene = String::from_utf8(sandbox.read("everything.toml")).unwrap();
    let resume = |old: &str, new: &str| {
        assert!(scene.contains(old), "{old}");
        sandbox.write("changed.toml", scene.replacen(old, new, 1));
        sandbox.run("changed.toml --device cpu --checkpoint everything.checkpoint --resume")
    };
    sandbox.write("other.png", include_bytes!("../formats/samples/wall.png"));
    for (old, new) in [
        ("ao_range = 2.5", "ao_range = 2"),
        ("transparent = true", ""),
        ("aperture = 0.125", ""),
        ("focus = 28", ""),
        ("up = [0, 2, 0]", "up = [1, 2, 0]"),
        ("sky.pfm", "movie.0.0000.pfm"),
        ("rotation = 90", ""),
        ("backdrop = 0.125", ""),
        ("inner_angle = 10", ""),
        ("angle = 0.5", ""),
        (", thin = true", ""),
        ("alpha_cutoff = 0.5", "alpha_cutoff = 0.25"),
        ("metallic_texture = \"tiles", "metallic_texture = \"other"),
        ("\"mirror\"", "\"clamp\""),
        ("[0.25, [0, 0, 0.5]]", "[0.25, 0.5]"),
        ("offset = [0.5, 0]", "offset = [0, 0]"),
        ("apex_radius = 1", ""),
        ("uvs = [[0, 1], [1, 1], [0, 0]]", ""),
        ("smooth = true", ""),
        ("1, 0.5]\nmaterial", "1, 1]\nmaterial"),
        ("[\"glass\", \"lamp\"]", "[\"lamp\", \"glass\"]"),
        ("color_range = [0, 40]", ""),
    ] {
        let outcome = resume(old, new);
        assert!(
            outcome.stderr.contains("another scene"),
            "{old}: {outcome:#?}"
        );
    }
    // Names, and how materials and pictures are shared, decide no sample.
    sandbox.write("copy.png", sandbox.read("tiles.png"));
    for (old, new) in [
        ("\"ball\"", "\"globe\""),
        ("= \"clay\"", "= { color = [0.75, 0.5, 0.25] }"),
        ("normal_texture = \"tiles", "normal_texture = \"copy"),
    ] {
        resume(old, new).fails(1, DRAWN_DIFFERENTLY);
    }
}

fn parts_merge_with_their_layers_and_tone() {
    let sandbox = fixtures();
    for output in ["a.pfm", "a.exr", "a.png"] {
        let words = format!("merge flag.1.part flag.0.part -o {output}");
        sandbox.run(&words).succeeds().says("3 spp from 2 shards");
    }
    assert_is_flag(&sandbox.picture("a.pfm"), 0);

    let image = read_first_flat_layer_from_file(sandbox.path("a.exr")).unwrap();
    let channels = &image.layer_data.channel_data.list;
    assert_eq!(channels.len(), 4 + 10);
    let none = f64::from(u32::MAX);
    for (name, [top, left, empty]) in [
        ("A", [1.0, 1.0, 0.0]),
        ("depth.Z", [5.0, 4.0, f64::INFINITY]),
        ("normal.X", [0.0; 3]),
        ("normal.Z", [1.0, 1.0, 0.0]),
        ("id.object", [0.0, 1.0, none]),
        ("id.face", [0.0, 0.0, none]),
    ] {
        let channel = channels.iter().find(|channel| channel.name == *name);
        let values: Vec<f64> = match &channel.expect(name).sample_data {
            FlatSamples::F32(values) => values.iter().map(|&value| value.into()).collect(),
            FlatSamples::U32(values) => values.iter().map(|&value| value.into()).collect(),
            FlatSamples::F16(_) => panic!("{name} has lost precision"),
        };
        let expected = |pixel| object_at(pixel, 0).map_or(empty, |object| [top, left][object]);
        assert_eq!(values, Vec::from_iter((0..80).map(expected)), "{name}");
    }

    let flags = PART_FLAGS.replace("--layers", "");
    let straight = format!("flag.toml --device cpu -o straight.png {flags}");
    sandbox.run(&straight).succeeds();
    assert!(sandbox.read("a.png") == sandbox.read("straight.png"));
}

fn an_old_part_merges_with_a_new_one() {
    let sandbox = fixtures();
    let words = format!("flag.toml --device cpu --shard 1/2 -o new.part {PART_FLAGS}");
    sandbox.run(&words).succeeds();
    sandbox
        .run("merge flag.0.part new.part -o a.pfm")
        .succeeds();
    assert_is_flag(&sandbox.picture("a.pfm"), 0);
}

fn a_movies_parts_merge_with_each_other_and_with_new_ones() {
    let sandbox = fixtures();
    let flags = "--spp 3 --frames all --frame-format pfm --shard 1/2";
    sandbox
        .run(&format!("flag.toml --device cpu -o new.part {flags}"))
        .succeeds();
    for second in ["movie.1", "new"] {
        let words = format!("merge movie.0.part {second}.part -o with-{second}-##.pfm");
        sandbox.run(&words).succeeds().says("3 frames");
        for frame in 0..3 {
            let picture = sandbox.picture(&format!("with-{second}-0{frame}.pfm"));
            assert_is_flag(&picture, frame);
        }
    }
}

/// A part is finished when it has its shard's tiles. One of several rounds is too large to commit.
fn tiles_are_dealt_to_shards_as_ever() {
    // The size, the shards, and the tiles in a band: one round for each 2¹⁸ pixels, and at most 8.
    for (size, count, band) in [
        ([1023, 1024], 2, 64),
        ([1024, 1024], 2, 32),
        ([4096, 768], 4, 8),
        ([8192, 8192], 2, 64),
    ] {
        for tile in 0..size[1] / 8 {
            let index = tile / band % count;
            let shard = Shard { index, count };
            assert!(shard.has_tile(size, tile as usize), "{size:?} {tile}");
        }
    }
}

/// Replaces some text in a stored file, and gives it the checksum to match.
fn rewrite(sandbox: &Sandbox, name: &str, old: &str, new: &str) -> Vec<u8> {
    let bytes = sandbox.read(name);
    let is_old = |window: &[u8]| window == old.as_bytes();
    let at = bytes.windows(old.len()).position(is_old).expect(old);
    let rest = &bytes[at + old.len()..bytes.len() - 16];
    let mut bytes = [&bytes[..at], new.as_bytes(), rest].concat();
    bytes.extend(xxh3_128(&bytes).to_le_bytes());
    sandbox.write(name, &bytes);
    bytes
}

fn a_later_version_asks_for_an_update() {
    let sandbox = fixtures();
    let resume = "flag.toml --device cpu --resume --checkpoint flag.checkpoint";
    for (name, words) in [
        ("flag.checkpoint", resume),
        ("flag.1.part", "merge flag.0.part flag.1.part -o a.png"),
        ("movie.1.part", "merge movie.0.part movie.1.part -o ##.pfm"),
    ] {
        // What follows the version may be anything.
        let later = rewrite(&sandbox, name, "film 1\n{", "film 99\n<");
        let outcome = sandbox.run(words).fails(1, name);
        outcome.fails(1, "version 99").fails(1, "Update gridray");
        assert!(sandbox.read(name) == later);
    }
    let scene = String::from_utf8(sandbox.read("flag.toml")).unwrap();
    let later = scene.replace("version = 1", "fog = 1\nversion = 99");
    sandbox.write("later.toml", later);
    let outcome = sandbox.run("info later.toml");
    outcome.fails(1, "version 99").fails(1, "Update gridray");
}

fn a_mismatch_names_the_release_that_can_finish() {
    let sandbox = fixtures();
    let resume = "flag.toml --device cpu --resume --checkpoint flag.checkpoint";
    let older = rewrite(&sandbox, "flag.checkpoint", "0.1.0", "0.0.9");
    let refusal = sandbox.run(&format!("{resume} --seed 1"));
    refusal.fails(1, "gridray 0.0.9, which wrote it and can finish it");
    assert!(sandbox.read("flag.checkpoint") == older);
    sandbox.run(resume).fails(0, "another release");

    rewrite(&sandbox, "flag.1.part", "0.1.0", "0.0.9");
    let merge = "merge flag.0.part flag.1.part -o a.pfm";
    sandbox.run(merge).fails(0, "different releases");
    assert_is_flag(&sandbox.picture("a.pfm"), 0);
    rewrite(&sandbox, "flag.1.part", "print\":\"", "print\":\"0");
    sandbox.run(merge).fails(1, "gridray 0.0.9 and 0.1.0");
    rewrite(&sandbox, "flag.1.part", "reinhard", "unknown");
    sandbox.run(merge).fails(1, "damaged");
}
