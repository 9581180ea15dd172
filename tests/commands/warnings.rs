//! Settings that have no effect, and pictures that show nothing, are pointed out.

use crate::support::harness::Test;
use crate::support::sandbox::Sandbox;
use crate::{BALL, tests};

pub fn tests() -> Vec<Test> {
    tests![
        an_idle_setting_is_named,
        a_camera_inside_an_atom_is_named,
        standard_output_holds_the_data_alone
    ]
}

fn an_idle_setting_is_named() {
    let sandbox = Sandbox::with("ball.toml", BALL);
    sandbox.write("clear.toml", BALL.replace("spp = 2", "transparent = true"));
    for (words, idle, useful, name) in [
        (
            "ball.toml --ao-range 1",
            "--integrator path",
            "--integrator ao",
            "--ao-range",
        ),
        (
            "ball.toml --clamp 1",
            "--integrator ao",
            "--integrator path",
            "--clamp",
        ),
        ("ball.toml --focus 3", "", "--aperture 0.1", "--focus"),
        (
            "ball.toml --fps 12",
            "",
            "--turntable=1 --shard 0/1",
            "--fps",
        ),
        (
            "ball.toml --exposure 1",
            "-o a.exr",
            "-o a.png",
            "--exposure",
        ),
        (
            "ball.toml --tone-mapping aces",
            "-o a.pfm",
            "-o a.png",
            "--tone-mapping",
        ),
        ("clear.toml", "-o a.pfm", "-o a.exr", "`transparent`"),
    ] {
        let run = |flags: &str| {
            sandbox
                .run(&format!("{words} --device cpu {flags}"))
                .succeeds()
        };
        run(idle).fails(0, &format!("warning: {name} has no effect"));
        assert_eq!(run(useful).stderr, "");
    }
}

fn a_camera_inside_an_atom_is_named() {
    let sandbox = Sandbox::with("a.xyz", "2\n\nC 0 0 0\nO 4 0 0\n");
    let run = |from: &str| {
        sandbox
            .run(&format!(
                "a.xyz --size 8x8 --device cpu --at 4,0,0 --from {from}"
            ))
            .succeeds()
    };
    run("0.1,0,0").fails(0, "the camera is inside an atom");
    assert_eq!(run("0,0,9").stderr, "");
}

fn standard_output_holds_the_data_alone() {
    let sandbox = Sandbox::with("ball.toml", BALL);
    let outcome = sandbox
        .run("ball.toml --device cpu --stats /dev/stdout")
        .fails(0, "ball.png: 32x24");
    assert_eq!(outcome.json()["rays"]["eye"], 32 * 24 * 2);
}
