//! `gridray trace`.

use crate::device_tests;
use crate::support::harness::{On, Test};
use crate::support::npy::{self, HitRow};
use crate::support::sandbox::Sandbox;

pub fn tests() -> Vec<Test> {
    device_tests![
        hits_name_their_object_face_place_and_normal,
        limits_exclude_near_and_include_far,
        unusable_rays_miss,
        no_rays_give_no_rows,
        survey_coordinates_keep_a_millimetre,
        limits_hold_for_the_reported_t,
        further_fields_follow_the_usual_ones,
        weights_follow_the_files_corners_under_a_mirror,
    ]
}

pub const SCENE: &str = "
[[sphere]]
radius = 1
center = [10, 0, 0]
repeat = { count = 3, step = [0, 4, 0] }

[[mesh]]
vertices = [[0, 0, 0], [4, 0, 0], [0, 2, 0], [4, 2, 0], [4, 6, 0], [0, 6, 0]]
faces = [[0, 1, 2], [3, 2, 1], [2, 3, 4, 5]]

[[cone]]
base = [-10, 0, 0]
apex = [-10, 4, 0]
radius = 3
material = { transmission = 1 }

[[cylinder]]
base = [0, -10, -5]
apex = [0, -10, 5]
radius = 2
";

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

/// The hits, once `--occluded` has agreed with them.
#[track_caller]
fn trace(on: On, scene: &str, rays: &[u8]) -> Vec<HitRow> {
    let sandbox = Sandbox::with("scene.toml", scene);
    sandbox.write("rays.npy", rays);
    let words = format!("trace scene.toml --rays rays.npy --device {}", on.name());
    let outcome = sandbox
        .run(&format!("{words} -o hits.npy --stats stats.json"))
        .succeeds();
    sandbox
        .run(&format!("{words} -o flags.npy --occluded"))
        .succeeds();
    let hits = npy::hits(&sandbox.read("hits.npy"));
    let flags: Vec<_> = hits.iter().map(|hit| *hit != HitRow::MISS).collect();
    assert!(npy::flags(&sandbox.read("flags.npy")) == flags);

    let count = flags.iter().filter(|&&flag| flag).count();
    outcome.says(&format!(
        "{count} of {} rays hit on {}",
        hits.len(),
        on.name()
    ));
    let counted = &sandbox.json("stats.json")["rays"];
    assert_eq!([&counted["eye"], &counted["eye_hits"]], [hits.len(), count]);
    hits
}

fn hits_name_their_object_face_place_and_normal(on: On) {
    let hit = |t, object, face, [u, v]: [f32; 2], normal| HitRow {
        t,
        object,
        face,
        u,
        v,
        normal,
    };
    let cases = [
        (
            [10.0, 8.6, 5.0, 0.0, 0.0, -1.0],
            hit(4.2, 0, 2, [0.0; 2], [0.0, 0.6, 0.8]),
        ),
        // From inside, with a direction of length 4.
        (
            [10.0, 4.0, 0.0, -4.0, 0.0, 0.0],
            hit(0.25, 0, 1, [0.0; 2], [-1.0, 0.0, 0.0]),
        ),
        (
            [1.0, 1.0, 3.0, 0.0, 0.0, -0.5],
            hit(6.0, 1, 0, [0.25, 0.5], [0.0, 0.0, 1.0]),
        ),
        // From behind, on the triangle that shares an edge with the last.
        (
            [1.5, 0.75, -1.0, 1.0, 1.0, 1.0],
            hit(1.0, 1, 1, [0.375, 0.125], [0.0, 0.0, 1.0]),
        ),
        (
            [-10.0, 2.0, 9.0, 0.0, 0.0, -1.0],
            hit(7.5, 2, 0, [0.0; 2], [0.0, 0.6, 0.8]),
        ),
        // In through the cylinder's open end, and then along its axis.
        (
            [0.0, -10.0, 6.0, 1.0, 0.0, -2.0],
            hit(2.0, 3, 0, [0.0; 2], [1.0, 0.0, 0.0]),
        ),
        ([0.0, -10.0, 6.0, 0.0, 0.0, -1.0], HitRow::MISS),
        ([1.0, 1.0, 3.0, 0.0, 0.0, 1.0], HitRow::MISS),
    ];
    let hits = trace(on, SCENE, &npy::rays(&cases.map(|case| case.0)));
    assert_eq!(hits.len(), cases.len());
    for (found, (ray, expected)) in hits.into_iter().zip(cases) {
        let numbers = |hit: HitRow| [hit.t, hit.u, hit.v].into_iter().chain(hit.normal);
        let is_close = numbers(found)
            .zip(numbers(expected))
            .all(|(a, b)| a == b || (a - b).abs() < 1e-5);
        let is_same_face = (found.object, found.face) == (expected.object, expected.face);
        assert!(
            is_close && is_same_face,
            "{ray:?} gave {found:?}, not {expected:?}"
        );
    }

    let in_the_quad =
        [[0.5, 3.0], [3.5, 3.0], [2.0, 2.5], [2.0, 5.5]].map(|[x, y]| [x, y, 1.0, 0.0, 0.0, -1.0]);
    for hit in trace(on, SCENE, &npy::rays(&in_the_quad)) {
        assert_eq!((hit.t, hit.object, hit.face), (1.0, 1, 2));
    }
}

/// The ray enters a ball at t = 2 and leaves it at t = 3.
fn limits_exclude_near_and_include_far(on: On) {
    let cases = [
        (INFINITY, 0.0, 2.0),
        (2.0, 0.0, 2.0),
        (1.999, 0.0, INFINITY),
        (INFINITY, 2.0, 3.0),
        (2.999, 2.0, INFINITY),
        (INFINITY, 3.0, INFINITY),
        (1e300, -INFINITY, 2.0),
        (1.0, 4.0, INFINITY),
        (-1.0, 0.0, INFINITY),
        (NAN, 0.0, INFINITY),
        (INFINITY, NAN, INFINITY),
    ];
    let distances = |rays: Vec<u8>| -> Vec<f64> {
        trace(on, SCENE, &rays)
            .iter()
            .map(|hit| hit.t.into())
            .collect()
    };
    let rays = cases.map(|(far, near, _)| [10.0, 0.0, 5.0, 0.0, 0.0, -2.0, far, near]);
    assert_eq!(distances(npy::rays(&rays)), cases.map(|case| case.2));
    let far_only = [2.0, 1.999].map(|far| [10.0, 0.0, 5.0, 0.0, 0.0, -2.0, far]);
    assert_eq!(distances(npy::rays(&far_only)), [2.0, INFINITY]);
}

fn unusable_rays_miss(on: On) {
    let good = [10.0, 0.0, 0.0, 0.5, 0.5, 0.5];
    let mut rays = vec![[10.0, 0.0, 0.0, 0.0, -0.0, 0.0], [NAN; 6]];
    for (column, bad) in
        (0..6).flat_map(|column| [NAN, INFINITY, -INFINITY].map(|bad| (column, bad)))
    {
        rays.push(std::array::from_fn(|index| {
            if index == column { bad } else { good[index] }
        }));
    }
    rays.push(good);
    let mut hits = trace(on, SCENE, &npy::rays(&rays));
    assert_eq!(hits.pop().unwrap().object, 0);
    assert_eq!(hits, [HitRow::MISS; 20]);
}

fn no_rays_give_no_rows(on: On) {
    assert_eq!(trace(on, SCENE, &npy::rays::<6>(&[])), []);
    assert_eq!(trace(on, SCENE, &npy::array::<8>("<f4", true, &[])), []);
}

/// In f32, these coordinates would be half a metre apart.
fn survey_coordinates_keep_a_millimetre(on: On) {
    let (x, y) = (665_187.522, 5_648_349.895);
    let scene = format!(
        "[[box]]\nmin = [{x}, {y}, 310]\nmax = [{}, {}, 312.345]\n\
         [[sphere]]\ncenter = [{}, {}, 311]\nradius = 0.002",
        x + 20.0,
        y + 30.0,
        x - 100.0,
        y - 100.0
    );
    let down = |east: f64, north: f64, height: f64| [x + east, y + north, height, 0.0, 0.0, -1.0];
    let rays = [
        down(0.001, 0.001, 400.0),
        down(-0.001, 0.001, 400.0),
        down(0.001, -0.001, 400.0),
        down(-100.0, -100.0, 400.0),
        down(-100.0, -100.003, 400.0),
        [x + 5.0, y - 7.0, 311.0, 0.0, 1.0, 0.0],
        // From a satellite.
        [
            x + 0.001 - 3e5,
            y + 0.001 - 2e5,
            7e5 + 312.345,
            3.0,
            2.0,
            -7.0,
        ],
    ];
    let hits = trace(on, &scene, &npy::rays(&rays));
    let expected = [
        87.655,
        f32::INFINITY,
        f32::INFINITY,
        88.998,
        f32::INFINITY,
        7.0,
        1e5,
    ];
    for (hit, t) in hits.iter().zip(expected) {
        assert!(
            hit.t == t || (hit.t - t).abs() < 1e-4,
            "{hit:?} is not at {t}"
        );
    }
    assert_eq!(hits[6].normal, [0.0, 0.0, 1.0]);
}

fn limits_hold_for_the_reported_t(on: On) {
    let reported = f64::from(1.4_f32);
    let rays = [[INFINITY, 0.0], [INFINITY, reported], [reported, 0.0]]
        .map(|[far, near]| [0.25, 0.25, 7.0, 0.0, 0.0, -5.0, far, near]);
    let scene = "triangle = [{ vertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0]] }]";
    for descr in ["<f4", "<f8"] {
        let hits = trace(on, scene, &npy::array(descr, false, &rays));
        assert_eq!(
            Vec::from_iter(hits.iter().map(|hit| hit.t)),
            [1.4, f32::INFINITY, 1.4]
        );
    }
}

/// The two rays have the same weights in the two triangles of one face.
fn further_fields_follow_the_usual_ones(on: On) {
    let sandbox = Sandbox::with(
        "quad.obj",
        "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n",
    );
    let rays = [[0.75, 0.25], [0.5, 0.75]].map(|[x, y]| [x, y, 1.0, 0.0, 0.0, -1.0]);
    sandbox.write("rays.npy", npy::rays(&rays));
    let words = format!(
        "trace quad.obj --rays rays.npy -o hits.npy --device {} --fields",
        on.name()
    );
    sandbox
        .run(&format!("{words} triangle,position,uv,t"))
        .succeeds();
    #[repr(C, packed)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Row(HitRow, i32, [f64; 3], [f32; 2]);
    let descr = npy::HIT.replace(
        ']',
        ", ('triangle', '<i4'), ('position', '<f8', (3,)), ('uv', '<f4', (2,))]",
    );
    let rows: Vec<Row> = npy::rows(&sandbox.read("hits.npy"), &descr);
    assert_eq!({ rows[0].0 }, { rows[1].0 });
    let further = Vec::from_iter(
        rows.iter()
            .map(|&Row(_, triangle, position, uv)| (triangle, position, uv)),
    );
    assert_eq!(
        further,
        [
            (0, [0.75, 0.25, 0.0], [0.75, 0.75]),
            (1, [0.5, 0.75, 0.0], [0.5, 0.25])
        ]
    );
    sandbox
        .run(&format!("{words} colour"))
        .fails(2, "choose from t, object");
}

fn weights_follow_the_files_corners_under_a_mirror(on: On) {
    let mesh = "[[mesh]]\nvertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]\nfaces = [[0, 1, 2]]\n";
    let rays = [0.2, -0.2].map(|x| [x, 0.3, 1.0, 0.0, 0.0, -1.0]);
    for hit in trace(
        on,
        &format!("{mesh}{mesh}scale = [-1, 1, 1]"),
        &npy::rays(&rays),
    ) {
        assert!(
            (hit.u - 0.2).abs() < 1e-6 && (hit.v - 0.3).abs() < 1e-6,
            "{hit:?}"
        );
        assert_eq!(hit.normal, [0.0, 0.0, 1.0]);
    }
}
