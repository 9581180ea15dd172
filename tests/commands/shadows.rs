//! Shadows: through glass, and at any scale and place.

use std::f64::consts::PI;

use crate::device_tests;
use crate::support::exact::{Shape, Vector, first_hit, toml};
use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::view::{Lens, View, square};

pub fn tests() -> Vec<Test> {
    device_tests![
        a_pane_over_many_cells_dims_a_shadow_once,
        a_pane_dims_once_through_its_edges_and_corners,
        each_clear_surface_dims_and_an_opaque_one_blocks,
        shadows_are_exact_at_any_scale_and_place,
        shadows_are_exact_on_a_vast_floor_and_a_huge_ball,
        mirrors_and_glass_look_the_same_at_any_scale_and_place,
    ]
}

const TINT: Vector = Vector::new(0.5, 0.8, 0.25);
const GLASS: &str = "material = { color = [0.5, 0.8, 0.25], transmission = 1 }\n";

/// Looks down from under `above` at a white floor, all of which must get this share of the sun.
/// Beads under the floor make the cells small.
#[track_caller]
fn expect_share(on: On, sun: [f64; 3], above: &str, share: Vector) {
    let view = View {
        up: -Vector::z(),
        size: [16, 16],
        ..View::new([0.0, 0.125, 0.0], [0.0; 3], Lens::Orthographic(1.0))
    };
    let scene = format!(
        "{}directional_light = [{{ direction = {sun:?}, intensity = 1 }}]\n{}material = {{ color = 1 }}\n{above}
        [[sphere]]\nradius = 0.01\nscatter = {{ count = 3000, box = {{ min = [-4, -0.2, -4], max = [4, -0.1, 4] }} }}",
        view.toml(),
        square(0.0, 4.0)
    );
    let sandbox = Sandbox::with("scene.toml", scene);
    let lit = share * -Vector::from(sun).normalize().y / PI;
    for grid in ["--grid uniform", "--grid nested"] {
        view.expect_file(on, &sandbox, grid, |_, _| lit);
    }
}

/// The sun is low, so a shadow ray runs through many cells that hold the pane.
fn a_pane_over_many_cells_dims_a_shadow_once(on: On) {
    for half_side in [4.0, 1e5] {
        expect_share(
            on,
            [1.0, -0.1, 0.7],
            &(square(0.25, half_side) + GLASS),
            TINT,
        );
    }
}

/// The sun is overhead and pixel centres are at odd multiples of 1/32, so shadow rays pass exactly
/// through the pane's diagonal, and through the corners and edges of the tiles.
fn a_pane_dims_once_through_its_edges_and_corners(on: On) {
    let tiles = |side: f64, start: f64| {
        let middle = toml(Vector::new(start, 0.0, start).add_scalar(side / 2.0));
        let copies =
            format!("translate = {middle}\nrepeat = {{ count = [24, 1, 24], step = {side:?} }}\n");
        square(0.25, side / 2.0) + &copies
    };
    let tilted =
        "[[quad]]\nvertices = [[-2, 0.3, 2], [2, 1, 2], [2, 1.3, -2], [-2, 0.6, -2]]\n".to_owned();
    let fan = "[[disc]]\ncenter = [0.03125, 0.25, 0.03125]\nradius = 2\n".to_owned();
    for pane in [
        square(0.25, 2.0),
        square(0.25, 1e5),
        tilted,
        fan,
        tiles(0.0625, -0.78125),
        tiles(0.125, -1.03125),
    ] {
        expect_share(on, [0.0, -1.0, 0.0], &(pane + GLASS), TINT);
    }
}

fn each_clear_surface_dims_and_an_opaque_one_blocks(on: On) {
    let panes = [0.5, 0.25, 0.2501]
        .map(|height| square(height, 4.0) + GLASS)
        .concat();
    let ball = format!("[[sphere]]\ncenter = [0, 3, 0]\nradius = 2\n{GLASS}");
    for sun in [[0.0, -1.0, 0.0], [0.1, -1.0, 0.2]] {
        expect_share(on, sun, &panes, TINT.map(|tint| tint.powi(3)));
        expect_share(
            on,
            sun,
            &(panes.clone() + &ball),
            TINT.map(|tint| tint.powi(5)),
        );
    }
    let roof = format!("{panes}{}[environment]\nambient = 0.25\n", square(1.0, 4.0));
    // The ambient light alone is left.
    expect_share(on, [0.0, -1.0, 0.0], &roof, Vector::repeat(0.25 * PI));
}

/// Each kind of shape, touching the ground. The pebble's shadow is lost if rays start too far out.
fn still_life() -> Vec<Shape> {
    let at = Vector::new;
    vec![
        Shape::Sphere(at(-0.9, 0.5, 0.0), 0.5),
        Shape::Sphere(at(0.1, 0.03, 1.2), 0.03),
        Shape::Cone([at(0.3, 0.0, -0.4), at(0.35, 1.2, -0.4)], [0.4, 0.0]),
        Shape::Cone([at(0.7, 0.2, 0.8), at(1.5, 0.2, 0.2)], [0.2, 0.2]),
        Shape::Triangle([at(-0.6, 0.0, 0.9), at(0.0, 0.0, 0.6), at(-0.2, 0.7, 0.4)]),
        Shape::Triangle([
            at(-1.5, 0.001, 1.4),
            at(-0.7, 0.001, 1.5),
            at(-1.0, 0.002, 0.8),
        ]),
    ]
}

fn floor(half_side: f64) -> [Shape; 2] {
    // Slightly tilted, so that no coordinate of a hit is exact.
    let corner = |x: f64, z: f64| Vector::new(x, 1e-4 * (x + z), z) * half_side;
    [1.0, -1.0]
        .map(|side| Shape::Triangle([corner(-side, side), corner(side, side), corner(side, -side)]))
}

/// The scales and offsets at which a scene must look the same.
const PLACEMENTS: [(f64, f64); 5] = [
    (1.0, 0.0),
    (1e-4, 0.0),
    (1e6, 0.0),
    (1.0, 1e6),
    (1e-4, -1e4),
];

/// Checks every pixel of the placed shapes against direct light on the unplaced ones.
#[track_caller]
fn expect_direct_light(on: On, shapes: &[Shape], view: View, (scale, offset): (f64, f64)) {
    let offset = Vector::new(1.0, -0.7, 0.9) * offset;
    let (lamp, sun) = (Vector::new(-2.0, 3.0, 2.5), Vector::new(1.0, 0.25, 0.3));
    let mut scene = view.placed(scale, offset).toml();
    scene += &format!(
        "point_light = [{{ position = {}, intensity = {:?} }}]\n\
         directional_light = [{{ direction = {}, intensity = 2 }}]\n",
        toml(lamp * scale + offset),
        30.0 * scale * scale,
        toml(-sun)
    );
    scene.extend(
        shapes
            .iter()
            .map(|shape| shape.placed(scale, offset).toml()),
    );
    view.expect_file(
        on,
        &Sandbox::with("scene.toml", scene),
        "",
        |origin, direction| {
            let Some((t, index)) = first_hit(shapes, origin, direction, 0.0) else {
                return Vector::zeros();
            };
            let point = origin + direction * t;
            let outwards = shapes[index].normal(point);
            let normal = outwards * -outwards.dot(&direction).signum();
            let lit = |towards: Vector, far: f64| {
                let is_blocked = first_hit(shapes, point + normal * 1e-8, towards, 0.0)
                    .is_some_and(|hit| hit.0 < far);
                if is_blocked {
                    0.0
                } else {
                    normal.dot(&towards.normalize()).max(0.0)
                }
            };
            let irradiance = 30.0 * lit(lamp - point, 1.0) / (lamp - point).norm_squared()
                + 2.0 * lit(sun, f64::INFINITY);
            Vector::repeat(0.7 * irradiance / PI)
        },
    );
}

fn shadows_are_exact_at_any_scale_and_place(on: On) {
    let shapes = [still_life(), floor(3.0).to_vec()].concat();
    for placement in PLACEMENTS {
        for lens in [Lens::Perspective(40.0), Lens::Orthographic(3.0)] {
            expect_direct_light(
                on,
                &shapes,
                View::new([0.5, 2.0, 4.0], [0.0, 0.2, 0.3], lens),
                placement,
            );
        }
    }
}

fn shadows_are_exact_on_a_vast_floor_and_a_huge_ball(on: On) {
    let planet = vec![Shape::Sphere(Vector::new(0.0, -1e5, 0.0), 1e5)];
    let view = View::new([0.5, 0.9, 4.0], [0.0, 0.2, 0.3], Lens::Perspective(40.0));
    for ground in [floor(1e5).to_vec(), planet] {
        let shapes = [still_life(), ground].concat();
        for placement in PLACEMENTS.into_iter().take(4) {
            expect_direct_light(on, &shapes, view, placement);
        }
    }
}

/// No formula gives this picture, so it is compared with itself. Rounding may move an edge that is
/// seen through glass across a few pixel centres; acne would change hundreds.
fn mirrors_and_glass_look_the_same_at_any_scale_and_place(on: On) {
    let model = format!(
        "{}
        [[sphere]]\ncenter = [-0.9, 0.501, 0]\nradius = 0.5\nmaterial = {{ metallic = 1 }}
        [[sphere]]\ncenter = [0.1, 0.401, 0.8]\nradius = 0.4\n{GLASS}
        [[box]]\nsize = 0.6\nrotate = [0, 30, 0]\ntranslate = [1.1, 0.301, 0.3]\n{GLASS}
        [[torus]]\ncenter = [0.2, 0.6, -0.8]\naxis = [0, 1, 2]\nradius = 0.5\ntube_radius = 0.15\nsegments = 24",
        square(0.0, 3.0)
    );
    let sandbox = Sandbox::with("model.toml", model);
    let view = View {
        size: [96, 64],
        ..View::new([0.5, 2.0, 4.0], [0.0, 0.2, 0.3], Lens::Perspective(30.0))
    };
    let pictures = PLACEMENTS.map(|(scale, offset)| {
        let offset = Vector::repeat(offset);
        let entry = format!(
            "model = [{{ file = 'model.toml', scale = {scale:?}, translate = {} }}]
            point_light = [{{ position = {}, intensity = {:?} }}]",
            toml(offset),
            toml(Vector::new(-2.0, 3.0, 2.5) * scale + offset),
            30.0 * scale * scale
        );
        sandbox.write("scene.toml", view.placed(scale, offset).toml() + &entry);
        sandbox.render(on, "scene.toml")
    });
    assert!(pictures[0].mean() > 0.05);
    for (picture, placement) in pictures.iter().zip(PLACEMENTS) {
        let differing = picture.differing_pixels(&pictures[0], 0.002);
        assert!(differing <= 3, "{differing} pixels differ at {placement:?}");
    }
}
