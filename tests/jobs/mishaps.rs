//! Each command that writes is interrupted, killed and run on a full disk. Every file stays whole, and
//! running again ends with the bits of an undisturbed run.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::SCENE;
use crate::support::harness::Test;
use crate::support::npy;
use crate::support::random::Random;
use crate::support::sandbox::{Outcome, Sandbox};

type Files = BTreeMap<String, Vec<u8>>;

const PICTURE: &str = "a.toml --spp 60 --checkpoint-interval 0.02";
const MOVIE: &str = "a.toml --turntable=8 --spp 8 --checkpoint-interval 0.02";

/// A name, a command that leaves earlier work, and the command that is disturbed. In each, `;` parts
/// several, and `PICTURE` and `MOVIE` stand for those constants.
const CASES: [(&str, &str, &str); 10] = [
    (
        "render",
        "PICTURE --seed 1 -o a.exr",
        "PICTURE -o a.exr --layers",
    ),
    (
        "kept_checkpoint",
        "a.toml --checkpoint kept",
        "PICTURE --checkpoint kept",
    ),
    (
        "frames",
        "MOVIE --seed 1 -o f##.png",
        "MOVIE -o f##.png --resume",
    ),
    ("video", "MOVIE --seed 1 -o a.mp4", "MOVIE -o a.mp4"),
    (
        "shard",
        "PICTURE --seed 1 --shard 1/2",
        "PICTURE --shard 1/2",
    ),
    (
        "movie_shard",
        "MOVIE --frames 0..3 --shard 1/2",
        "MOVIE --shard 1/2 --resume",
    ),
    (
        "merge",
        "a.toml; a.toml --size 900x700 --spp 1 --depth 1 --shard 0/1",
        "merge a.0-of-1.part -o a.png",
    ),
    (
        "merge_frames",
        "MOVIE --seed 1 -o f##.png; MOVIE --shard 0/1",
        "merge a.0-of-1.part -o f##.png",
    ),
    (
        "merge_video",
        "MOVIE --seed 1 -o a.mp4; MOVIE --shard 0/1",
        "merge a.0-of-1.part -o a.mp4",
    ),
    (
        "trace",
        "trace a.toml --rays rays.npy -o hits.npy --occluded",
        "trace a.toml --rays rays.npy -o hits.npy",
    ),
];

pub fn tests() -> Vec<Test> {
    let has_ffmpeg = Command::new("ffmpeg").arg("-version").output().is_ok();
    let test = |(name, earlier, command): (&str, &'static str, &'static str)| {
        let body = move || loses_nothing(&spelled(earlier), &spelled(command));
        Test::new(format!("mishaps::{name}_loses_nothing"), body)
            .only_if(has_ffmpeg || !name.contains("video"))
    };
    CASES.map(test).into()
}

fn spelled(command: &str) -> String {
    command.replace("PICTURE", PICTURE).replace("MOVIE", MOVIE)
}

fn files(sandbox: &Sandbox) -> Files {
    let with_bytes = |name: String| (name.clone(), sandbox.read(&name));
    sandbox.files().into_iter().map(with_bytes).collect()
}

fn loses_nothing(earlier: &str, command: &str) {
    let (sandbox, mut random) = (Sandbox::with("a.toml", SCENE), Random::new(12));
    if command.starts_with("trace") {
        let ray = |_| [0.0, 2.0, 6.0, random.between(-0.5, 0.5), -0.2, -1.0];
        sandbox.write(
            "rays.npy",
            npy::array("<f4", false, &Vec::from_iter((0..600_000).map(ray))),
        );
    }
    earlier
        .split(';')
        .for_each(|words| drop(sandbox.run_without_gpu(words).succeeds()));
    let before = files(&sandbox);
    let start = Instant::now();
    sandbox.run_without_gpu(command).succeeds();
    let (duration, after) = (start.elapsed(), files(&sandbox));
    assert!(before != after);

    for mishap in ["INT", "TERM", "KILL", "KILL", "INT", "full"] {
        sandbox
            .files()
            .iter()
            .for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());
        before
            .iter()
            .for_each(|(name, bytes)| sandbox.write(name, bytes));
        if mishap == "full" {
            sandbox
                .run_on_full_disk(2, command)
                .fails(1, "cannot write");
        } else {
            let mut child = sandbox.command(command.split(' '));
            let mut child = child
                .env("CUDA_VISIBLE_DEVICES", "")
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(duration.mul_f64(random.between(0.1, 1.0)));
            Outcome::of(Command::new("sh").args(["-c", &format!("kill -{mishap} {}", child.id())]))
                .succeeds();
            child.wait().unwrap();
        }

        let now = files(&sandbox);
        assert!(
            before.keys().all(|name| now.contains_key(name)),
            "{mishap}: {:?}",
            now.keys()
        );
        for (name, bytes) in &now {
            let is_whole = [&before, &after]
                .iter()
                .any(|files| files.get(name) == Some(bytes));
            let is_work_so_far =
                name == "kept" || name.ends_with(".checkpoint") || name.contains(".unfinished.");
            // A kill may come between the two calls that give a file its name.
            let is_unnamed = mishap == "KILL" && name.starts_with('.');
            assert!(is_whole || is_work_so_far || is_unnamed, "{mishap}: {name}");
        }
        sandbox.run_without_gpu(command).succeeds();
        let mut now = files(&sandbox);
        now.retain(|name, _| !name.starts_with('.'));
        assert_eq!(
            Vec::from_iter(now.keys()),
            Vec::from_iter(after.keys()),
            "{mishap}"
        );
        assert!(now == after, "{mishap}: the bits differ");
    }
}
