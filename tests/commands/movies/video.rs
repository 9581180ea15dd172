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

fn a_missing_ffmpeg_is_named() {
    let sandbox = five_frames();
    let mut command = sandbox.command(["run.xyz", "-o", "a.mp4"]);
    Outcome::of(command.env("PATH", sandbox.path("nothing"))).fails(1, "needs ffmpeg");
    assert_eq!(sandbox.files(), ["run.xyz"]);
}
