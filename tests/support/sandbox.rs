//! Running the program in a folder of its own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::harness::On;
use super::picture::Picture;

/// A temporary folder, which is the current one of each command.
pub struct Sandbox(tempfile::TempDir);

/// A command that has ended.
#[derive(Debug)]
pub struct Outcome {
    pub arguments: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox that holds one file.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write(name, contents);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script that can be run.
    pub fn write_script(&self, name: &str, text: &str) {
        use std::os::unix::fs::PermissionsExt;
        self.write(name, format!("#!/bin/sh\n{text}\n"));
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).expect(name)
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).expect(name)
    }

    #[track_caller]
    pub fn picture(&self, name: &str) -> Picture {
        Picture::from_pfm(&self.read(name))
    }

    /// The names in the folder, sorted, hidden ones included.
    pub fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `gridray` with these arguments, to be changed further and given to [`Outcome::of`].
    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(super::program());
        command.current_dir(self.0.path()).args(arguments);
        command
    }

    /// Runs `gridray` with arguments that are separated by spaces.
    pub fn run(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(words.split_whitespace()))
    }

    /// The same, with a path after them that may hold spaces.
    pub fn run_on(&self, words: &str, path: &Path) -> Outcome {
        Outcome::of(self.command(words.split_whitespace()).arg(path))
    }

    /// Runs `gridray` as on a machine that has no GPU.
    pub fn run_without_gpu(&self, words: &str) -> Outcome {
        let mut command = self.command(words.split_whitespace());
        Outcome::of(command.env("CUDA_VISIBLE_DEVICES", ""))
    }

    /// Runs `gridray` with 1 GB of address space.
    pub fn run_in_little_memory(&self, words: &str) -> Outcome {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -v 1000000 && exec "$0" "$@""#]);
        shell.arg(super::program()).args(words.split_whitespace());
        // Each thread reserves address space, which the cap counts.
        shell.env("RAYON_NUM_THREADS", "2");
        Outcome::of(shell.current_dir(self.0.path()))
    }

    /// Runs `gridray` with room for so many 512-byte blocks in each file, so that a write fails part
    /// way, as on a full disk.
    pub fn run_on_full_disk(&self, blocks: u32, words: &str) -> Outcome {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            &format!(r#"trap '' XFSZ; ulimit -f {blocks} && exec "$0" "$@""#),
        ]);
        shell.arg(super::program()).args(words.split_whitespace());
        Outcome::of(shell.current_dir(self.0.path()))
    }

    /// Renders a scene, given with any flags.
    #[track_caller]
    pub fn render(&self, on: On, words: &str) -> Picture {
        self.run(&format!("{words} --device {} -o rendered.pfm", on.name()))
            .succeeds();
        self.picture("rendered.pfm")
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}; set GRIDRAY_BIN"));
        Self {
            arguments: format!("{:?}", command.get_args().collect::<Vec<_>>()),
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self
    }

    /// Expects this exit status, and these words on standard error.
    #[track_caller]
    pub fn fails(self, status: i32, words: &str) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        assert!(self.stderr.contains(words), "no {words:?} in {self:#?}");
        self
    }

    /// Expects these words on standard output.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stdout.contains(words), "no {words:?} in {self:#?}");
        self
    }

    /// Standard output, which must be JSON and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stdout)
    }
}
