//! What a caller has added to a scene, as it was given.

use std::collections::BTreeMap;
use std::collections::HashMap;
use std::sync::Arc;

use gridray_kernels::math::wide::{self, Affine};
use gridray_kernels::mesh::Vertex;

use super::mesh::DeviceMesh;
use crate::device::{Buffer, Device, DeviceError};
use crate::engine::arguments::{QueryError, refuse};
use crate::scene::limits::MAX_PRIMITIVES;
use crate::scene::{
    Geometry, Instance, Material, NO_INDEX, Prototype, Scene, Sphere, Transform, Triangle,
    is_worth_instancing,
};

/// Where a mesh goes, and what it is there.
#[derive(Clone, Debug)]
pub struct Placement {
    pub pose: Affine,
    pub is_moving: bool,
    /// `None` is all worlds.
    pub worlds: Option<Vec<u32>>,
    pub label: i32,
    pub material: Material,
}

/// One mesh, however often it was added.
pub struct Source {
    /// The caller's, whose address names it.
    _given: Arc<DeviceMesh>,
    /// The same on the scene's device.
    pub mesh: Arc<DeviceMesh>,
    /// Where its vertices are now, if they may move.
    pub moved: Option<Buffer<Vertex>>,
}

pub struct Added {
    pub source: usize,
    pub pose: Affine,
    /// Its place among the moving instances.
    pub mover: Option<u32>,
    pub worlds: Option<Vec<u32>>,
    pub label: i32,
    pub material: u32,
}

impl Added {
    /// Whether it is the same in all worlds.
    pub fn is_shared(&self) -> bool {
        self.mover.is_none() && self.worlds.is_none()
    }
}

#[derive(Default)]
pub struct Contents {
    pub sources: Vec<Source>,
    source_of: HashMap<usize, usize>,
    pub instances: Vec<Added>,
    pub materials: Vec<Material>,
    pub movers: u32,
}

impl Contents {
    pub fn source_of(&self, mesh: &Arc<DeviceMesh>) -> Option<usize> {
        self.source_of.get(&Arc::as_ptr(mesh).addr()).copied()
    }

    /// Adds nothing if it fails.
    pub fn add(
        &mut self,
        device: &Arc<dyn Device>,
        (mesh, is_deformable): (&Arc<DeviceMesh>, bool),
        placement: Placement,
        worlds: u32,
    ) -> Result<(), QueryError> {
        let Placement {
            pose,
            is_moving,
            worlds: mut own_worlds,
            label,
            material,
        } = placement;
        if !pose
            .linear
            .iter()
            .chain([&pose.translation])
            .chain(&wide::inverse(&pose.linear))
            .all(|row| wide::is_finite(*row))
        {
            return refuse("pose must be finite and have an inverse");
        } else if let Some(wrong) = own_worlds.iter().flatten().find(|&&world| world >= worlds) {
            return refuse(format!(
                "worlds must be from 0 to {}, not {wrong}",
                worlds - 1
            ));
        }
        let slots = (self.instances.len() + 1)
            .max((self.movers as usize + usize::from(is_moving)) * worlds as usize);
        if slots > MAX_PRIMITIVES / 4 {
            return refuse(format!(
                "the worlds would hold {slots} instances, and the limit is {}",
                MAX_PRIMITIVES / 4
            ));
        }
        if let Some(worlds) = &mut own_worlds {
            worlds.sort_unstable();
            worlds.dedup();
        }
        let source = match self.source_of(mesh) {
            Some(source) => source,
            None => self.add_source(device, mesh)?,
        };
        if is_deformable {
            self.make_deformable(source)?;
        }
        if self.materials.last() != Some(&material) {
            self.materials.push(material);
        }
        let (mover, material) = (
            is_moving.then_some(self.movers),
            self.materials.len() as u32 - 1,
        );
        self.instances.push(Added {
            source,
            pose,
            mover,
            worlds: own_worlds,
            label,
            material,
        });
        self.movers += u32::from(is_moving);
        Ok(())
    }

    fn add_source(
        &mut self,
        device: &Arc<dyn Device>,
        given: &Arc<DeviceMesh>,
    ) -> Result<usize, DeviceError> {
        let is_here = given.vertices.device().location() == device.location();
        let mesh = if is_here {
            Arc::clone(given)
        } else {
            Arc::new(given.copy_to(device)?)
        };
        self.source_of
            .insert(Arc::as_ptr(given).addr(), self.sources.len());
        self.sources.push(Source {
            _given: Arc::clone(given),
            mesh,
            moved: None,
        });
        Ok(self.sources.len() - 1)
    }

    pub fn make_deformable(&mut self, source: usize) -> Result<(), DeviceError> {
        let Source { mesh, moved, .. } = &mut self.sources[source];
        if moved.is_none() {
            *moved = Some(mesh.vertices.try_clone()?);
        }
        Ok(())
    }

    /// The file's scene and the instances of one world, as one scene. `poses` are those of that
    /// world's moving instances.
    pub fn snapshot(
        &self,
        file: &Scene,
        world: u32,
        poses: &[Affine],
    ) -> Result<Scene, QueryError> {
        let is_here = |added: &Added| {
            added
                .worlds
                .as_ref()
                .is_none_or(|worlds| worlds.contains(&world))
        };
        let mut scene = file.clone();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for added in &self.instances {
            let transform = transform(
                &added
                    .mover
                    .map_or(added.pose, |mover| poses[mover as usize]),
            );
            let object = scene.geometry.objects.len() as u32;
            scene.geometry.objects.push(format!("instance {object}"));
            if is_here(added) && transform.is_invertible() {
                let instance = Instance {
                    transform,
                    object,
                    copy: 0,
                };
                groups
                    .entry((added.source, added.material))
                    .or_default()
                    .push(instance);
            }
        }
        let (geometries, mut copied) = (
            self.sources
                .iter()
                .map(Source::geometry)
                .collect::<Result<Vec<_>, _>>()?,
            0,
        );
        for ((source, own_material), instances) in groups {
            let mut shapes = geometries[source].clone();
            shapes.remove_non_finite();
            shapes.relabel(|material, _, _| *material = file.materials.len() as u32 + own_material);
            let (count, copies) = (shapes.primitive_count(), instances.len());
            let prototypes = Vec::from_iter((count > 0).then_some(Prototype { shapes, instances }));
            let mut part = Geometry {
                prototypes,
                ..Geometry::default()
            };
            if !is_worth_instancing(count, copies, copied) {
                (part, copied) = (part.flattened(), copied + count * (copies - 1));
            }
            scene.geometry.append_shapes(part);
        }
        scene.materials.extend_from_slice(&self.materials);
        Ok(scene)
    }
}

pub fn transform(pose: &Affine) -> Transform {
    Transform {
        linear: nalgebra::Matrix3::from(pose.linear).transpose(),
        translation: pose.translation.into(),
    }
}

impl Source {
    pub fn vertices(&self) -> &Buffer<Vertex> {
        self.moved.as_ref().unwrap_or(&self.mesh.vertices)
    }

    fn geometry(&self) -> Result<Geometry, DeviceError> {
        let (mesh, vertices) = (&self.mesh, self.vertices().to_vec()?.into_iter());
        let mut geometry = Geometry::default();
        if mesh.is_spheres {
            let sphere = |(face, Vertex { position, radius })| Sphere {
                center: position.into(),
                radius,
                material: 0,
                object: 0,
                face,
            };
            let color = |Vertex {
                             position: [red, green, blue],
                             ..
                         }| [red as f32, green as f32, blue as f32, 1.0];
            geometry.spheres = (0..).zip(vertices).map(sphere).collect();
            geometry.sphere_colors = mesh.colors.to_vec()?.into_iter().map(color).collect();
        } else {
            let triangle = |(index, corners): (u32, _)| Triangle {
                corners,
                normals: [NO_INDEX; 3],
                material: 0,
                object: 0,
                face: index >> u32::from(mesh.has_quads),
            };
            geometry.positions = vertices.map(|vertex| vertex.position.into()).collect();
            geometry.triangles = (0..).zip(mesh.triangles.to_vec()?).map(triangle).collect();
        }
        Ok(geometry)
    }
}
