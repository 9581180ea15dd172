//! Whitted shading and the cameras, against closed forms.

use std::f64::consts::PI;

use crate::device_tests;
use crate::support::exact::{Shape, Vector};
use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::view::{Lens, View, on_level, square};

pub fn tests() -> Vec<Test> {
    device_tests![
        a_lit_plane_follows_lambert_and_the_inverse_square,
        smooth_normals_are_interpolated,
        a_mirror_shows_a_tinted_image,
        facing_mirrors_sum_to_the_depth,
        a_glass_ball_bends_rays_by_snell,
        glass_reflects_by_fresnel_and_totally_from_within,
        an_edge_is_antialiased_by_its_coverage,
    ]
}

/// Keeps the automatic lights off.
const DARK: &str = "[[point_light]]\nposition = [0, 9, 0]\nintensity = 0\n";

fn glow(color: &str) -> String {
    format!("material = {{ color = 0, emission = {color} }}\n")
}

fn a_lit_plane_follows_lambert_and_the_inverse_square(on: On) {
    let scene = format!(
        "environment = {{ color = [0.1, 0.2, 0.3], ambient = 0.05 }}
        point_light = [{{ position = [1, 2, -0.5], intensity = 9 }}, {{ position = [0, -1, 0], intensity = 50 }}]
        directional_light = [{{ direction = [3, -4, 0], intensity = 0.5 }}]
        {}material = {{ color = [0.8, 0.5, 0.2] }}",
        square(0.0, 3.0)
    );
    let radiance = |origin: Vector, direction| match on_level(0.0, origin, direction) {
        Some(point) if point.amax() < 3.0 => {
            // Each side gets the lights on that side.
            let irradiance = if origin.y > 0.0 {
                9.0 * 2.0 / (Vector::new(1.0, 2.0, -0.5) - point).norm().powi(3) + 0.5 * 0.8
            } else {
                50.0 / (point + Vector::y()).norm().powi(3)
            };
            Vector::new(0.8, 0.5, 0.2) * (irradiance / PI + 0.05)
        }
        _ => Vector::new(0.1, 0.2, 0.3),
    };
    let tilted = View {
        up: Vector::new(0.3, 1.0, 0.0),
        size: [37, 53],
        ..View::new([2.0, 3.0, 4.0], [0.5, 0.0, 0.0], Lens::Perspective(75.0))
    };
    let views = [
        tilted,
        View::new([2.0, -4.0, 5.0], [0.0; 3], Lens::Perspective(50.0)),
        View::new([3e4, 5e4, 4e4], [0.0; 3], Lens::Perspective(0.005)),
        View::new([6.0, 7.0, 8.0], [0.0; 3], Lens::Orthographic(6.0)),
    ];
    for view in views {
        view.expect(on, &scene, radiance);
    }
}

fn smooth_normals_are_interpolated(on: On) {
    let view = View::new([0.5, 0.5, 3.0], [0.5, 0.5, 0.0], Lens::Orthographic(1.1));
    let scene = "directional_light = [{ direction = [-2, -3, -6], intensity = 1 }]
        model = [{ file = 'tile.obj', material = { color = 1 } }]";
    let sandbox = Sandbox::with("scene.toml", view.toml() + scene);
    sandbox.write(
        "tile.obj",
        "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvn 0 0 2\nvn 3 0 4\nvn 1 2 2\nvn -3 0 4\nf 2//2 3//3 1//1\nf 4//4 1//1 3//3\n",
    );
    let normals = [
        [0.0, 0.0, 2.0],
        [3.0, 0.0, 4.0],
        [1.0, 2.0, 2.0],
        [-3.0, 0.0, 4.0],
    ];
    let [first, second, third, fourth] = normals.map(|normal| Vector::from(normal).normalize());
    view.expect_file(on, &sandbox, "", |origin, _| {
        let (most, least) = (origin.xy().max(), origin.xy().min());
        if least < 0.0 || most > 1.0 {
            return Vector::zeros();
        }
        let own = if origin.x > origin.y { second } else { fourth };
        let normal = (first * (1.0 - most) + own * (most - least) + third * least).normalize();
        Vector::repeat(normal.dot(&Vector::new(2.0, 3.0, 6.0)) / 7.0 / PI)
    });
}

fn a_mirror_shows_a_tinted_image(on: On) {
    let ball = |height| Shape::Sphere(Vector::new(0.4, height, 0.0), 0.7);
    let scene = format!(
        "environment.color = 0.25\n{DARK}{}{}{}material = {{ color = [0.9, 0.6, 0.3], metallic = 1 }}",
        ball(1.0).toml(),
        glow("2"),
        square(0.0, 100.0)
    );
    let view = View::new([0.0, 3.0, 6.0], [0.0; 3], Lens::Perspective(40.0));
    view.expect(on, &scene, |origin, direction| {
        let sees = |height| !ball(height).crossings(origin, direction).is_empty();
        if sees(1.0) {
            Vector::repeat(2.0)
        } else {
            Vector::new(0.9, 0.6, 0.3) * if sees(-1.0) { 2.0 } else { 0.25 }
        }
    });
}

fn facing_mirrors_sum_to_the_depth(on: On) {
    let mirror = |height| {
        square(height, 100.0) + "material = { color = 0.75, metallic = 1, emission = 1 }\n"
    };
    let view = View::new([0.0, 0.5, 0.0], [0.0, 0.0, 0.2], Lens::Perspective(30.0));
    let sandbox = Sandbox::with(
        "scene.toml",
        view.toml() + DARK + &mirror(0.0) + &mirror(1.0),
    );
    for depth in [1, 2, 9] {
        let sum = (1.0 - 0.75f64.powi(depth)) / 0.25;
        view.expect_file(on, &sandbox, &format!("--depth {depth}"), |_, _| {
            Vector::repeat(sum)
        });
    }
}

/// A ray that passes a ball's centre at `sin i` radii turns towards it by `2 (i - r)`.
fn a_glass_ball_bends_rays_by_snell(on: On) {
    let target = Shape::Sphere(Vector::new(0.5, 0.3, -4.0), 1.5);
    let scene = format!(
        "{DARK}{}{}[[sphere]]\nradius = 1\n\
         material = {{ color = [0.9, 0.8, 0.7], transmission = 1, ior = 1.33, specular = 0 }}",
        target.toml(),
        glow("1")
    );
    let view = View::new([0.0, 0.0, 5.0], [0.0; 3], Lens::Orthographic(2.3));
    view.expect(on, &scene, |origin, direction| {
        let sees = |origin, direction| f64::from(!target.crossings(origin, direction).is_empty());
        let aside = Vector::new(origin.x, origin.y, 0.0);
        if aside.norm() >= 1.0 {
            return Vector::repeat(sees(origin, direction));
        }
        let turn = 2.0 * (aside.norm().asin() - (aside.norm() / 1.33).asin());
        // The whole ray turns about the centre, and so passes it at the same distance.
        let passing = aside * turn.cos() + direction * aside.norm() * turn.sin();
        let bent = direction * turn.cos() - aside.normalize() * turn.sin();
        Vector::new(0.81, 0.64, 0.49) * sees(passing, bent)
    });
}

/// The sky is red and the ground under the glass green, so the channels tell the two rays apart.
fn glass_reflects_by_fresnel_and_totally_from_within(on: On) {
    let scene = format!(
        "environment.color = [1, 0, 0]\n{DARK}{}material = {{ transmission = 1, ior = 1.5 }}\n{}{}",
        square(0.0, 1e3),
        square(-2.0, 1e3),
        glow("[0, 1, 0]")
    );
    for (height, ratio) in [(1.0, 1.0 / 1.5), (-1.0, 1.5)] {
        let view = View::new([0.0, height, 1.0], [0.0; 3], Lens::Perspective(70.0));
        view.expect(on, &scene, |_, direction| {
            let incident = direction.y.abs().acos();
            let reflected = if incident.sin() * ratio >= 1.0 {
                1.0
            } else {
                let refracted = (incident.sin() * ratio).asin();
                let (less, more) = (incident - refracted, incident + refracted);
                ((less.sin() / more.sin()).powi(2) + (less.tan() / more.tan()).powi(2)) / 2.0
            };
            let sky = if height > 0.0 {
                reflected
            } else {
                1.0 - reflected
            };
            Vector::new(sky, 1.0 - sky, 0.0)
        });
    }
}

fn an_edge_is_antialiased_by_its_coverage(on: On) {
    let view = View {
        size: [2, 2],
        ..View::new([1.0, 1.0, 5.0], [1.0, 1.0, 0.0], Lens::Orthographic(2.0))
    };
    let card = "[[quad]]\nvertices = [[-1, -1, 0], [1.3, -1, 0], [1.3, 1.8, 0], [-1, 1.8, 0]]\n";
    let sandbox = Sandbox::with("scene.toml", view.toml() + DARK + card + &glow("1"));
    let picture = sandbox.render(on, "scene.toml --spp 1024");
    for (pixel, coverage) in picture.pixels.iter().zip([0.8, 0.8 * 0.3, 1.0, 0.3]) {
        assert!(
            (pixel[0] - coverage).abs() < 0.01,
            "{pixel:?} is not {coverage}"
        );
    }
}
