//! The meshes of the suite that are worked out, or made from another.

use gridray_kernels::math::hash;
use nalgebra::{Point3, Vector3};

use crate::scene::{Geometry, NO_INDEX, Triangle};

const KILOMETRE: f64 = 1000.0;

/// Adds flat triangles that look like the first. Their corners count from the first of `positions`.
fn append(
    geometry: &mut Geometry,
    positions: impl IntoIterator<Item = Point3<f64>>,
    triangles: impl IntoIterator<Item = [u32; 3]>,
) {
    let (first, like) = (geometry.positions.len() as u32, geometry.triangles[0]);
    geometry.positions.extend(positions);
    for (face, corners) in (geometry.triangles.len() as u32..).zip(triangles) {
        let corners = corners.map(|corner| first + corner);
        geometry.triangles.push(Triangle {
            corners,
            normals: [NO_INDEX; 3],
            face,
            ..like
        });
    }
}

/// The same in place of all that it has.
fn replace(
    geometry: &mut Geometry,
    positions: impl IntoIterator<Item = Point3<f64>>,
    triangles: impl IntoIterator<Item = [u32; 3]>,
) {
    geometry.positions.clear();
    geometry.triangles.truncate(1);
    append(geometry, positions, triangles);
    geometry.triangles.remove(0);
    geometry
        .triangles
        .iter_mut()
        .for_each(|triangle| triangle.face -= 1);
}

/// Three numbers between 0 and 1.
fn random(index: u32) -> Vector3<f64> {
    Vector3::from_fn(|axis, _| f64::from(hash(hash(3 * index + axis as u32 + 1))) / 2f64.powi(32))
}

fn add_square(geometry: &mut Geometry, side: f64, height: f64) {
    let corners = [[-0.5, -0.5], [-0.5, 0.5], [0.5, 0.5], [0.5, -0.5]];
    append(
        geometry,
        corners.map(|[x, z]| Point3::new(x * side, height, z * side)),
        [[0, 1, 2], [0, 2, 3]],
    );
}

/// Stands the model on a floor from -5 to 5.
pub fn add_floor(geometry: &mut Geometry) {
    add_square(
        geometry,
        10.0,
        geometry.bounds().map_or(0.0, |bounds| bounds.min.y),
    );
}

/// A square kilometre of rolling ground, in a million quads.
pub fn terrain(geometry: &mut Geometry) {
    const QUADS: u32 = 1000;
    const ROW: u32 = QUADS + 1;
    let point = |index: u32| {
        let [x, z] = [index / ROW, index % ROW]
            .map(|step| (f64::from(step) / f64::from(QUADS) - 0.5) * KILOMETRE);
        let hills = 8.0 * (x / 70.0).sin() * (z / 90.0).cos()
            + 2.0 * (x / 17.0 + 1.0).sin() * (z / 23.0).sin();
        Point3::new(x, hills + 0.2 * (x / 2.1).sin() * (z / 2.7).sin(), z)
    };
    let firsts = (0..QUADS * ROW).filter(|first| first % ROW < QUADS);
    let quad = |first: u32| {
        [
            [first, first + 1, first + ROW + 1],
            [first, first + ROW + 1, first + ROW],
        ]
    };
    replace(geometry, (0..ROW * ROW).map(point), firsts.flat_map(quad));
}

/// Thin triangles that each run a third of the way through a unit cube, near its diagonal.
pub fn needles(geometry: &mut Geometry) {
    const COUNT: u32 = 20_000;
    let needle = |index: u32| {
        let (start, spread) = (Point3::from(random(3 * index) / 1.5), |draw| {
            random(3 * index + draw).add_scalar(-0.5)
        });
        [
            start,
            start + (spread(1) * 0.1).add_scalar(1.0 / 3.0),
            start + spread(2) * 0.003,
        ]
    };
    replace(
        geometry,
        (0..COUNT).flat_map(needle),
        (0..COUNT).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)),
    );
}

/// One mesh of a square kilometre of ground and 40 one-metre copies of the model, the first at the origin.
pub fn far_apart(geometry: &mut Geometry) {
    let bounds = geometry.bounds().expect("a loaded scene has geometry");
    let base = Point3::new(bounds.center().x, bounds.min.y, bounds.center().z);
    let standing = Vec::from_iter(
        geometry
            .positions
            .iter()
            .map(|point| Point3::from((point - base) / bounds.size().max())),
    );
    let corners = Vec::from_iter(geometry.triangles.iter().map(|triangle| triangle.corners));
    replace(geometry, standing.clone(), corners.clone());
    for copy in 1..40 {
        let place = random(copy)
            .add_scalar(-0.5)
            .component_mul(&Vector3::new(KILOMETRE, 0.0, KILOMETRE));
        append(
            geometry,
            standing.iter().map(|point| point + place),
            corners.clone(),
        );
    }
    add_square(geometry, KILOMETRE, 0.0);
}

/// Splits each triangle at the middles of its edges, which its neighbours share.
pub fn split_in_four(geometry: &mut Geometry) {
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
