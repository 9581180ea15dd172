//! The scenes that are timed: some built in, and a suite of public meshes.

use std::path::{Path, PathBuf};

use nalgebra::{Point3, Vector3};

use super::meshes::{add_floor, far_apart, needles, split_in_four, terrain};
use crate::formats::{self, LoadError};
use crate::scene::{Camera, Color, Geometry, Integrator, Light, Projection, Scene, Settings};

/// A scene with a camera and one point light.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: &'static str,
    /// Whether it is run without being named.
    pub is_default: bool,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    SceneFile(&'static str),
    /// This many spheres, evenly through a cube.
    Cloud(u32),
    /// A mesh seen from inside: its file, then from, at and the light.
    Room(PathBuf, [[f64; 3]; 3]),
    /// A mesh seen from outside, and what is done to it afterwards.
    Model(PathBuf, fn(&mut Geometry)),
    /// What a function makes of a file's mesh, or of nothing; then from, at and the light.
    Made(Option<PathBuf>, fn(&mut Geometry), [[f64; 3]; 3]),
}

/// It gives a made mesh its object and its material.
const ONE_TRIANGLE: &[u8] = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// The built-in cases, and the suite if `data` is the folder whose `meshes/` holds it.
pub fn cases(data: Option<&Path>) -> Vec<Case> {
    let case = |name, source| Case {
        name,
        is_default: true,
        source,
    };
    let mut cases = vec![
        case(
            "cornell",
            Source::SceneFile(include_str!("../../../scenes/cornell.toml")),
        ),
        case(
            "teapot",
            Source::SceneFile(include_str!("../../../scenes/teapot.toml")),
        ),
        case(
            "planet",
            Source::SceneFile(include_str!("../../../scenes/million-spheres.toml")),
        ),
        case("cloud1m", Source::Cloud(1_000_000)),
        Case {
            is_default: false,
            ..case("cloud10m", Source::Cloud(10_000_000))
        },
        Case {
            is_default: false,
            ..case("cloud100m", Source::Cloud(100_000_000))
        },
    ];
    let Some(data) = data else { return cases };
    let mesh = |file: &str| data.join("meshes").join(file);
    let room = |file, points| Source::Room(mesh(file), points);
    let dragon = |change| Source::Model(mesh("dragon_vrip_res2.ply.gz"), change);
    cases.extend([
        case(
            "sponza",
            room(
                "sponza_dabrovic.obj.gz",
                [[-14.0, 4.0, 0.5], [10.0, 5.0, -0.3], [0.0, 12.0, 0.0]],
            ),
        ),
        case(
            "sibenik",
            room(
                "sibenik.obj.gz",
                [[-17.0, -11.0, 0.0], [5.0, -9.0, 0.2], [0.0, -2.0, 0.0]],
            ),
        ),
        case(
            "conference",
            room(
                "conference.ply.gz",
                [
                    [1610.0, 356.0, -322.0],
                    [0.0, 200.0, -300.0],
                    [300.0, 550.0, -200.0],
                ],
            ),
        ),
        case("bunny", Source::Model(mesh("bun_zipper.ply.gz"), |_| {})),
        case("dragon", dragon(|_| {})),
        case("stadium", dragon(add_floor)),
        case(
            "dragon3m",
            dragon(|geometry| (0..2).for_each(|_| split_in_four(geometry))),
        ),
        case(
            "terrain",
            Source::Made(
                None,
                terrain,
                [[0.0, 12.0, 0.0], [60.0, 0.0, 20.0], [900.0, 600.0, -400.0]],
            ),
        ),
        case(
            "needles",
            Source::Made(None, needles, [[1.4, 0.6, -0.3], [0.5; 3], [2.0, 3.0, 1.0]]),
        ),
        case(
            "apart",
            Source::Made(
                Some(mesh("bun_zipper.ply.gz")),
                far_apart,
                [[0.6, 0.9, 1.9], [0.0, 0.35, 0.0], [90.0, 160.0, 40.0]],
            ),
        ),
    ]);
    cases
}

impl Case {
    /// The file of a mesh that is seen from inside, and is traced as it is.
    pub fn room(&self) -> Option<&Path> {
        match &self.source {
            Source::Room(file, _) => Some(file),
            _ => None,
        }
    }

    /// The scene, set to one primary ray and one shadow ray per pixel, and the size of what is looked at.
    pub fn load(&self) -> Result<(Scene, f64), LoadError> {
        let from_text =
            |text: &str| formats::load_bytes(Path::new("built-in.toml"), text.as_bytes());
        let mut scene = match &self.source {
            Source::SceneFile(text) => from_text(text)?,
            Source::Cloud(count) => from_text(&cloud(*count))?,
            Source::Room(file, _) | Source::Model(file, _) | Source::Made(Some(file), ..) => {
                formats::load(file)?
            }
            Source::Made(None, ..) => formats::load_bytes(Path::new("built-in.obj"), ONE_TRIANGLE)?,
        };
        if let Source::Made(_, make, _) = &self.source {
            make(&mut scene.geometry);
        }
        let bounds = scene
            .geometry
            .bounds()
            .expect("a loaded scene has geometry");
        let (center, diagonal) = (bounds.center(), bounds.size().norm());
        let ([from, at, light], fov) = match &self.source {
            Source::Room(_, points) => (points.map(Point3::from), 60.0),
            Source::Made(.., points) => (points.map(Point3::from), 50.0),
            _ => {
                let offsets = [[0.25, 0.3, 0.85], [0.0; 3], [1.0, 1.5, 0.8]];
                (
                    offsets.map(|offset| center + Vector3::from(offset) * diagonal),
                    40.0,
                )
            }
        };
        if let Source::Model(_, change) = &self.source {
            change(&mut scene.geometry);
        }
        if scene.camera.from.is_none() {
            let projection = Some(Projection::Perspective { fov });
            scene.camera = Camera {
                from: Some(from),
                at: Some(at),
                up: None,
                projection,
                ..Camera::default()
            };
        }
        let own_light = scene.lights.iter().find_map(|light| match light {
            Light::Point { position, .. } => Some(*position),
            _ => None,
        });
        scene.lights = vec![Light::Unattenuated {
            position: own_light.unwrap_or(light),
            irradiance: Color::repeat(3.0),
        }];
        scene.settings = Settings {
            integrator: Some(Integrator::Whitted),
            spp: Some(1),
            depth: Some(1),
            ..Settings::default()
        };
        let size = match self.source {
            Source::Made(..) => (at - from).norm(),
            _ => diagonal,
        };
        Ok((scene, size))
    }
}

/// A cube of side 2, a twentieth of which the spheres fill.
fn cloud(count: u32) -> String {
    let radius = (0.05 * 8.0 / f64::from(count) * 3.0 / (4.0 * std::f64::consts::PI)).cbrt();
    format!(
        "[[sphere]]\nradius = {radius}\nscatter = {{ count = {count}, box = {{ min = [-1, -1, -1], max = [1, 1, 1] }} }}"
    )
}
