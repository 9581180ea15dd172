//! The scenes that are timed: some built in, and a suite of public meshes.

use std::path::{Path, PathBuf};

use nalgebra::{Point3, Vector3};

use crate::formats::{self, LoadError};
use crate::scene::{
    Camera, Color, Geometry, Integrator, Light, NO_INDEX, Projection, Scene, Settings, Triangle,
};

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
}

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

    /// The scene, set to one primary ray and one shadow ray per pixel, and the diagonal of its model.
    pub fn load(&self) -> Result<(Scene, f64), LoadError> {
        let from_text =
            |text: &str| formats::load_bytes(Path::new("built-in.toml"), text.as_bytes());
        let mut scene = match &self.source {
            Source::SceneFile(text) => from_text(text)?,
            Source::Cloud(count) => from_text(&cloud(*count))?,
            Source::Room(file, _) | Source::Model(file, _) => formats::load(file)?,
        };
        let bounds = scene
            .geometry
            .bounds()
            .expect("a loaded scene has geometry");
        let (center, diagonal) = (bounds.center(), bounds.size().norm());
        let ([from, at, light], fov) = match &self.source {
            Source::Room(_, points) => (points.map(Point3::from), 60.0),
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
        Ok((scene, diagonal))
    }
}

/// A cube of side 2, a twentieth of which the spheres fill.
fn cloud(count: u32) -> String {
    let radius = (0.05 * 8.0 / f64::from(count) * 3.0 / (4.0 * std::f64::consts::PI)).cbrt();
    format!(
        "[[sphere]]\nradius = {radius}\nscatter = {{ count = {count}, box = {{ min = [-1, -1, -1], max = [1, 1, 1] }} }}"
    )
}

/// Stands the model on a floor from -5 to 5.
fn add_floor(geometry: &mut Geometry) {
    let height = geometry.bounds().map_or(0.0, |bounds| bounds.min.y);
    let first = geometry.positions.len() as u32;
    let corners = [[-5.0, -5.0], [-5.0, 5.0], [5.0, 5.0], [5.0, -5.0]];
    geometry
        .positions
        .extend(corners.map(|[x, z]| Point3::new(x, height, z)));
    for corners in [[0, 1, 2], [0, 2, 3]] {
        let (corners, face) = (
            corners.map(|corner| first + corner),
            geometry.triangles.len() as u32,
        );
        geometry.triangles.push(Triangle {
            corners,
            normals: [NO_INDEX; 3],
            face,
            ..geometry.triangles[0]
        });
    }
}

/// Splits each triangle at the middles of its edges, which its neighbours share.
fn split_in_four(geometry: &mut Geometry) {
    let Geometry {
        positions,
        triangles,
        ..
    } = geometry;
    let mut middles = std::collections::HashMap::new();
    let mut middle = |a: u32, b: u32| {
        *middles.entry((a.min(b), a.max(b))).or_insert_with(|| {
            positions.push(nalgebra::center(
                &positions[a as usize],
                &positions[b as usize],
            ));
            positions.len() as u32 - 1
        })
    };
    let quarters = triangles.iter().flat_map(|&whole| {
        let [a, b, c] = whole.corners;
        let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
        [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
            .map(|corners| Triangle { corners, ..whole })
    });
    *triangles = (0..)
        .zip(quarters)
        .map(|(face, quarter)| Triangle {
            face,
            normals: [NO_INDEX; 3],
            ..quarter
        })
        .collect();
}
