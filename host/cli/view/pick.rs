//! Telling what lies under the pointer.

use super::protocol::Picked;
use crate::api::{Ray, closest_hits};
use crate::device::DeviceError;
use crate::engine::{DeviceScene, Frame, RayCaster};
use crate::scene::printable;

/// `place` runs from 0 to 1, rightwards and downwards.
pub fn pick(
    caster: &mut RayCaster,
    on_device: &mut DeviceScene,
    frame: &Frame,
    place: [f64; 2],
) -> Result<Option<Picked>, DeviceError> {
    let ray = primary_ray(frame, place);
    let Some(hit) = closest_hits(caster, (on_device, &frame.scene), &[ray], None)?[0] else {
        return Ok(None);
    };
    let position = ray.origin + ray.direction * hit.t;
    let geometry = &frame.scene.source().geometry;
    let object = geometry.objects[hit.object as usize].clone();
    let (title, details) = match geometry.particle(hit.object, hit.face) {
        Some((roster, particle)) => {
            let (title, mut details) = roster.describe(particle);
            details.push(("Object", object));
            (title, details)
        }
        None => {
            let numbers = [("Object", hit.object), ("Face", hit.face)];
            let details = numbers.map(|(name, number)| (name, number.to_string()));
            (object, details.into())
        }
    };
    let as_text = |(name, value): (_, String)| (name, printable(&value));
    Ok(Some(Picked {
        title: printable(&title),
        details: details.into_iter().map(as_text).collect(),
        position: position.into(),
    }))
}

fn primary_ray(frame: &Frame, [x, y]: [f64; 2]) -> Ray {
    let frustum = frame.view.frustum().expect("a frame has a camera");
    let ([width, height], axes) = (frame.settings.size.map(f64::from), frustum.axes);
    let offset = axes.right * (2.0 * x - 1.0) * width / height + axes.up * (1.0 - 2.0 * y);
    let offset = offset * frustum.half_height;
    let ray = match frustum.is_orthographic {
        true => Ray::new(frustum.from + offset, axes.forward),
        false => Ray::new(frustum.from, axes.forward + offset),
    };
    Ray {
        near: frustum.near,
        far: frustum.far,
        ..ray
    }
}
