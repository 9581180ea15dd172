//! `submit`, against a stand-in for `sbatch`. No test here can reach a real one.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::harness::Test;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{SCENE, tests};

pub fn tests() -> Vec<Test> {
    tests![
        names_and_flags_reach_the_tasks_as_text,
        a_dry_run_only_prints,
        only_the_tasks_are_an_array_and_are_throttled,
        the_choice_of_kernels_reaches_the_tasks,
        what_cannot_be_submitted_says_why
    ]
}

/// A name with all that a shell or Slurm gives a meaning to.
pub const AWKWARD: &str = "-it's a \"$(touch run)\" `touch run`; %a * \\ é\r\n#SBATCH --hold";

/// Notes its arguments, a line each, and answers with the number of calls so far.
const SBATCH: &str = "#!/bin/sh
n=1; while [ -e call$n ]; do n=$((n + 1)); done
printf '%s\\n' \"$@\" > call$n
echo \"$n;cluster\"";

fn with_sbatch(script: &str) -> Sandbox {
    let sandbox = Sandbox::with("a.toml", SCENE);
    sandbox.write("bin/sbatch", script);
    std::fs::set_permissions(sandbox.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox
}

fn submit(sandbox: &Sandbox, words: &str, names: &[&str]) -> Outcome {
    let mut command = sandbox.command(["submit"]);
    Outcome::of(
        command
            .args(words.split_whitespace())
            .args(names)
            .env("PATH", sandbox.path("bin")),
    )
}

fn names_and_flags_reach_the_tasks_as_text() {
    let sandbox = with_sbatch(SBATCH);
    let (scene, output) = (format!("{AWKWARD}.toml"), format!("{AWKWARD}.exr"));
    sandbox.write(&scene, SCENE);
    let flags = "--device cpu --from -1,2,6 --layers depth,id --transparent --orthographic --spp 2";
    let slurm = "--shards 3 --partition short --time 1:30:00 --gpus h100:1 --sbatch --qos=low";
    let names = [&format!("--output={output}"), "--", &scene];
    submit(&sandbox, &format!("{slurm} {flags}"), &names)
        .succeeds()
        .says("as job 1,")
        .says("as job 2;");

    let [tasks, merge] =
        ["call1", "call2"].map(|name| String::from_utf8(sandbox.read(name)).unwrap());
    let has = |call: &str, option: &str| call.lines().any(|line| line == option);
    for option in [
        "--partition=short",
        "--time=1:30:00",
        "--qos=low",
        "--requeue",
    ] {
        assert!(has(&tasks, option) && has(&merge, option), "{option}");
    }
    for option in ["--array=0-2", "--gpus=h100:1"] {
        assert!(has(&tasks, option) && !has(&merge, option), "{option}");
    }
    assert!(has(&merge, "--dependency=afterok:1"));

    let folder = sandbox.path(&format!("{output}.shards"));
    for (script, task) in [
        ("render.sh", "2"),
        ("render.sh", "0"),
        ("render.sh", "1"),
        ("merge.sh", ""),
    ] {
        Outcome::of(
            Command::new("sh")
                .arg(script)
                .current_dir(&folder)
                .env("SLURM_ARRAY_TASK_ID", task),
        )
        .succeeds();
    }
    sandbox
        .run(&format!("a.toml {flags} -o plain.exr"))
        .succeeds();
    assert!(sandbox.read(&output) == sandbox.read("plain.exr"));
    assert!(!sandbox.path("run").exists() && !folder.join("run").exists());

    submit(&sandbox, "--shards 3", &names).fails(1, "--resume");
    submit(&sandbox, "--shards 3 --resume", &names)
        .succeeds()
        .says("as job 3,");
}

fn only_the_tasks_are_an_array_and_are_throttled() {
    let sandbox = with_sbatch(SBATCH);
    let run = |flags: &str| submit(&sandbox, &format!("a.toml --gpus 1 --dry-run {flags}"), &[]);
    let outcome = run("--shards 16 --throttle 4")
        .succeeds()
        .says("--array=0-15%4");
    assert_eq!(
        (outcome.stdout.matches("--array").count(), &*outcome.stderr),
        (1, "")
    );
    let outcome = run("--shards 16 --sbatch=--array=0-15%4").succeeds();
    assert!(
        !outcome
            .stdout
            .split_once("merge.sh")
            .unwrap()
            .1
            .contains("--array")
    );
    run("--shards 2000").fails(0, "MaxArraySize");
}

fn a_dry_run_only_prints() {
    let sandbox = with_sbatch(SBATCH);
    let outcome = submit(
        &sandbox,
        "a.toml --shards 4 --gres gpu:1 --seed 5 --dry-run",
        &[],
    )
    .succeeds();
    [
        "--array=0-3",
        "--gres=gpu:1",
        "--seed=5",
        "merge --output=a.png",
        "afterok",
    ]
    .into_iter()
    .fold(outcome, Outcome::says);
    assert_eq!(sandbox.files(), ["a.toml", "bin"]);
}

fn the_choice_of_kernels_reaches_the_tasks() {
    let sandbox = with_sbatch(SBATCH);
    sandbox.write("other/fingerprint", "0");
    submit(
        &sandbox,
        "a.toml --shards 2 --ptx other --jit-level 1 --dry-run",
        &[],
    )
    .succeeds()
    .says(" render --resume --ptx=other --jit-level=1 ");
}

fn what_cannot_be_submitted_says_why() {
    let sandbox = with_sbatch("#!/bin/sh\necho 'no such partition' >&2; exit 1");
    sandbox.write("sky.exr", "");
    for (words, status, cause) in [
        ("a.toml --shards 2", 1, "no such partition"),
        ("absent.toml --shards 2", 1, "absent.toml"),
        ("a.toml --shards 2 -o absent/a.png", 1, "absent/a.png"),
        ("a.toml --shards 2 -o a.doc", 2, "a.doc"),
        ("absent##.xyz --shards 2", 1, "absent##.xyz"),
        (
            "a.toml --shards 2 --environment absent.hdr",
            1,
            "absent.hdr",
        ),
        (
            "a.toml --shards 2 --environment sky.exr -o sky.exr",
            2,
            "overwritten",
        ),
        ("a.toml --shards 0", 2, "--shards"),
        ("a.toml --shards 2 --shard 0/2", 2, "--shard"),
        ("a.toml --shards 2 --stats a.json", 2, "--stats"),
    ] {
        submit(&sandbox, words, &[]).fails(status, cause);
    }
    submit(&Sandbox::with("a.toml", SCENE), "a.toml --shards 2", &[])
        .fails(1, "sbatch is not on the PATH");
}
