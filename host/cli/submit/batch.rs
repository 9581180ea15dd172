//! The jobs that `submit` hands to `sbatch`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::SlurmArgs;
use super::script::{Script, flag, log_pattern};
use crate::batch::shown;
use crate::cli::Failure;
use crate::formats::write::write_atomically;
use crate::scene::printable;

/// A script, and the options that it is submitted with.
pub struct Batch {
    pub path: PathBuf,
    pub script: Script,
    options: Vec<OsString>,
}

/// The job array and the merge.
pub(super) fn batches(
    slurm: &SlurmArgs,
    program: &Path,
    scene: &Path,
    output: &Path,
    folder: &Path,
    flags: Vec<OsString>,
) -> Result<(Batch, Batch), Failure> {
    let count = slurm.shards;
    let start = start()?;

    // With `exec`, Slurm's SIGTERM reaches the renderer, which then writes its checkpoint.
    let task_script = (start
        .clone()
        .code("exec ")
        .text(program)
        .code(" render --resume")
        .words(flags))
    .code(&format!(" --shard=\"$SLURM_ARRAY_TASK_ID\"/{count} "))
    .text(flag("output", folder))
    .code("/\"$SLURM_ARRAY_TASK_ID\".part -- ")
    .text(scene)
    .code("\n");
    let merge_script = (start
        .code(&format!(
            "for shard in $(seq 0 {}); do\n    set -- \"$@\" ",
            count - 1
        ))
        .text(folder))
    .code("/\"$shard\".part\ndone\nexec ")
    .text(program)
    .code(" merge ")
    .text(flag("output", output))
    .code(" -- \"$@\"\n");

    let merge_options = vec![
        flag("output", log_pattern(folder, "merge.log")),
        flag("kill-on-invalid-dep", "yes"),
    ];
    Ok((
        Batch::array(slurm, folder, "render", task_script),
        Batch::new(slurm, folder, ("merge", merge_script), merge_options),
    ))
}

/// The start of a script, which goes to the working folder.
pub(super) fn start() -> Result<Script, Failure> {
    Ok(Script::default()
        .code("#!/bin/sh\ncd ")
        .text(std::env::current_dir()?)
        .code(" || exit\n"))
}

fn given(options: &[(&str, &Option<String>)]) -> Vec<OsString> {
    options
        .iter()
        .filter_map(|(name, value)| Some(flag(name, value.as_ref()?)))
        .collect()
}

fn is_array_option(option: &OsString) -> bool {
    let word = option.as_encoded_bytes();
    word.starts_with(b"--array") || word.starts_with(b"-a")
}

impl Batch {
    fn new(
        slurm: &SlurmArgs,
        folder: &Path,
        (name, script): (&str, Script),
        own: Vec<OsString>,
    ) -> Self {
        let is_array = own.iter().any(is_array_option);
        let mut options = Vec::from(
            [
                "--parsable",
                "--nodes=1",
                "--ntasks=1",
                "--requeue",
                "--open-mode=append",
            ]
            .map(OsString::from),
        );
        options.push(flag("job-name", format!("gridray-{name}")));
        options.extend(own);
        options.extend(given(&[
            ("partition", &slurm.partition),
            ("account", &slurm.account),
            ("time", &slurm.time),
            ("mem", &slurm.mem),
        ]));
        // As an array, the merge would run once for each shard.
        options.extend(
            slurm
                .sbatch
                .iter()
                .filter(|option| is_array || !is_array_option(option))
                .cloned(),
        );
        Self {
            path: folder.join(name).with_extension("sh"),
            script,
            options,
        }
    }

    /// One task for each shard.
    pub(super) fn array(slurm: &SlurmArgs, folder: &Path, name: &str, script: Script) -> Self {
        let throttle = slurm
            .throttle
            .map(|most| format!("%{most}"))
            .unwrap_or_default();
        let mut options = vec![
            flag("array", format!("0-{}{throttle}", slurm.shards - 1)),
            flag("output", log_pattern(folder, "%a.log")),
        ];
        options.extend(given(&[
            ("gpus", &slurm.gpus),
            ("gres", &slurm.gres),
            ("cpus-per-task", &slurm.cpus_per_task),
        ]));
        Self::new(slurm, folder, (name, script), options)
    }

    pub fn save(&self) -> Result<(), Failure> {
        let folder = self.path.parent().expect("it is in a folder");
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::Job(format!("cannot make {}: {error}", shown(folder))))?;
        Ok(write_atomically(&self.path, |file| {
            file.write_all(&self.script.0)
        })?)
    }

    pub fn after(mut self, job: &str) -> Self {
        self.options
            .push(flag("dependency", format!("afterok:{job}")));
        self
    }

    pub fn show(&self) -> String {
        let command = Script::default()
            .code("sbatch")
            .words(&self.options)
            .words([&self.path]);
        let [script, command] =
            [&self.script, &command].map(|text| String::from_utf8_lossy(&text.0));
        format!("==> {} <==\n{script}\n{command}\n", shown(&self.path))
    }

    /// Returns the job's number.
    pub fn submit(&self) -> Result<String, String> {
        let mut command = Command::new("sbatch");
        command
            .args(&self.options)
            .arg(&self.path)
            .stdin(Stdio::null())
            .stderr(Stdio::inherit());
        let answer = command.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => "sbatch is not on the PATH; run this on a Slurm login node, or see the jobs with --dry-run".to_owned(),
            _ => format!("cannot run sbatch: {error}"),
        })?;
        if !answer.status.success() {
            return Err(format!("sbatch refused the job ({})", answer.status));
        }
        // The answer is `ID` or `ID;CLUSTER`, after whatever a site's wrapper prints.
        let text = String::from_utf8_lossy(&answer.stdout);
        let id = text
            .lines()
            .rev()
            .find_map(|line| line.split(';').next()?.trim().parse::<u64>().ok());
        id.map(|id| id.to_string())
            .ok_or_else(|| format!("sbatch gave no job number, but: {}", printable(text.trim())))
    }
}
