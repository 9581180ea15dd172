//! Video files, which ffmpeg makes from PNG pictures on its standard input.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use gridray_scene::printable;

use crate::write::{Output, WriteError, unfinished_name, write_atomically};

/// What players agree on: sides of even length, and BT.709 at half the colour resolution.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";
const COLORS: &str = "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";
/// Each codec that ffmpeg may choose takes the options that it knows.
const QUALITY: &str = "-crf 18 -b:v 0 -q:v 2";

/// Each extension, and ffmpeg's name for its container.
const CONTAINERS: [(&str, &str); 4] = [
    ("mp4", "mp4"),
    ("mkv", "matroska"),
    ("mov", "mov"),
    ("webm", "webm"),
];
/// The encoders of H.264 that need no particular hardware, the better one first.
const H264_ENCODERS: [&str; 2] = ["libx264", "libopenh264"];

/// Why a video could not be made.
#[derive(Debug, thiserror::Error)]
pub enum VideoError {
    #[error(
        "a video needs ffmpeg, which is not installed or not on the PATH. \
         Install it, or write pictures with -o frame.####.png"
    )]
    NoFfmpeg,
    #[error("cannot write {}: {}", printable(&path.to_string_lossy()), printable(cause))]
    Failed { path: PathBuf, cause: String },
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// A video that is being written. It gets its name only when it is whole.
pub struct Video {
    path: PathBuf,
    output: Output,
    ffmpeg: Child,
    complaints: Option<JoinHandle<Vec<u8>>>,
    frames: usize,
}

impl Video {
    /// Whether the extension is that of a video.
    pub fn is_named(path: &Path) -> bool {
        container(path).is_some()
    }

    /// Finds out before a long job whether ffmpeg is there.
    pub fn check_ffmpeg(path: &Path) -> Result<(), VideoError> {
        encoders(path).map(drop)
    }

    /// Starts ffmpeg. `warn` is told if it cannot write H.264, which all players read.
    pub fn start(
        path: &Path,
        frames_per_second: f64,
        warn: impl Fn(&str),
    ) -> Result<Self, VideoError> {
        let container = container(path).expect("the name is that of a video");
        let encoders = encoders(path)?;
        let is_there = |name: &&str| encoders.split_whitespace().any(|word| word == *name);
        let encoder = H264_ENCODERS
            .into_iter()
            .find(is_there)
            .filter(|_| container != "webm");
        if encoder.is_none() && container != "webm" {
            warn(
                "this ffmpeg has no H.264 encoder, so the video gets a codec that some players lack",
            );
        }
        let output = Output::create(path)?;
        let file = output
            .temporary()
            .ok_or_else(|| failed(path, "a video must be a regular file".into()))?;
        let mut command = Command::new("ffmpeg");
        command
            .args("-y -loglevel error -f image2pipe -c:v png -framerate".split(' '))
            .arg(frames_per_second.to_string())
            .args(["-i", "pipe:0", "-vf", FILTERS])
            .args(encoder.into_iter().flat_map(|encoder| ["-c:v", encoder]))
            .args(COLORS.split(' ').chain(QUALITY.split(' ')))
            // As a file and not as a pipe, since a container's index is written by seeking.
            .args(["-fflags", "+bitexact", "-f", container, "file:/dev/stdout"])
            .stdin(Stdio::piped())
            .stdout(
                file.try_clone()
                    .map_err(|error| failed(path, error.to_string()))?,
            )
            .stderr(Stdio::piped());
        let mut ffmpeg = shielded(&mut command)
            .spawn()
            .map_err(|error| not_started(path, &error))?;
        let mut stderr = ffmpeg.stderr.take().expect("a pipe");
        let complaints = std::thread::spawn(move || {
            let mut text = Vec::new();
            // What was read before a failure is all there is to show.
            let _ = stderr.read_to_end(&mut text);
            text
        });
        Ok(Self {
            path: path.to_owned(),
            output,
            ffmpeg,
            complaints: Some(complaints),
            frames: 0,
        })
    }

    /// Adds a frame. If ffmpeg has ended, [`Video::abandon`] tells why.
    pub fn push(&mut self, png: &[u8]) -> Result<(), VideoError> {
        let written = self.ffmpeg.stdin.as_mut().expect("a pipe").write_all(png);
        self.frames += 1;
        written.map_err(|error| failed(&self.path, format!("ffmpeg takes no more: {error}")))
    }

    /// Waits for ffmpeg, and puts the video in its place. An unfinished one beside it goes, unless that
    /// is longer. After an error both are as they were.
    pub fn finish(mut self) -> Result<(), VideoError> {
        self.wait()?;
        self.output.commit()?;
        let unfinished = unfinished_name(&self.path);
        if (1..=self.frames).contains(&count_frames(&unfinished)) {
            // One that stays does no harm.
            let _ = std::fs::remove_file(unfinished);
        }
        Ok(())
    }

    /// Waits for ffmpeg, and saves the frames so far beside the video's name, unless a file there has
    /// at least as many. Gives that name and its number of frames, if it has any.
    pub fn abandon(mut self) -> Result<Option<(PathBuf, usize)>, VideoError> {
        let waited = self.wait();
        if self.frames > 0 {
            waited?;
        }
        let unfinished = unfinished_name(&self.path);
        let earlier = count_frames(&unfinished);
        if self.frames > earlier {
            let mut file = self.output.temporary().expect("a video is a regular file");
            write_atomically(&unfinished, |sink| {
                file.rewind()
                    .and_then(|()| io::copy(&mut file, sink))
                    .map(drop)
            })?;
        }
        Ok(Some((unfinished, self.frames.max(earlier))).filter(|&(_, frames)| frames > 0))
    }

    fn wait(&mut self) -> Result<(), VideoError> {
        // Waiting closes its input first.
        let status = self
            .ffmpeg
            .wait()
            .map_err(|error| failed(&self.path, error.to_string()))?;
        let complaints = self
            .complaints
            .take()
            .and_then(|thread| thread.join().ok())
            .unwrap_or_default();
        let complaints = String::from_utf8_lossy(&complaints);
        // Some versions report a full disk, and still exit with 0.
        if self.frames > 0 && status.success() && !complaints.contains("Error ") {
            return Ok(());
        }
        let complaints: Vec<_> = complaints.lines().take(3).collect();
        Err(failed(
            &self.path,
            format!("ffmpeg failed ({status}): {}", complaints.join("; ")),
        ))
    }
}

fn container(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    let mut known = CONTAINERS.into_iter();
    Some(
        known
            .find(|(name, _)| extension.eq_ignore_ascii_case(name))?
            .1,
    )
}

/// Ctrl-C is for this program, which then lets ffmpeg finish the frames so far.
fn shielded(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// ffmpeg's list of its encoders.
fn encoders(path: &Path) -> Result<String, VideoError> {
    let listing = shielded(Command::new("ffmpeg").args(["-hide_banner", "-encoders"])).output();
    let listing = listing.map_err(|error| not_started(path, &error))?;
    Ok(String::from_utf8_lossy(&listing.stdout).into_owned())
}

/// The frames of a video, without decoding them; 0 if there is no such video.
fn count_frames(path: &Path) -> usize {
    if !path.is_file() {
        return 0;
    }
    // Else a name with a colon or a leading dash would mean something to ffmpeg.
    let mut source = OsString::from("file:");
    source.push(path);
    let mut command = Command::new("ffmpeg");
    command
        .args([
            "-f",
            container(path).expect("the name is that of a video"),
            "-i",
        ])
        .arg(source);
    let listing = shielded(command.args("-map 0:v:0 -c copy -f framecrc -".split(' '))).output();
    let lines = listing.map(|listing| listing.stdout).unwrap_or_default();
    lines
        .split(|&byte| byte == b'\n')
        .filter(|line| line.starts_with(b"0,"))
        .count()
}

fn failed(path: &Path, cause: String) -> VideoError {
    let path = path.to_owned();
    VideoError::Failed { path, cause }
}

fn not_started(path: &Path, error: &io::Error) -> VideoError {
    match error.kind() {
        io::ErrorKind::NotFound => VideoError::NoFfmpeg,
        _ => failed(path, format!("cannot run ffmpeg: {error}")),
    }
}
