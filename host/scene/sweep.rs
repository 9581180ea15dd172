//! Meshes made by joining a series of circles: lathes, tori, tubes and discs.

use nalgebra::{Point3, Vector3};

use super::{Geometry, NO_INDEX, Triangle, perpendicular, sin_cos_degrees};

/// One cross-section of a swept surface.
#[derive(Clone, Copy, Debug)]
pub struct Circle {
    /// Its centre.
    pub center: Point3<f64>,
    /// The unit normal of its plane.
    pub axis: Vector3<f64>,
    /// Its radius. At 0 the surface closes in a single vertex.
    pub radius: f64,
    /// Whether shading has a sharp edge here.
    pub crease: bool,
}

impl Circle {
    /// A circle without a crease.
    pub fn smooth(center: Point3<f64>, axis: Vector3<f64>, radius: f64) -> Self {
        Self {
            center,
            axis,
            radius,
            crease: false,
        }
    }
}

/// Joins each circle to the next by `segments` quads, and the last to the first if `closed`.
///
/// Neighbouring quads share their vertices, so no ray leaks between them. Where the circles advance
/// along their axes, the outside faces away from them. Material and object indices are 0.
pub fn sweep(circles: &[Circle], segments: u32, closed: bool) -> Geometry {
    let mut geometry = Geometry::default();
    let turns: Vec<_> = (0..segments)
        .map(|k| sin_cos_degrees(360.0 * f64::from(k) / f64::from(segments)))
        .collect();
    let mut firsts = Vec::with_capacity(circles.len());
    let mut side = Vector3::zeros();
    for circle in circles {
        // Carrying the last circle's frame along keeps a bent tube from twisting.
        side = (side - circle.axis * side.dot(&circle.axis))
            .try_normalize(1e-6)
            .unwrap_or_else(|| perpendicular(&circle.axis));
        let across = circle.axis.cross(&side);
        firsts.push(geometry.positions.len() as u32);
        let count = if circle.radius == 0.0 { 1 } else { turns.len() };
        let points = turns[..count]
            .iter()
            .map(|&(sin, cos)| circle.center + (side * cos + across * sin) * circle.radius);
        geometry.positions.extend(points);
    }

    let vertex = |circle: usize, k: u32| {
        firsts[circle]
            + if circles[circle].radius == 0.0 {
                0
            } else {
                k % segments
            }
    };
    let (mut groups, mut group, mut face) = (Vec::new(), 1, 0);
    for low in 0..circles.len() - usize::from(!closed) {
        let high = (low + 1) % circles.len();
        group += u32::from(circles[low].crease);
        for k in 0..segments {
            let [a, b, c, d] = [
                vertex(low, k),
                vertex(low, k + 1),
                vertex(high, k + 1),
                vertex(high, k),
            ];
            for (corners, has_area) in [([a, b, c], a != b), ([a, c, d], c != d)] {
                if has_area {
                    geometry.triangles.push(Triangle {
                        corners,
                        normals: [NO_INDEX; 3],
                        material: 0,
                        object: 0,
                        face,
                    });
                    groups.push(group);
                }
            }
            face += 1;
        }
    }
    geometry.smooth(|triangle| groups[triangle]);
    let poles = circles
        .iter()
        .zip(firsts)
        .filter(|(circle, _)| circle.radius == 0.0);
    sharpen_tips(
        &mut geometry,
        &poles.map(|(_, vertex)| vertex).collect::<Vec<_>>(),
    );
    geometry
}

/// A pointed end has no single normal, so there each triangle keeps its own. `poles` is sorted.
fn sharpen_tips(geometry: &mut Geometry, poles: &[u32]) {
    const ROUNDED_COSINE: f32 = 0.9;
    for triangle in &mut geometry.triangles {
        let pole = triangle
            .corners
            .iter()
            .position(|corner| poles.binary_search(corner).is_ok());
        let Some(k) = pole.filter(|&k| triangle.normals[k] != NO_INDEX) else {
            continue;
        };
        let [a, b, c] = triangle
            .corners
            .map(|corner| geometry.positions[corner as usize]);
        let own = (b - a).cross(&(c - a)).normalize().cast();
        if geometry.normals[triangle.normals[k] as usize]
            .normalize()
            .dot(&own)
            < ROUNDED_COSINE
        {
            triangle.normals[k] = geometry.normals.len() as u32;
            geometry.normals.push(own);
        }
    }
}
