//! A camera that changes from frame to frame.

use nalgebra::{Point3, Vector3};

use super::{Camera, Projection};

/// What the camera is at some frames. Each property goes through the keys that give it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CameraKeys {
    /// By rising frame.
    pub keys: Vec<(usize, Camera)>,
    /// Whether the camera goes straight from key to key, and not along a curve.
    pub is_linear: bool,
}

impl CameraKeys {
    /// The frames up to the last key; at least 1.
    pub fn frames(&self) -> usize {
        self.keys.last().map_or(1, |(frame, _)| frame + 1)
    }

    /// The properties that any key gives.
    pub fn at(&self, frame: usize) -> Camera {
        let vector = |property: fn(&Camera) -> Option<Vector3<f64>>| {
            let axis = |axis: usize| self.number(frame, |key| Some(property(key)?[axis]));
            Some(Vector3::new(axis(0)?, axis(1)?, axis(2)?))
        };
        let fov = self.number(frame, |key| match key.projection? {
            Projection::Perspective { fov } => Some(fov),
            Projection::Orthographic { .. } => None,
        });
        let height = self.number(frame, |key| match key.projection? {
            Projection::Perspective { .. } => None,
            Projection::Orthographic { height } => height,
        });
        let orthographic = height.map(|_| Projection::Orthographic { height });
        Camera {
            from: vector(|key| Some(key.from?.coords)).map(Point3::from),
            at: vector(|key| Some(key.at?.coords)).map(Point3::from),
            up: vector(|key| key.up),
            projection: fov
                .map(|fov| Projection::Perspective { fov })
                .or(orthographic),
            aperture: self.number(frame, |key| key.aperture),
            focus: self.number(frame, |key| key.focus),
            ..Camera::default()
        }
    }

    /// Fritsch and Butland's monotone cubic: it never swings beyond the keys on either side, so an
    /// angle stays an angle, and between two equal keys nothing moves.
    fn number(&self, frame: usize, property: impl Fn(&Camera) -> Option<f64>) -> Option<f64> {
        let point = |(frame, key): &(usize, Camera)| Some((*frame as f64, property(key)?));
        let points: Vec<_> = self.keys.iter().filter_map(point).collect();
        let time = frame as f64;
        let next = points.partition_point(|&(at, _)| at <= time);
        if next == 0 || next == points.len() {
            return Some(points.get(next.saturating_sub(1))?.1);
        }
        // The slope of the stretch that ends at a point.
        let slope = |end: usize| {
            let (before, after) = (points.get(end.checked_sub(1)?)?, points.get(end)?);
            Some((after.1 - before.1) / (after.0 - before.0))
        };
        let own = slope(next)?;
        let bend = |neighbour: Option<f64>| match neighbour.filter(|_| !self.is_linear) {
            Some(other) if own * other > 0.0 => 2.0 * own * other / (own + other) - own,
            Some(_) => -own,
            None => 0.0,
        };
        let (start, value) = points[next - 1];
        let share = (time - start) / (points[next].0 - start);
        let curve = bend(slope(next - 1)) * (1.0 - share) - bend(slope(next + 1)) * share;
        Some(value + (time - start) * (own + (1.0 - share) * curve))
    }
}
