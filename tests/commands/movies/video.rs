//! Video files.

use std::process::Command;

use gridray_scene::Image;

use super::*;
use crate::support::sandbox::Outcome;
use crate::tests;

pub fn has_ffmpeg() -> bool {
    Command::new("ffmpeg").arg("-version").output().is_ok()
}

pub fn tests() -> Vec<Test> {
    let with_ffmpeg = tests![
        a_video_shows_the_frames_in_order,
        a_failure_keeps_the_old_video_and_the_frames_so_far,
        an_unfinished_video_stays_until_a_longer_one_exists,
        runs_at_once_each_write_a_whole_video_and_keep_its_mode,
        the_codec_is_h264_or_a_warning_says_why_not,
    ];
    let with_ffmpeg = with_ffmpeg
        .into_iter()
        .map(|test| test.only_if(has_ffmpeg()));
    with_ffmpeg
        .chain(tests![a_missing_ffmpeg_is_named])
        .collect()
}

/// A video's frames, as ffmpeg decodes them.
pub fn decode(sandbox: &Sandbox, name: &str) -> Vec<Image> {
    let folder = Sandbox::new();
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.arg("-i").arg(sandbox.path(name));
    Outcome::of(ffmpeg.arg(folder.path("%03d.png"))).succeeds();
    let read = |name: &String| gridray_formats::image::read(&folder.path(name)).unwrap();
    folder.files().iter().map(read).collect()
}

fn a_video_shows_the_frames_in_order() {
    let sandbox = five_frames();
    let size = "--size 127x96 --spp 2 --integrator whitted";
    sandbox.run(&format!("run.xyz {size} -o ##.png")).succeeds();
    let name = "-pipe:1 50%d.mp4";
    let words = format!("run.xyz {size} --fps 5");
    let mut command = sandbox.command(words.split(' '));
    Outcome::of(command.arg(format!("--output={name}"))).succeeds();
    let frames = decode(&sandbox, name);
    assert_eq!((frames.len(), frames[0].width), (5, 128));
    for (number, frame) in frames.iter().enumerate() {
        let picture =
            gridray_formats::image::read(&sandbox.path(&format!("0{number}.png"))).unwrap();
        let padded = frame
            .pixels
            .chunks(128)
            .flat_map(|row| row[..127].as_flattened());
        let pairs = padded.zip(picture.pixels.as_flattened());
        let error = pairs.map(|(a, b)| (a - b).abs()).sum::<f32>() / (127.0 * 96.0 * 3.0);
        assert!(error < 0.01, "frame {number} is off by {error}");
    }
    assert_eq!(sandbox.files().len(), 7);
}

fn a_failure_keeps_the_old_video_and_the_frames_so_far() {
    let sandbox = Sandbox::with("run.xyz", xyz(&wander(3, 3)) + "1\n\nC 0 zero 0\n");
    sandbox.write("a.mp4", "old");
    (sandbox.run(&format!("run.xyz {SMALL} -o a.mp4")))
        .fails(1, "line 18: expected a coordinate")
        .fails(1, "a.unfinished.mp4");
    assert_eq!(sandbox.read("a.mp4"), b"old");
    assert_eq!(decode(&sandbox, "a.unfinished.mp4").len(), 3);
}

fn an_unfinished_video_stays_until_a_longer_one_exists() {
    let sandbox = Sandbox::new();
    let unfinished_after = |frames: usize, end: &str| {
        sandbox.write("run.xyz", xyz(&wander(3, frames)) + end);
        sandbox.run(&format!(
            "run.xyz {SMALL} --from 4,4,30 --at 4,4,4 -o a.mp4"
        ));
        let exists = sandbox.path("a.unfinished.mp4").exists();
        exists.then(|| decode(&sandbox, "a.unfinished.mp4").len())
    };
    let broken = "1\n\nC 0 zero 0\n";
    let steps = [(3, broken), (2, broken), (2, ""), (4, broken), (4, "")];
    assert_eq!(
        steps.map(|(frames, end)| unfinished_after(frames, end)),
        [Some(3), Some(3), Some(3), Some(4), None]
    );
}

fn runs_at_once_each_write_a_whole_video_and_keep_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = five_frames();
    let run = |frames: u32, name: &str| {
        sandbox
            .run(&format!("run.xyz {SMALL} --turntable={frames} -o {name}"))
            .succeeds()
    };
    let alone = [20, 30].map(|frames| {
        run(frames, "a.mp4");
        sandbox.read("a.mp4")
    });
    std::fs::set_permissions(sandbox.path("a.mp4"), PermissionsExt::from_mode(0o640)).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| run(20, "a.mp4"));
        run(30, "a.mp4");
    });
    assert!(alone.contains(&sandbox.read("a.mp4")));
    assert_eq!(
        sandbox
            .path("a.mp4")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    assert_eq!(sandbox.files(), ["a.mp4", "run.xyz"]);
}

fn the_codec_is_h264_or_a_warning_says_why_not() {
    let sandbox = five_frames();
    for name in ["a.mp4", "a.mkv", "a.mov"] {
        let outcome = sandbox
            .run(&format!("run.xyz {SMALL} -o {name}"))
            .succeeds();
        let described = Outcome::of(Command::new("ffmpeg").arg("-i").arg(sandbox.path(name)));
        assert_ne!(
            described.stderr.contains("Video: h264"),
            outcome.stderr.contains("no H.264"),
            "{described:?}"
        );
    }
    // The same ffmpeg, which now lists no encoder.
    sandbox.write_script(
        "bin/ffmpeg",
        "[ \"$2\" = -encoders ] || PATH=${PATH#*:} exec ffmpeg \"$@\"",
    );
    let path = format!(
        "{}:{}",
        sandbox.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    Outcome::of(
        sandbox
            .command(["run.xyz", "--size=8x8", "-o", "b.mp4"])
            .env("PATH", path),
    )
    .fails(0, "no H.264 encoder");
    assert_eq!(decode(&sandbox, "b.mp4").len(), 5);
}

fn a_missing_ffmpeg_is_named() {
    let sandbox = five_frames();
    let mut command = sandbox.command(["run.xyz", "-o", "a.mp4"]);
    Outcome::of(command.env("PATH", sandbox.path("nothing"))).fails(1, "needs ffmpeg");
    assert_eq!(sandbox.files(), ["run.xyz"]);
}
