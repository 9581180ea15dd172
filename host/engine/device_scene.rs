//! A scene that lives on a device, and changes in parts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use gridray_kernels::query::{ShapeIds, ShapeSources};
use gridray_kernels::scene_view::SceneView;

use super::frame::Frame;
use super::packed_scene::PackedScene;
use super::shading::DeviceShading;
use crate::accel::{BuildOptions, DeviceAccel};
use crate::device::{Device, DeviceError, Mirror, Stream};
use crate::scene::Channel;

/// Each `set_` method uploads only the arrays that differ from those that the device holds, and has
/// finished with them when it returns, so any stream may use the scene next. After one has failed,
/// calling it again repairs the scene.
pub struct DeviceScene {
    pub accel: DeviceAccel,
    pub(super) shading: DeviceShading,
    ids: Mirror<ShapeIds>,
    triangle_normals: Mirror<[f32; 3]>,
    exact_centers: Mirror<[f64; 3]>,
    /// The scene whose geometry it holds.
    current: Weak<PackedScene>,
    /// Whether a caller's stream, or a graph recorded from one, may be reading it.
    is_lent: AtomicBool,
}

/// What a query needs beside the geometry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub ids: bool,
    pub normals: bool,
    pub materials: bool,
    pub uvs: bool,
}

impl std::ops::BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            ids: self.ids | other.ids,
            normals: self.normals | other.normals,
            materials: self.materials | other.materials,
            uvs: self.uvs | other.uvs,
        }
    }
}

impl DeviceScene {
    /// It holds nothing until [`DeviceScene::set_geometry`] or [`DeviceScene::set_frame`].
    pub fn new(device: &Arc<dyn Device>, options: BuildOptions) -> Self {
        Self {
            accel: DeviceAccel::new(device, options),
            shading: DeviceShading::new(device),
            ids: Mirror::new(device),
            triangle_normals: Mirror::new(device),
            exact_centers: Mirror::new(device),
            current: Weak::new(),
            is_lent: AtomicBool::new(false),
        }
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        self.accel.device()
    }

    /// Takes a scene's shapes, and builds their grid if any has changed.
    pub fn set_geometry(&mut self, scene: &Arc<PackedScene>) -> Result<(), DeviceError> {
        if self.current.as_ptr() != Arc::as_ptr(scene) {
            self.wait_for_borrowers()?;
            self.current = Weak::new();
            self.accel.update(scene.geometry(), &scene.plan)?;
            self.current = Arc::downgrade(scene);
        }
        Ok(())
    }

    /// Takes all that a frame's picture needs: its shapes, materials and lights.
    pub fn set_frame(&mut self, frame: &Frame) -> Result<(), DeviceError> {
        let is_textured = !frame.scene.materials().textures.list.is_empty();
        self.set_parts(
            &frame.scene,
            Needs {
                materials: true,
                uvs: is_textured,
                ..Needs::default()
            },
        )?;
        let materials = frame.scene.materials();
        if materials.need_albedos(frame.settings.integrator) {
            self.shading.albedos.update(&materials.albedos)?;
        }
        self.shading.set_lights(&frame.lights)
    }

    /// The channels of a frame's overlay, if it has one.
    pub fn draw_overlay(&mut self, frame: &Frame) -> Result<Vec<Channel>, DeviceError> {
        if frame.overlay.is_empty() {
            return Ok(Vec::new());
        }
        self.set_frame(frame)?;
        let frustum = frame.view.frustum().expect("the frame was made from it");
        let channels = (frame.overlay).draw(
            (self, &frame.scene),
            (&frustum, frame.camera),
            frame.settings.size,
        );
        self.set_frame(frame).and(channels)
    }

    pub(super) fn set_parts(
        &mut self,
        scene: &Arc<PackedScene>,
        needs: Needs,
    ) -> Result<(), DeviceError> {
        self.set_geometry(scene)?;
        if needs.ids {
            self.ids.update(scene.ids())?;
        }
        if needs.normals {
            self.triangle_normals.update(scene.triangle_normals())?;
            self.exact_centers.update(scene.exact_centers())?;
        }
        if needs.materials {
            self.shading.set_materials(scene.materials())?;
        }
        if needs.uvs {
            self.shading.corner_uvs.update(scene.corner_uvs())?;
        }
        Ok(())
    }

    /// The device memory that its arrays take.
    pub fn bytes(&self) -> u64 {
        let sources = self.ids.bytes() + self.triangle_normals.bytes() + self.exact_centers.bytes();
        self.accel.bytes() + self.shading.bytes() + sources
    }

    /// The scene as kernels see it.
    pub fn view(&self) -> SceneView<'_> {
        self.shading.view(self.accel.view(), self.accel.surfaces())
    }

    /// The lights of the latest frame as kernels see them.
    pub fn lights<'a>(&'a self, frame: &Frame) -> gridray_kernels::lights::Lights<'a> {
        self.shading.lights(&frame.lights)
    }

    /// Where the shapes came from, as far as queries have needed that.
    pub fn sources(&self) -> ShapeSources<'_> {
        ShapeSources {
            ids: self.ids.slice(),
            triangle_normals: self.triangle_normals.slice(),
            sphere_centers: self.exact_centers.slice(),
        }
    }

    /// Notes that `stream` reads the scene, so that nothing is changed or freed under it.
    pub(super) fn note_reader(&self, stream: &dyn Stream) {
        self.is_lent.fetch_or(stream.is_borrowed(), Relaxed);
    }

    /// A graph may be replayed on any stream at any time, so only the whole device can be waited for.
    fn wait_for_borrowers(&self) -> Result<(), DeviceError> {
        match self.is_lent.load(Relaxed) {
            true => self.device().wait_until_idle(),
            false => Ok(()),
        }
    }
}

impl Drop for DeviceScene {
    fn drop(&mut self) {
        // After a fault nothing runs any more.
        let _ = self.wait_for_borrowers();
    }
}
