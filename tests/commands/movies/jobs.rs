//! Ranges, shards, resuming and merging: a frame's bits depend on none of them.

use super::video::{decode, has_ffmpeg};
use super::*;
use crate::support::harness::name_of;
use crate::support::sandbox::Outcome;
use crate::{device_tests, tests};

pub fn tests() -> Vec<Test> {
    let video = Test::new(name_of(&parts_merge_into_a_video), parts_merge_into_a_video);
    let groups = [
        device_tests![a_frame_has_the_same_bits_however_it_is_reached],
        tests![
            resuming_keeps_only_this_jobs_frames,
            frames_of_another_movie_are_named,
            resuming_refuses_frames_that_do_not_fit,
            an_interrupted_movie_carries_on_to_the_same_bits,
            parts_merge_into_numbered_pictures,
            the_scripts_of_submit_make_the_movie,
            statistics_add_up_the_frames,
            wrong_usage_is_named,
        ],
        vec![video.only_if(has_ffmpeg())],
    ];
    groups.into_iter().flatten().collect()
}

fn a_frame_has_the_same_bits_however_it_is_reached(on: On) {
    let sandbox = five_frames();
    let words = "run.xyz --turntable=7 --color-by x --integrator path";
    let whole = movie(&sandbox, On::Cpu, words);
    assert_eq!(whole.len(), 7);
    let some = |flags: &str| movie(&sandbox, on, &format!("{words} {flags}"));
    assert_eq!(some("--frames 2.. --threads 8"), whole[2..]);
    assert_eq!(some("--frames 6"), whole[6..]);
    assert_eq!(
        some("--frames 1..4 --shard 1/2"),
        [2, 4].map(|k| whole[k].clone())
    );
    assert_eq!(some("--frames ..1 --shard 2/3"), []);
    let alone = sandbox.render(on, &format!("{words} {SMALL} --frames 3..3"));
    assert_eq!(alone, whole[3]);
    let mixed = format!("{words} {SMALL} --device {},cpu -o f####.pfm", on.name());
    sandbox.run(&mixed).succeeds();
    assert_eq!(take_frames(&sandbox), whole);
}

fn resuming_keeps_only_this_jobs_frames() {
    let scene = |color| {
        format!(
            "sphere = [{{ center = [1, 0, 0], radius = 1, material.color = {color} }}, {{ radius = 0.3 }}]"
        )
    };
    for (output, frame) in [
        ("f##.png", "f0@.png"),
        ("f##.exr", "f0@.exr"),
        ("f##.pfm", "f0@.pfm"),
        ("s.part --shard 0/1", "s.000@.png"),
    ] {
        let sandbox = Sandbox::with("a.toml", scene(0.2));
        let run = |flags: &str| {
            sandbox
                .run(&format!("a.toml {SMALL} --turntable=5 -o {output} {flags}"))
                .succeeds()
        };
        let name = |number: u32| frame.replace('@', &number.to_string());
        let frames = || Vec::from_iter((0..5).map(|number| sandbox.read(&name(number))));
        run("");
        let old = frames();

        // As if the run in another colour had been stopped after two frames.
        sandbox.write("a.toml", scene(0.9));
        run("--frames 0..1");
        assert!(frames()[2..] == old[2..]);
        run("--resume").says("3 frames").fails(0, "kept 2 frames");
        run("--resume").says("no frames left");
        let resumed = frames();
        run("");
        assert!(resumed == frames() && resumed[4] != old[4], "{output}");

        // A frame of this job under another frame's name is not kept either.
        std::fs::rename(sandbox.path(&name(4)), sandbox.path(&name(1))).unwrap();
        run("--resume").says("2 frames");
        assert!(resumed == frames(), "{output}");
    }
}

fn frames_of_another_movie_are_named() {
    let sandbox = five_frames();
    let run = |flags: &str| {
        sandbox
            .run(&format!("run.xyz --size 8x6 --spp 1 -o f##.png {flags}"))
            .succeeds()
    };
    run("--turntable=12");
    assert!(
        !run("--turntable=12 --frames 0..3")
            .stderr
            .contains("warning")
    );
    run("").fails(
        0,
        "warning: frames of another movie are left among this one's: f05.png to f11.png",
    );
}

fn resuming_refuses_frames_that_do_not_fit() {
    for format in ["png", "exr", "pfm"] {
        let (sandbox, file) = (five_frames(), format!("f0001.{format}"));
        let run = |flags: &str| sandbox.run(&format!("run.xyz --spp 1 -o f####.{format} {flags}"));
        run("--size 8x6 --frames 1").succeeds();
        run("--size 8x6 --frames 1 --resume")
            .succeeds()
            .says("no frames left");
        run("--size 6x8 --resume").fails(1, &format!("{file} has 8x6 pixels, not 6x8"));
        sandbox.write(&file, "no picture");
        run("--size 8x6 --resume").fails(1, &format!("cannot read {file}"));
        assert_eq!(sandbox.files(), [&file, "run.xyz"]);
        assert_eq!(sandbox.read(&file), b"no picture");
    }

    // A part knows the settings of its frames.
    let sandbox = five_frames();
    let run = |flags: &str| {
        sandbox.run(&format!(
            "run.xyz --size 8x6 --shard 0/1 -o 0.part --resume {flags}"
        ))
    };
    run("--frames 0..1 --spp 1").succeeds();
    run("--frames 0..1 --spp 1 --fps 24")
        .succeeds()
        .says("no frames left");
    run("--frames 0..1 --spp 2").fails(1, "other settings");
    run("--frames 0..1 --spp 1 --seed 9").fails(1, "other settings");
    run("--frames 0..3 --spp 1").succeeds().says("2 frames");
}

fn an_interrupted_movie_carries_on_to_the_same_bits() {
    let sandbox = five_frames();
    let words = "run.xyz --size 48x32 --spp 64 --turntable=1000 --device cpu";
    let mut command = sandbox.command(format!("{words} -o f####.pfm").split(' '));
    let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    while !sandbox.path("f0001.pfm").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    let signal = format!("kill -TERM {}", child.id());
    Outcome::of(std::process::Command::new("sh").args(["-c", &signal])).succeeds();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let done = sandbox
        .files()
        .iter()
        .filter(|name| name.ends_with(".pfm"))
        .count();
    let words = format!("{words} --frames 0..{} -o f####.pfm", done + 1);
    sandbox.run(&format!("{words} --resume")).says("2 frames");
    let resumed = take_frames(&sandbox);
    sandbox.run(&words).succeeds();
    assert_eq!(resumed, take_frames(&sandbox));
}

fn shard(sandbox: &Sandbox, words: &str, index: u32) {
    let words = format!("{words} {SMALL} --frames all --shard {index}/2 -o {index}.part");
    sandbox.run(&words).succeeds();
}

fn parts_merge_into_numbered_pictures() {
    let sandbox = five_frames();
    let (words, merge) = (
        "run.xyz --frame-format pfm",
        "merge 1.part 0.part -o f####.pfm",
    );
    shard(&sandbox, words, 0);
    sandbox
        .run("merge 0.part -o f####.pfm")
        .fails(1, "shard 1/2 is missing");
    // Other runs, which start as this one does.
    let mut other = wander(12, 5);
    other[4][0][0] += 1.0;
    sandbox.write("other.xyz", xyz(&other));
    other = wander(12, 5);
    other[2].swap(0, 1);
    sandbox.write("middle.xyz", xyz(&other));
    for words in [
        "middle.xyz --frame-format pfm",
        "other.xyz --frame-format pfm",
        &format!("{words} --turntable --from 9,9,9"),
    ] {
        shard(&sandbox, words, 1);
        sandbox.run(merge).fails(1, "another job");
    }
    shard(&sandbox, words, 1);
    sandbox.run("merge 0.part 1.part -o a.png").fails(2, "####");
    sandbox
        .run("merge 0.part 1.part -o a##.png")
        .fails(2, "--frame-format");
    sandbox.run(merge).says("5 frames from 2 shards");
    assert_eq!(take_frames(&sandbox), movie(&sandbox, On::Cpu, "run.xyz"));
}

fn parts_merge_into_a_video() {
    let sandbox = five_frames();
    (0..2).for_each(|index| shard(&sandbox, "run.xyz", index));
    sandbox.run("merge 0.part 1.part -o a.mp4").succeeds();
    sandbox.run(&format!("run.xyz {SMALL} -o b.mp4")).succeeds();
    assert_eq!(decode(&sandbox, "a.mp4"), decode(&sandbox, "b.mp4"));
}

fn the_scripts_of_submit_make_the_movie() {
    let sandbox = Sandbox::new();
    for (number, frame) in wander(5, 3).chunks(1).enumerate() {
        sandbox.write(&format!("run{number}.xyz"), xyz(frame));
    }
    let words = format!("submit run##.xyz {SMALL} --device cpu --shards 2 -o f####.pfm --dry-run");
    let shown = sandbox.run(&words).succeeds().stdout;
    let script = |part: &str| Some(part.split_once("\nsbatch ")?.0.to_owned());
    let scripts = Vec::from_iter(shown.split("<==\n").filter_map(script));
    std::fs::create_dir(sandbox.path("f####.pfm.shards")).unwrap();
    for (script, task) in [(0, "0"), (0, "1"), (1, "")] {
        let mut shell = std::process::Command::new("sh");
        shell.env("SLURM_ARRAY_TASK_ID", task);
        Outcome::of(shell.args(["-c", &scripts[script]])).succeeds();
    }
    let merged = take_frames(&sandbox);
    assert_eq!(
        (merged.len(), merged),
        (3, movie(&sandbox, On::Cpu, "run##.xyz"))
    );
}

fn statistics_add_up_the_frames() {
    let sandbox = five_frames();
    movie(&sandbox, On::Cpu, "run.xyz --stats s.json");
    assert_eq!(sandbox.json("s.json")["rays"]["eye"], 5 * 48 * 32 * 2);
}

fn wrong_usage_is_named() {
    let sandbox = five_frames();
    for (words, status, message) in [
        ("--frames 0..2 -o a.png", 2, "3 frames need"),
        ("--frames 3..1", 2, "comes before"),
        ("--frames 1-3", 2, "such as 0..99"),
        ("--frames 2..5", 1, "no frame 5: the last is 4"),
        ("-o a.mp4 --resume", 2, "in one go"),
        ("-o a.mp4 --transparent", 2, "--transparent"),
        ("-o a##.jpg", 2, "image format"),
        ("-o missing/##.png", 1, "does not exist"),
        ("--trajectory missing.dcd", 1, "missing.dcd"),
    ] {
        sandbox
            .run(&format!("run.xyz {words}"))
            .fails(status, message);
    }
    assert_eq!(sandbox.files(), ["run.xyz"]);
}
