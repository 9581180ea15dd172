//! A scene that lives on a device, and changes in parts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use gridray_kernels::camera::{Camera, Stack};
use gridray_kernels::instance::{InstancedScene, Prototype};
use gridray_kernels::math::wide::Affine;
use gridray_kernels::query::{Copies, PrimitiveTree, ShapeIds, ShapeSources};
use gridray_kernels::scene_view::SceneView;
use gridray_kernels::shapes::Bounds;
use gridray_kernels::slice::Slice;

use super::frame::Frame;
use super::packed_scene::PackedScene;
use super::shading::{DeviceShading, PackedMaterials};
use super::top_level::DeviceTopLevel;
use crate::accel::{BuildOptions, DeviceAccel, GridSummary, RenderSpace};
use crate::device::{Buffer, Device, DeviceError, Mirror, Stream};
use crate::scene::Channel;

/// Each `set_` method uploads only the arrays that differ from those that the device holds, and has
/// finished with them when it returns, so any stream may use the scene next. After one has failed,
/// calling it again repairs the scene.
pub struct DeviceScene {
    /// The upper level of pictures, and its poses. It refers to the arrays below.
    top: Option<(DeviceTopLevel, Buffer<Affine>)>,
    /// There is at least one.
    parts: Vec<DevicePart>,
    pub(super) shading: DeviceShading,
    copies: Mirror<Copies>,
    cameras: Mirror<Camera>,
    /// The grids that have been built, and the time that they took on the device's clock.
    pub builds: (usize, Duration),
    /// The scene whose geometry it holds.
    current: Weak<PackedScene>,
    /// Whether a caller's stream, or a graph recorded from one, may be reading it.
    is_lent: AtomicBool,
}

struct DevicePart {
    accel: DeviceAccel,
    ids: Mirror<ShapeIds>,
    triangle_normals: Mirror<[f32; 3]>,
    exact_centers: Mirror<[f64; 3]>,
}

impl DevicePart {
    fn new(device: &Arc<dyn Device>, options: BuildOptions) -> Self {
        Self {
            accel: DeviceAccel::new(device, options),
            ids: Mirror::new(device),
            triangle_normals: Mirror::new(device),
            exact_centers: Mirror::new(device),
        }
    }

    fn bytes(&self) -> u64 {
        self.accel.bytes()
            + self.ids.bytes()
            + self.triangle_normals.bytes()
            + self.exact_centers.bytes()
    }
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
            top: None,
            parts: vec![DevicePart::new(device, options)],
            shading: DeviceShading::new(device),
            copies: Mirror::new(device),
            cameras: Mirror::new(device),
            builds: (0, Duration::ZERO),
            current: Weak::new(),
            is_lent: AtomicBool::new(false),
        }
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        self.accel().device()
    }

    /// That of the first part, which is all unless the scene has slots.
    pub fn accel(&self) -> &DeviceAccel {
        &self.parts[0].accel
    }

    pub fn accel_mut(&mut self) -> &mut DeviceAccel {
        &mut self.parts[0].accel
    }

    /// The size of all its grids together.
    pub fn grid_summary(&self) -> GridSummary {
        let summaries = self.parts.iter().map(|part| part.accel.grid().summary());
        summaries
            .reduce(GridSummary::with)
            .expect("there is a part")
    }

    /// Takes a scene's shapes, and builds the grids of those that have changed.
    pub fn set_geometry(&mut self, scene: &Arc<PackedScene>) -> Result<(), DeviceError> {
        if self.current.as_ptr() != Arc::as_ptr(scene) {
            self.wait_for_borrowers()?;
            (self.current, self.top) = (Weak::new(), None);
            let (device, mut options) = (Arc::clone(self.device()), self.accel().options);
            options.keeps_scratch = false;
            (self.parts).resize_with(scene.parts.len(), || DevicePart::new(&device, options));
            self.shading.set_part_count(scene.parts.len());
            for (own, part) in self.parts.iter_mut().zip(&scene.parts) {
                if let Some(time) = own.accel.update(&part.geometry, &part.plan)? {
                    self.builds = (self.builds.0 + 1, self.builds.1 + time);
                }
            }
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
        self.cameras.update(&frame.stack)?;
        self.shading.set_lights(&frame.lights)?;
        self.set_top_level(&frame.scene)
    }

    /// Takes other materials for the scene that it is set to.
    pub(super) fn set_materials(
        &mut self,
        scene: &PackedScene,
        materials: &PackedMaterials,
    ) -> Result<(), DeviceError> {
        self.shading.set_materials(materials)?;
        self.set_top_level(scene)
    }

    /// Builds the upper level if the scene needs one, and tells it where the parts' arrays are now.
    fn set_top_level(&mut self, scene: &PackedScene) -> Result<(), DeviceError> {
        let Some(slots) = scene.slots() else {
            return Ok(());
        };
        // SAFETY: only the lifetimes change, and each change of an array comes here before the next launch.
        let records = unsafe {
            std::mem::transmute::<Vec<Prototype>, Vec<Prototype<'static>>>(self.prototypes(scene))
        };
        if let Some((top, _)) = &mut self.top {
            return top.records.write(0, &records);
        }
        let (device, members) = (self.device(), std::slice::from_ref(&slots.members));
        let mut top = DeviceTopLevel::new(device, &records, members, scene.space().center.into())?;
        let poses = Buffer::from_slice(device, &slots.poses)?;
        top.place(poses.slice(), true, device.stream())?;
        device.stream().synchronize()?;
        self.top = Some((top, poses));
        Ok(())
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
            (&frustum, frame.camera, frame.space),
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
        if needs.materials {
            self.shading.set_materials(scene.materials())?;
        }
        if needs.ids {
            self.copies.update(scene.copies())?;
        }
        for (index, part) in self.parts.iter_mut().enumerate() {
            if needs.ids {
                part.ids.update(scene.ids(index))?;
            }
            if needs.normals {
                part.triangle_normals
                    .update(scene.triangle_normals(index))?;
                part.exact_centers.update(scene.exact_centers(index))?;
            }
            if needs.uvs {
                self.shading
                    .set_corner_uvs(index, scene.corner_uvs(index))?;
            }
        }
        Ok(())
    }

    /// The device memory that its arrays take.
    pub fn bytes(&self) -> u64 {
        let top = self
            .top
            .as_ref()
            .map_or(0, |(top, poses)| top.bytes() + poses.bytes());
        self.parts.iter().map(DevicePart::bytes).sum::<u64>() + self.shading.bytes() + top
    }

    /// The first part as kernels see it.
    pub fn view(&self) -> SceneView<'_> {
        self.part_view(0)
    }

    pub(super) fn part_view(&self, part: usize) -> SceneView<'_> {
        let accel = &self.parts[part].accel;
        self.shading.view(part, accel.view(), accel.surfaces())
    }

    /// The latest frame's scene as kernels see it from a render space, if it has slots.
    pub(super) fn instanced(&self, space: &RenderSpace) -> Option<InstancedScene<'_>> {
        let (top, poses) = self.top.as_ref()?;
        Some(InstancedScene {
            top: top.view(poses.slice(), Slice::from_slice(&[]), 1),
            space: space.for_kernels(),
            shared: self.view(),
        })
    }

    /// One part, without the bounds that an upper level needs.
    pub fn prototype(&self, index: usize) -> Prototype<'_> {
        let part = &self.parts[index];
        Prototype {
            scene: self.part_view(index),
            sources: ShapeSources {
                ids: part.ids.slice(),
                triangle_normals: part.triangle_normals.slice(),
                sphere_centers: part.exact_centers.slice(),
                copies: self.copies.slice(),
            },
            space: part.accel.space().for_kernels(),
            bounds: Bounds::empty(),
            tree: PrimitiveTree::none(),
        }
    }

    /// All parts of the scene that it is set to, for an upper level.
    pub(super) fn prototypes(&self, scene: &PackedScene) -> Vec<Prototype<'_>> {
        let whole = || {
            scene
                .source()
                .geometry
                .bounds()
                .map(|it| scene.space().bounds(&it))
        };
        let bounds = scene
            .slots()
            .map_or_else(|| Vec::from_iter(whole()), |slots| slots.bounds.clone());
        let with_bounds = |(index, bounds)| Prototype {
            bounds,
            ..self.prototype(index)
        };
        bounds.into_iter().enumerate().map(with_bounds).collect()
    }

    pub(super) fn stack(&self, frame: &Frame) -> Stack<'_> {
        Stack {
            cameras: self.cameras.slice(),
            rows: frame.settings.size[1] / frame.stack.len().max(1) as u32,
        }
    }

    /// The lights of the latest frame as kernels see them.
    pub fn lights<'a>(&'a self, frame: &Frame) -> gridray_kernels::lights::Lights<'a> {
        self.shading.lights(&frame.lights)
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
