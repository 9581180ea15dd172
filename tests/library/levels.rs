//! Which scenes get two levels. A second one slows down every ray, so it must be needed.

use std::path::Path;

use gridray::internals::accel::GridOptions;
use gridray::internals::engine::PackedScene;
use gridray_formats::{load, load_bytes};
use gridray_scene::Scene;

use crate::support::data;
use crate::support::harness::Test;
use crate::tests;

pub fn tests() -> Vec<Test> {
    let mut tests = tests![only_a_subject_or_a_bare_scene_is_split_for_fine_detail];
    tests.extend(
        tests![the_conference_room_has_one_grid]
            .into_iter()
            .map(Test::needs_data),
    );
    tests
}

fn has_two_levels(scene: Scene) -> bool {
    PackedScene::new(scene, GridOptions::default())
        .slots()
        .is_some()
}

fn only_a_subject_or_a_bare_scene_is_split_for_fine_detail() {
    let ring = |radius: f64, segments: u32, more: &str| {
        let tube = radius / 3.0;
        format!(
            "[[torus]]\nradius = {radius}\ntube_radius = {tube}\nsegments = {segments}\n{more}\n"
        )
    };
    let (bare, rich) = (ring(100.0, 12, ""), ring(100.0, 140, ""));
    let screws = ring(0.001, 20, "scatter = { count = 80, box = { size = 100 } }");
    let subject = ring(0.01, 180, "");
    for (parts, expected) in [
        ([&*rich, &screws], false),
        ([&bare, &screws], true),
        ([&rich, &subject], true),
    ] {
        let text = parts.concat();
        let scene = load_bytes(Path::new("scene.toml"), text.as_bytes()).unwrap();
        assert_eq!(has_two_levels(scene), expected, "{text}");
    }
}

fn the_conference_room_has_one_grid() {
    assert!(!has_two_levels(
        load(&data("meshes/conference.ply.gz")).unwrap()
    ));
}
