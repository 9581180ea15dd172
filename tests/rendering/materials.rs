//! What the materials of MTL and NFF files become under the path tracer.

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{FLOOR, FROM_ABOVE, assert_floor, tests};

pub fn tests() -> Vec<Test> {
    tests![
        mtl_materials_keep_their_meaning,
        nff_materials_keep_their_meaning
    ]
}

/// Looks down on a model that lies over a floor which glows blue, under a sky of red and green.
#[track_caller]
fn assert_shows(sandbox: &Sandbox, file: &str, what: &str, expected: [f64; 3]) {
    let floor = format!(
        "{FLOOR}scale = 99\ntranslate = [0, -1, 0]\nmaterial = {{ color = 0, emission = [0, 0, 1] }}"
    );
    sandbox.write(
        "scene.toml",
        format!(
            "{FROM_ABOVE}environment.color = [1, 1, 0]\nmodel = [{{ file = '{file}' }}]\n{floor}"
        ),
    );
    let picture = sandbox.render(
        On::Cpu,
        "scene.toml --integrator path --size 2x2 --spp 4096",
    );
    assert_floor(what, &picture, 0.01, |_, _| expected);
}

fn mtl_materials_keep_their_meaning() {
    const BLENDER: &str = "# Blender 4.2 MTL File";
    let (up, down) = ("1 2 3 4", "4 3 2 1");
    let cases = [
        ("", "Kd 0.6 0.3 0", up, [0.6, 0.3, 0.0]),
        ("", "Kd 0.6 0.3 0\nd 0.25", up, [0.15, 0.075, 0.75]),
        ("", "Kd 0\nKs 0.8 0.4 0\nillum 3", up, [0.8, 0.4, 0.0]),
        ("", "Kd 0\nKs 0.8 0.4 0\nNs 1000", up, [0.8, 0.4, 0.0]),
        ("", "Kd 0\nKs 0.5\nNs 1000", up, [0.04, 0.04, 0.0]),
        (BLENDER, "Kd 0\nKs 0.8\nNs 1000", up, [0.04, 0.04, 0.0]),
        (
            BLENDER,
            "Ns 1000\nKa 1\nKd 0.8 0.4 0\nKs 0.5\nillum 3",
            up,
            [0.8, 0.4, 0.0],
        ),
        (
            BLENDER,
            "Ns 90\nKa 1\nKd 1 0 0\nKs 0.5\nillum 3",
            up,
            [1.0, 0.0, 0.0],
        ),
        (
            BLENDER,
            "Ns 1000\nKa 0.5\nKd 1 0 0\nKs 0.5\nillum 3",
            up,
            [1.0, 0.02, 0.0],
        ),
        (
            BLENDER,
            "Ns 1000\nKa 1\nKd 0.8 0.4 0\nKs 0.5\nd 0.5\nillum 6",
            up,
            [0.4, 0.2, 0.5],
        ),
        ("", "Kd 0\nPc 1", up, [0.04, 0.04, 0.0]),
        ("", "Kd 0\nKe 2 3 4", up, [2.0, 3.0, 4.0]),
        ("", "Kd 0\nKe 2 3 4", down, [0.0; 3]),
        (BLENDER, "Kd 0\nKe 2 3 4", down, [2.0, 3.0, 4.0]),
    ];
    for (header, statements, face, expected) in cases {
        let sandbox = Sandbox::with(
            "sheet.mtl",
            format!("{header}\nnewmtl sheet\n{statements}\n"),
        );
        sandbox.write(
            "sheet.obj",
            format!(
                "mtllib sheet.mtl\nusemtl sheet\nv -2 0 2\nv 2 0 2\nv 2 0 -2\nv -2 0 -2\nf {face}\n"
            ),
        );
        assert_shows(&sandbox, "sheet.obj", statements, expected);
    }
}

fn nff_materials_keep_their_meaning() {
    // 0.7354 is the display value of a half.
    let cases = [
        ("1 0.7354 0 0.8 0 1 0 0", [0.8, 0.4, 0.0]),
        ("1 1 1 0 0.6 100 0 0", [0.6, 0.6, 0.0]),
        ("1 0.7354 0 0.25 0 1 0.75 1", [0.25, 0.125, 0.75]),
    ];
    for (fill, expected) in cases {
        let sandbox = Sandbox::with(
            "sheet.nff",
            format!("f {fill}\np 4\n-2 0 2\n2 0 2\n2 0 -2\n-2 0 -2\n"),
        );
        assert_shows(&sandbox, "sheet.nff", fill, expected);
    }
}
