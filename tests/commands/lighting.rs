//! The integrator and the light that a file gets with no flags, outdoors and in a room.

use nalgebra::{Rotation3, Vector3};

use crate::support::harness::{On, Test};
use crate::support::random::Random;
use crate::support::sandbox::Sandbox;

pub fn tests() -> Vec<Test> {
    crate::tests![
        the_content_chooses_the_integrator,
        only_a_scene_without_light_is_lit_automatically,
        a_room_is_seen_from_inside_and_a_solid_from_outside,
        a_scanned_room_is_seen_from_inside_and_a_scanned_solid_from_outside,
        a_room_is_as_well_lit_as_the_outdoors,
        a_model_with_lights_gets_a_sky_and_a_scene_file_does_not,
        a_backdrop_changes_only_the_background,
    ]
}

const FLOOR: &str = "v -2 0 -2\nv -2 0 2\nv 2 0 2\nv 2 0 -2\nv 0 2 -2\nf 1 2 3 4\n";

/// A floor with a fin that glows so strongly, as `NAME.obj`.
fn write_glowing(sandbox: &Sandbox, name: &str, emission: f64) {
    sandbox.write(
        &format!("{name}.mtl"),
        format!("newmtl glow\nKe {emission}\nnewmtl unused\nKe 9\n"),
    );
    sandbox.write(
        &format!("{name}.obj"),
        format!("mtllib {name}.mtl\n{FLOOR}usemtl glow\nf 1 4 5\n"),
    );
}

fn the_content_chooses_the_integrator() {
    let sandbox = Sandbox::with("water.xyz", crate::defaults::WATER);
    write_glowing(&sandbox, "lamp", 5.0);
    write_glowing(&sandbox, "faint", 0.1);
    sandbox.write(
        "lit.toml",
        "model.file = 'water.xyz'\npoint_light = { position = [3, 5, 4], intensity = 40 }",
    );
    sandbox.write("glow.toml", "model.file = 'faint.obj'");
    sandbox.write("balls.nff", "s 0 0 0 1\ns 1 1 0 1\n");
    for (scene, expected) in [
        ("water.xyz", "ao"),
        ("faint.obj", "ao"),
        ("lamp.obj", "path"),
        ("glow.toml", "path"),
        ("lit.toml", "whitted"),
        ("balls.nff", "whitted"),
    ] {
        let render =
            |flags: &str| sandbox.render(On::Cpu, &format!("{scene} --size 16x12 {flags}"));
        let automatic = render("");
        for integrator in ["whitted", "ao", "path"] {
            let is_same = render(&format!("--integrator {integrator}")) == automatic;
            assert_eq!(is_same, integrator == expected, "{scene} with {integrator}");
        }
    }
}

fn only_a_scene_without_light_is_lit_automatically() {
    let sandbox = Sandbox::new();
    write_glowing(&sandbox, "faint", 0.01);
    sandbox.write("glow.toml", "model.file = 'faint.obj'");
    sandbox.write(
        "dusk.toml",
        "environment.color = 0.1\nbox.size = 9\nbox.center = [0, -4.5, 0]",
    );
    let floor = |scene: &str, integrator: &str| {
        let flags = format!(
            "--size 1x1 --spp 64 --from 0,5,6 --at 0,0,1 --fov 1 --integrator {integrator}"
        );
        sandbox.render(On::Cpu, &format!("{scene} {flags}")).mean()
    };
    for integrator in ["whitted", "ao", "path"] {
        assert!(
            (0.4..0.95).contains(&floor("faint.obj", integrator)),
            "{integrator}"
        );
    }
    assert!(floor("glow.toml", "path") < 0.01);
    // An albedo of 0.7 under that sky alone.
    assert!((floor("dusk.toml", "path") - 0.07).abs() < 0.01);
}

/// The OBJ text of a box that stands on `place`, with its faces outwards.
fn block(place: [f64; 3], size: [f64; 3]) -> String {
    let corner = |k: usize| {
        let shares = [
            (k & 1) as f64 - 0.5,
            (k >> 1 & 1) as f64,
            (k >> 2) as f64 - 0.5,
        ];
        let [x, y, z] = [0, 1, 2].map(|axis| place[axis] + shares[axis] * size[axis]);
        format!("v {x} {y} {z}\n")
    };
    let faces = "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n";
    (0..8).map(corner).collect::<String>() + faces
}

/// Closed walls about nine low tables.
fn room() -> String {
    let place = |k: u32| {
        [
            f64::from(k % 3) * 2.0 - 2.0,
            0.3,
            f64::from(k / 3) * 2.0 - 2.0,
        ]
    };
    let tables: String = (0..9).map(|k| block(place(k), [1.0, 0.4, 1.0])).collect();
    block([0.0; 3], [10.0, 4.0, 10.0]) + &tables
}

fn a_room_is_seen_from_inside_and_a_solid_from_outside() {
    let sandbox = Sandbox::with("room.obj", room());
    let shell = block([0.0; 3], [10.0, 4.0, 10.0]);
    sandbox.write("solid.obj", &shell);
    sandbox.write(
        "hollow.obj",
        shell + &block([0.0, 0.2, 0.0], [9.6, 3.6, 9.6]),
    );
    sandbox.write("glass.mtl", "newmtl glass\nd 0.2");
    sandbox.write(
        "case.obj",
        format!("mtllib glass.mtl\nusemtl glass\n{}", room()),
    );
    sandbox.write("room.toml", "model.file = 'room.obj'");
    let is_inside = |words: &str| {
        let info = sandbox.run(&format!("info {words} --json")).json();
        let [x, y, z] = [0, 1, 2].map(|axis| info["camera"]["from"][axis].as_f64().unwrap());
        x.abs() < 5.0 && (0.0..4.0).contains(&y) && z.abs() < 5.0
    };
    assert!(is_inside("room.obj") && is_inside("room.obj --fov 80"));
    for outside in [
        "solid.obj",
        "hollow.obj",
        "case.obj",
        "room.toml",
        "room.obj --at 0,2,0",
        "room.obj --orthographic",
    ] {
        assert!(!is_inside(outside), "{outside}");
    }

    let info = sandbox.run("info room.obj --size 16x12").succeeds().stdout;
    let flags = info.lines().find_map(|line| line.strip_prefix("camera"));
    let [automatic, told] = ["", flags.unwrap()]
        .map(|flags| sandbox.render(On::Cpu, &format!("room.obj --size 16x12 {flags}")));
    assert_eq!(automatic, told);
}

/// The faces of some [`block`]s, as rough squares of about this `side` that share no vertices with
/// other faces. `map` moves each vertex.
fn scanned(blocks: &str, side: f64, map: impl Fn(Vector3<f64>) -> Vector3<f64>) -> String {
    let (mut corners, mut text, mut random) = (Vec::new(), String::new(), Random::new(1));
    for line in blocks.lines() {
        let numbers: Vec<f64> = line[2..]
            .split(' ')
            .map(|word| word.parse().unwrap())
            .collect();
        if line.starts_with('v') {
            corners.push(Vector3::from_column_slice(&numbers));
            continue;
        }
        let [origin, along, across] =
            [0, 1, 3].map(|k| corners[corners.len() - -numbers[k] as usize]);
        let edges = [along - origin, across - origin];
        let [columns, rows] = edges.map(|edge| (edge.norm() / side).ceil() as u32);
        for (row, column) in
            (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column)))
        {
            let noise = Vector3::from_fn(|_, _| (random.below(100) as f64 - 50.0) * side / 500.0);
            let shares = [
                f64::from(column) / f64::from(columns),
                f64::from(row) / f64::from(rows),
            ];
            let [x, y, z] =
                map(origin + edges[0] * shares[0] + edges[1] * shares[1] + noise).into();
            text += &format!("v {x:.4} {y:.4} {z:.4}\n");
            if row > 0 && column > 0 {
                text += &format!("f -{} -{} -1 -2\n", columns + 3, columns + 2);
            }
        }
    }
    text
}

fn a_scanned_room_is_seen_from_inside_and_a_scanned_solid_from_outside() {
    let shell = block([0.0; 3], [10.0, 4.0, 10.0]);
    let hollow = shell.clone() + &block([0.0, 0.2, 0.0], [9.6, 3.6, 9.6]);
    let statue = block([0.0; 3], [10.0, 0.5, 10.0])
        + &block([0.0; 3], [3.0, 4.0, 3.0])
        + &block([0.0, 1.0, 0.0], [5.0, 2.0, 2.0]);
    // A mirror turns the faces inwards, as those of a scanned room are.
    let inwards = |point: Vector3<f64>| Vector3::new(-point.x, point.y, point.z);
    let turned = |point| Rotation3::new(Vector3::new(0.02, 0.6, 0.0)) * inwards(point);
    let ball = |point: Vector3<f64>| inwards(point - 2.0 * Vector3::y()).normalize() * 5.0;
    for (name, text, is_room) in [
        ("furnished", scanned(&room(), 0.1, |point| point), true),
        ("decimated", scanned(&room(), 0.4, |point| point), true),
        ("turned", scanned(&room(), 0.15, turned), true),
        ("empty", scanned(&shell, 0.15, inwards), true),
        ("solid", scanned(&shell, 0.15, |point| point), false),
        ("hollow", scanned(&hollow, 0.15, |point| point), false),
        ("statue", scanned(&statue, 0.15, |point| point), false),
        ("ball", scanned(&shell, 0.15, ball), false),
    ] {
        let info = Sandbox::with("a.obj", text).run("info a.obj --json").json();
        let [x, y, z] = [0, 1, 2].map(|axis| info["camera"]["from"][axis].as_f64().unwrap());
        let is_inside = x.hypot(z) < 50_f64.sqrt() && y.abs() < 4.0;
        assert_eq!(is_inside, is_room, "{name}: {x}, {y}, {z}");
    }
}

fn a_room_is_as_well_lit_as_the_outdoors() {
    let sandbox = Sandbox::with("room.obj", room());
    sandbox.write("scan.obj", scanned(&room(), 0.15, |point| point));
    for integrator in ["whitted", "ao", "path"] {
        let flags =
            format!("--from 4,2,4 --at 0,1,0 --size 16x12 --spp 16 --integrator {integrator}");
        let [mean, of_scan] = ["room", "scan"].map(|name| {
            sandbox
                .render(On::Cpu, &format!("{name}.obj {flags}"))
                .mean()
        });
        assert!((0.25..0.7).contains(&mean), "{integrator}: {mean}");
        assert!(
            (of_scan / mean - 1.0).abs() < 0.1,
            "{integrator}: {of_scan}"
        );
    }
}

fn a_model_with_lights_gets_a_sky_and_a_scene_file_does_not() {
    // The only light is behind the triangle.
    let gltf = r#"{
        "asset": {"version": "2.0"},
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "point"}]}},
        "nodes": [{"mesh": 0}, {"translation": [0, 0, -1], "extensions": {"KHR_lights_punctual": {"light": 0}}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "a.bin", "byteLength": 36}]
    }"#;
    let sandbox = Sandbox::with("a.gltf", gltf);
    let corners = [-1.0_f32, -1.0, 0.0, 1.0, -1.0, 0.0, 0.0, 1.0, 0.0];
    sandbox.write("a.bin", corners.map(f32::to_le_bytes).as_flattened());
    sandbox.write("a.toml", "model.file = 'a.gltf'");
    let front = |scene: &str| {
        let flags = "--size 1x1 --spp 64 --from 0,0,5 --at 0,0,0 --fov 1 --integrator path";
        sandbox.render(On::Cpu, &format!("{scene} {flags}")).mean()
    };
    assert!((0.2..0.5).contains(&front("a.gltf")));
    assert_eq!(front("a.toml"), 0.0);
}

fn a_backdrop_changes_only_the_background() {
    let sandbox = Sandbox::with("water.xyz", crate::defaults::WATER);
    sandbox.write("plain.toml", "model.file = 'water.xyz'");
    sandbox.write(
        "white.toml",
        "model.file = 'water.xyz'\nenvironment.backdrop = 1",
    );
    for integrator in ["whitted", "ao", "path"] {
        let render = |name| {
            sandbox.render(
                On::Cpu,
                &format!("{name}.toml --size 24x24 --spp 1 --integrator {integrator}"),
            )
        };
        let (plain, white) = (render("plain"), render("white"));
        let background = plain.at(0, 0);
        let whitened = |&pixel: &[f32; 3]| if pixel == background { [1.0; 3] } else { pixel };
        assert!(
            plain.pixels.iter().map(whitened).eq(white.pixels),
            "{integrator}"
        );
    }
}
