//! Video files, which ffmpeg makes from PNG pictures on its standard input.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use gridray_scene::printable;

/// What players agree on: sides of even length, and BT.709 at half the colour resolution.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";
const COLORS: &str = "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";
/// Each codec that ffmpeg may choose takes the options that it knows.
const QUALITY: &str = "-crf 18 -b:v 0 -q:v 2";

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
}

/// A video that is being written. It gets its name only when it is whole.
pub struct Video {
    path: PathBuf,
    unfinished: PathBuf,
    ffmpeg: Child,
    complaints: JoinHandle<Vec<u8>>,
    frames: usize,
}

impl Video {
    /// Whether the extension is that of a video.
    pub fn is_named(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        let known = ["mp4", "mkv", "mov", "webm"];
        known
            .iter()
            .any(|name| extension.eq_ignore_ascii_case(name))
    }

    /// Finds out before a long job whether ffmpeg is there.
    ///
    /// # Errors
    /// It cannot be run.
    pub fn check_ffmpeg(path: &Path) -> Result<(), VideoError> {
        let output = Command::new("ffmpeg").arg("-version").output();
        output.map(drop).map_err(|error| not_started(path, &error))
    }

    /// Starts ffmpeg.
    ///
    /// # Errors
    /// It cannot be run.
    pub fn start(path: &Path, frames_per_second: f64) -> Result<Self, VideoError> {
        // A symbolic link survives.
        let path = match path.is_symlink() {
            true => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            false => path.to_owned(),
        };
        let extension = path.extension().unwrap_or_default();
        let unfinished = path
            .with_extension("unfinished")
            .with_added_extension(extension);
        // Else a name with a colon or a leading dash would mean something to ffmpeg.
        let mut target = OsString::from("file:");
        target.push(&unfinished);

        let mut command = Command::new("ffmpeg");
        command
            .args("-y -loglevel error -f image2pipe -c:v png -framerate".split(' '))
            .arg(frames_per_second.to_string())
            .args(["-i", "pipe:0", "-vf", FILTERS])
            .args(COLORS.split(' ').chain(QUALITY.split(' ')))
            .arg(target)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        // Ctrl-C is for this program, which then lets ffmpeg finish the frames so far.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut ffmpeg = command
            .spawn()
            .map_err(|error| not_started(&path, &error))?;
        let mut stderr = ffmpeg.stderr.take().expect("a pipe");
        let complaints = std::thread::spawn(move || {
            let mut text = Vec::new();
            // What was read before a failure is all there is to show.
            let _ = stderr.read_to_end(&mut text);
            text
        });
        Ok(Self {
            path,
            unfinished,
            ffmpeg,
            complaints,
            frames: 0,
        })
    }

    /// Adds a frame.
    ///
    /// # Errors
    /// ffmpeg has ended; [`Video::abandon`] tells why.
    pub fn push(&mut self, png: &[u8]) -> Result<(), VideoError> {
        let written = self.ffmpeg.stdin.as_mut().expect("a pipe").write_all(png);
        self.frames += 1;
        written.map_err(|error| failed(&self.path, format!("ffmpeg takes no more: {error}")))
    }

    /// Waits for ffmpeg, and puts the video in its place.
    ///
    /// # Errors
    /// ffmpeg failed. An existing file is then as it was.
    pub fn finish(self) -> Result<(), VideoError> {
        let path = self.path.clone();
        let whole = self.abandon()?;
        let whole = whole.ok_or_else(|| failed(&path, "there are no frames".into()))?;
        std::fs::rename(whole, &path).map_err(|error| failed(&path, error.to_string()))
    }

    /// Waits for ffmpeg, and gives the file with the frames so far, if there were any.
    ///
    /// # Errors
    /// ffmpeg failed.
    pub fn abandon(mut self) -> Result<Option<PathBuf>, VideoError> {
        // Waiting closes its input first.
        let status = self.ffmpeg.wait();
        let status = status.map_err(|error| failed(&self.path, error.to_string()))?;
        let complaints = self.complaints.join().unwrap_or_default();
        let complaints = String::from_utf8_lossy(&complaints);
        // Some versions report a full disk, and still exit with 0.
        if self.frames > 0 && status.success() && !complaints.contains("Error ") {
            return Ok(Some(self.unfinished));
        }
        // It may never have been made.
        let _ = std::fs::remove_file(&self.unfinished);
        let complaints: Vec<_> = complaints.lines().take(3).collect();
        let cause = format!("ffmpeg failed ({status}): {}", complaints.join("; "));
        match self.frames {
            0 => Ok(None),
            _ => Err(failed(&self.path, cause)),
        }
    }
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
