//! Checkpoints, signals and `--resume`.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::film_file::FilmFile;
use crate::support::harness::{On, Test};
use crate::support::random::Random;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{ENDLESS, SCENE, device_tests, tests, wait_until};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        a_checkpoint_that_does_not_match_is_refused_and_left,
        a_damaged_checkpoint_is_refused_and_left,
        other_kernels_give_a_warning,
        traced_samples_are_never_replaced_by_less,
        an_interrupted_picture_goes_beside_a_finished_one,
        a_picture_is_saved_though_its_checkpoint_is_not,
        a_full_disk_leaves_the_output_and_checkpoint_whole,
    ];
    tests.extend(device_tests![
        twenty_kills_change_no_bit,
        a_signal_saves_the_picture_so_far,
        a_finished_render_goes_on_to_more_samples
    ]);
    tests
}

const CHECKPOINT: &str = "a.pfm.checkpoint";

/// A render that is killed if the test ends first.
struct Running(Child);

impl Running {
    fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let words = format!("a.toml -o a.pfm --resume {ENDLESS} {flags}");
        Self(
            sandbox
                .command(words.split_whitespace())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    /// Sends the signal twice, as `timeout` and Slurm may.
    fn stop(&mut self, signal: &str) {
        let twice = format!("kill -{signal} {0}; kill -{signal} {0}", self.0.id());
        Outcome::of(Command::new("sh").args(["-c", &twice])).succeeds();
        assert_eq!(self.0.wait().unwrap().code(), Some(130));
    }

    fn wait_for_checkpoint(&mut self, sandbox: &Sandbox, before: &Option<Vec<u8>>) {
        wait_until("a new checkpoint", || {
            assert_eq!(self.0.try_wait().unwrap(), None, "the render has ended");
            checkpoint(sandbox) != *before
        });
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn checkpoint(sandbox: &Sandbox) -> Option<Vec<u8>> {
    std::fs::read(sandbox.path(CHECKPOINT)).ok()
}

/// Resumes to a few samples more than the checkpoint has, and compares with one plain render.
#[track_caller]
fn assert_ends_right(sandbox: &Sandbox, on: On) {
    let spp = FilmFile::parse(&sandbox.read(CHECKPOINT)).most_samples() + 3;
    let outcome = sandbox
        .run(&format!(
            "a.toml -o a.pfm --resume --spp {spp} --device {}",
            on.name()
        ))
        .succeeds();
    assert!(outcome.stderr.contains("resuming"), "{outcome:?}");
    assert_eq!(sandbox.files(), ["a.pfm", "a.toml"]);
    assert_eq!(
        sandbox.picture("a.pfm"),
        sandbox.render(on, &format!("a.toml --spp {spp}"))
    );
}

fn twenty_kills_change_no_bit(on: On) {
    let (sandbox, mut random) = (Sandbox::with("a.toml", SCENE), Random::new(7));
    let lists = if on == On::Gpu {
        ["gpu", "cpu", "gpu:0,cpu"]
    } else {
        ["cpu", "cpu", "cpu,cpu"]
    };
    for round in 0..20 {
        let before = checkpoint(&sandbox);
        let mut running = Running::start(
            &sandbox,
            &format!("--checkpoint-interval 0.001 --device {}", lists[round % 3]),
        );
        // The other rounds are killed while they start or read the checkpoint.
        if round % 4 != 3 {
            running.wait_for_checkpoint(&sandbox, &before);
        }
        std::thread::sleep(Duration::from_secs_f64(random.between(0.0, 0.06)));
    }
    assert_ends_right(&sandbox, on);
}

fn a_signal_saves_the_picture_so_far(on: On) {
    for signal in ["INT", "TERM"] {
        let sandbox = Sandbox::with("a.toml", SCENE);
        let mut running = Running::start(
            &sandbox,
            &format!("--checkpoint-interval 0.1 --device {}", on.name()),
        );
        running.wait_for_checkpoint(&sandbox, &None);
        let earlier = FilmFile::parse(&sandbox.read(CHECKPOINT)).most_samples();
        wait_until("the next samples", || {
            FilmFile::parse(&sandbox.read(CHECKPOINT)).most_samples() > earlier
        });
        running.stop(signal);

        let picture = sandbox.picture("a.pfm");
        assert!(picture.pixels == FilmFile::parse(&sandbox.read(CHECKPOINT)).means());
        assert!(
            (picture.mean() / sandbox.render(on, "a.toml").mean() - 1.0).abs() < 0.2,
            "{picture:?}"
        );
        std::fs::remove_file(sandbox.path("rendered.pfm")).unwrap();
        assert_ends_right(&sandbox, on);
    }
}

/// The first samples come from the CPU, whatever the device.
fn a_finished_render_goes_on_to_more_samples(on: On) {
    for integrator in ["path", "whitted", "ao"] {
        let sandbox = Sandbox::with("a.toml", SCENE);
        let run = |flags: &str| {
            sandbox
                .run(&format!(
                    "a.toml --integrator {integrator} --transparent --layers {flags}"
                ))
                .succeeds()
        };
        run("--device cpu --spp 3 --checkpoint kept -o first.exr");
        let resume = format!(
            "--device {} --spp 8 --checkpoint kept --resume --grid nested -o a.exr --stats a.json",
            on.name()
        );
        run(&resume);
        assert_eq!(sandbox.json("a.json")["rays"]["eye"], 45 * 61 * 5);
        run("--device cpu --spp 8 -o plain.exr");
        assert!(
            sandbox.read("a.exr") == sandbox.read("plain.exr"),
            "{integrator}"
        );

        run(&resume);
        assert_eq!(sandbox.json("a.json")["rays"]["eye"], 0);
        assert!(
            sandbox.read("a.exr") == sandbox.read("plain.exr"),
            "{integrator}"
        );
    }
}

/// A picture of 3 samples, and its checkpoint.
fn begun() -> Sandbox {
    let sandbox = Sandbox::with("a.toml", SCENE);
    sandbox
        .run(&format!(
            "a.toml -o a.pfm --device cpu --spp 3 --checkpoint {CHECKPOINT}"
        ))
        .succeeds();
    sandbox
}

#[track_caller]
fn assert_is_refused(sandbox: &Sandbox, words: &str, cause: &str) {
    let before = [CHECKPOINT, "a.pfm"].map(|name| sandbox.read(name));
    sandbox
        .run(&format!("{words} -o a.pfm --device cpu --resume"))
        .fails(1, cause)
        .fails(1, CHECKPOINT);
    assert!([CHECKPOINT, "a.pfm"].map(|name| sandbox.read(name)) == before);
}

fn a_checkpoint_that_does_not_match_is_refused_and_left() {
    let sandbox = begun();
    for flags in [
        "--seed 1",
        "--depth 3",
        "--integrator ao",
        "--fov 41",
        "--from 0,2,6.001",
        "--clamp 9",
    ] {
        assert_is_refused(
            &sandbox,
            &format!("a.toml {flags}"),
            "another scene or other settings",
        );
    }
    for (old, new) in [
        ("radius = 0.7", "radius = 0.7001"),
        ("[3, 0, 3]", "[3, 0, 4]"),
        ("0.8, 0.1", "0.8, 0.2"),
        ("= 40", "= 41"),
        ("0.4, 0.6", "0.4, 0.7"),
    ] {
        sandbox.write("b.toml", SCENE.replace(old, new));
        assert_is_refused(&sandbox, "b.toml", "another scene or other settings");
    }
    assert_is_refused(&sandbox, "a.toml --size 61x45", "45x61");
    assert_is_refused(&sandbox, "a.toml --spp 2", "--spp 3 or more");

    sandbox.write("moved/b.toml", format!("# The same scene.{SCENE}"));
    sandbox
        .run("moved/b.toml -o a.pfm --device cpu --resume --exposure 1 --seed 0")
        .succeeds();
    assert_eq!(sandbox.picture("a.pfm"), sandbox.render(On::Cpu, "a.toml"));
}

fn a_damaged_checkpoint_is_refused_and_left() {
    let sandbox = begun();
    let whole = sandbox.read(CHECKPOINT);
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    let counts = whole.windows(4).position(|bytes| bytes == b"[3,3").unwrap();
    let mut vast = FilmFile::parse(&whole);
    vast.header["job"]["size"] = [u32::MAX, u32::MAX].into();
    for (bytes, cause) in [
        (flipped(whole.len() / 2), "checksum"),
        (flipped(whole.len() - 1), "checksum"),
        (flipped(counts + 1), "checksum"),
        ([&whole[..], b"x"].concat(), "checksum"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (whole[..40].to_vec(), "damaged"),
        (vast.bytes(1), "damaged"),
        (Vec::new(), "not a checkpoint"),
        (FilmFile::parse(&whole).bytes(2), "version 2"),
    ] {
        sandbox.write(CHECKPOINT, bytes);
        assert_is_refused(&sandbox, "a.toml", cause);
    }
}

fn other_kernels_give_a_warning() {
    let sandbox = begun();
    let mut file = FilmFile::parse(&sandbox.read(CHECKPOINT));
    file.header["kernels"] = "older".into();
    sandbox.write(CHECKPOINT, file.bytes(1));
    sandbox
        .run("a.toml -o a.pfm --device cpu --resume")
        .fails(0, "other kernels");
    assert_eq!(sandbox.picture("a.pfm"), sandbox.render(On::Cpu, "a.toml"));
}

fn traced_samples_are_never_replaced_by_less() {
    let sandbox = begun();
    let before = sandbox.read(CHECKPOINT);
    let run = |flags: &str| sandbox.run(&format!("a.toml -o a.pfm --device cpu {flags}"));
    for (flags, cause) in [
        ("--spp 2", "already has up to 3 samples"),
        ("--seed 1", "another scene"),
    ] {
        run(&format!("{flags} --checkpoint {CHECKPOINT}")).fails(1, cause);
        run(flags).fails(0, cause).fails(0, "It is kept");
    }
    // Another job that is stopped gets a checkpoint of its own.
    let mut other = sandbox.command(
        format!("a.toml -o a.pfm --seed 1 {ENDLESS} --checkpoint-interval 0.01").split(' '),
    );
    let mut other = Running(other.stderr(Stdio::null()).spawn().unwrap());
    wait_until("a second checkpoint", || {
        sandbox.path("a.pfm.2.checkpoint").exists()
    });
    other.stop("TERM");
    assert!(sandbox.read(CHECKPOINT) == before);
    run("--spp 5").fails(0, "resuming from a.pfm.checkpoint, which has 3.0");
    assert!(sandbox.path("a.pfm.2.checkpoint").exists());

    sandbox.write("notes.txt", "no checkpoint");
    run("--checkpoint notes.txt").fails(1, "not a checkpoint");
    assert_eq!(sandbox.read("notes.txt"), b"no checkpoint");
    run("--checkpoint absent/kept").fails(1, "absent/kept");
    run("--checkpoint a.toml").fails(2, "would be overwritten");
}

fn an_interrupted_picture_goes_beside_a_finished_one() {
    let sandbox = begun();
    let finished = sandbox.read("a.pfm");
    for signal in ["INT", "TERM"] {
        let mut running = Running::start(&sandbox, "--checkpoint-interval 0.01 --device cpu");
        running.wait_for_checkpoint(&sandbox, &checkpoint(&sandbox));
        running.stop(signal);
        assert!(sandbox.read("a.pfm") == finished);
        assert!(
            sandbox.picture("a.unfinished.pfm").pixels
                == FilmFile::parse(&sandbox.read(CHECKPOINT)).means()
        );
    }
    assert_ends_right(&sandbox, On::Cpu);
}

fn a_picture_is_saved_though_its_checkpoint_is_not() {
    let sandbox = Sandbox::with("a.toml", SCENE);
    sandbox
        .run_on_full_disk(20, "a.toml --device cpu --checkpoint kept --stats s.json")
        .fails(1, "error: cannot write kept");
    assert_eq!(sandbox.files(), ["a.png", "a.toml", "s.json"]);
    sandbox.run("a.toml --device cpu -o b.png").succeeds();
    assert!(sandbox.read("a.png") == sandbox.read("b.png"));
}

fn a_full_disk_leaves_the_output_and_checkpoint_whole() {
    let sandbox = begun();
    let before = [CHECKPOINT, "a.pfm"].map(|name| sandbox.read(name));
    let run = |flags: &str| {
        sandbox.run_on_full_disk(8, &format!("a.toml -o a.pfm --device cpu --resume {flags}"))
    };
    run("--time-limit 0.5 --checkpoint-interval 0.001")
        .fails(1, "warning: no new checkpoint")
        .fails(1, "error: cannot write a.pfm:");
    run(&format!("--checkpoint {CHECKPOINT}")).fails(1, "cannot write a.pfm.checkpoint");
    assert_eq!(sandbox.files(), ["a.pfm", CHECKPOINT, "a.toml"]);
    assert!([CHECKPOINT, "a.pfm"].map(|name| sandbox.read(name)) == before);
    assert_ends_right(&sandbox, On::Cpu);
}
