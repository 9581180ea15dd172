//! Depth of field.

use gridray_kernels::camera::Lens;

use super::Viewpoint;
use crate::accel::RenderSpace;
use crate::scene::Camera;

pub fn pack(camera: &Camera, viewpoint: &Viewpoint, space: &RenderSpace) -> Lens {
    let Some(aperture) = camera.aperture.filter(|&aperture| aperture > 0.0) else {
        return Lens::default();
    };
    let focus = camera
        .focus
        .unwrap_or_else(|| (viewpoint.at - viewpoint.from).norm());
    // The kernel puts the lens where rays start, so it gets the beam's width at the near plane.
    let beyond = (focus - viewpoint.near).max(1e-6 * focus);
    let radius = aperture / 2.0 * space.scale * (beyond / focus);
    Lens {
        right: (viewpoint.axes.right * radius).cast(),
        up: (viewpoint.axes.up * radius).cast(),
        per_focus: 1.0 / space.length(beyond),
    }
}
