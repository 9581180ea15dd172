//! Choosing the prototypes and instances for what was added, and building them.

use std::ops::Range;
use std::sync::Arc;

use gridray_kernels::instance::Member;
use gridray_kernels::math::wide::{self, Affine};
use gridray_kernels::mesh::Piece;
use gridray_kernels::query::ShapeIds;

use super::bundles::{Packer, Placed};
use super::contents::{Added, Contents};
use super::prototype::{Bundle, DevicePrototype};
use crate::accel::{GridBuilder, GridOptions};
use crate::device::{Buffer, Device, DeviceError};
use crate::engine::packed_scene::PackedScene;
use crate::engine::shading::DeviceShading;
use crate::scene::Scene;
use crate::scene::limits::MAX_PRIMITIVES;

/// One grid traces faster than two levels, so copies that stand still are packed side by side while that
/// adds no more shapes than this.
const MOST_COPIED_SHAPES: u64 = 4 << 20;

/// The lower level of what was added. The parts of the file's scene are the prototypes after these.
pub struct Built {
    pub prototypes: Vec<DevicePrototype>,
    /// The prototypes that stand where they are, and are the same in all worlds.
    pub flat: Range<usize>,
    /// The prototypes of each source; none if it is empty, or all its instances are among the flat ones.
    pub of_source: Vec<Range<usize>>,
    is_flat: Vec<bool>,
    pub shading: DeviceShading,
    /// The label of each instance; empty if all are 0.
    pub labels: Buffer<u32>,
}

impl Built {
    /// `first` is the number of the first added instance. The contents must outlive the result.
    pub fn new(
        device: &Arc<dyn Device>,
        contents: &Contents,
        first: u32,
    ) -> Result<Self, DeviceError> {
        let Contents {
            sources, instances, ..
        } = contents;
        let is_flat = choose_flat(contents);
        let mut is_instanced = vec![false; sources.len()];
        let mut flat = Vec::new();
        for ((number, added), &is_flat) in (first..).zip(instances).zip(&is_flat) {
            let mesh = &*sources[added.source].mesh;
            match (mesh.shapes(), is_flat) {
                (0, _) => {}
                (_, true) => flat.push(Placed {
                    mesh,
                    pose: added.pose,
                    instance: number,
                    material: added.material,
                }),
                (_, false) => is_instanced[added.source] = true,
            }
        }
        let instanced = sources
            .iter()
            .zip(&is_instanced)
            .filter(|(_, is_instanced)| **is_instanced)
            .map(|(source, _)| &*source.mesh);
        let all_shapes = flat
            .iter()
            .map(|placed| placed.mesh)
            .chain(instanced)
            .map(|mesh| u64::from(mesh.shapes()))
            .sum();

        let mut packer = Packer {
            device,
            builder: GridBuilder::new(device),
            all_shapes,
        };
        let mut prototypes = if flat.is_empty() {
            Vec::new()
        } else {
            packer.pack(&mut flat)?
        };
        let (flat, mut of_source) = (0..prototypes.len(), Vec::new());
        for (source, is_instanced) in sources.iter().zip(is_instanced) {
            let (start, mesh) = (prototypes.len(), &*source.mesh);
            match &source.moved {
                _ if !is_instanced => {}
                None => prototypes.extend(packer.pack(&mut [Placed {
                    mesh,
                    pose: Affine::IDENTITY,
                    instance: 0,
                    material: 0,
                }])?),
                Some(moved) => {
                    let mut bundle = Bundle::default();
                    // SAFETY: the caller keeps the contents.
                    bundle.push(
                        unsafe {
                            Piece {
                                vertices: moved.stored(),
                                ..mesh.piece()
                            }
                        },
                        mesh.primitives(),
                    );
                    let mut prototype = DevicePrototype::new(device, &bundle)?;
                    let extent = prototype.measure()?;
                    prototype.make_deformable(extent.as_ref())?;
                    prototypes.push(prototype);
                }
            }
            of_source.push(start..prototypes.len());
        }

        let (mut shading, mut labels) = (DeviceShading::new(device), Buffer::empty(device));
        if !instances.is_empty() {
            let materials = Scene {
                materials: contents.materials.clone(),
                ..Scene::default()
            };
            shading
                .set_materials(PackedScene::new(materials, GridOptions::default()).materials())?;
        }
        if instances.iter().any(|added| added.label != 0) {
            let own = instances.iter().map(|added| added.label.cast_unsigned());
            labels.assign(&Vec::from_iter((0..first).map(|_| 0).chain(own)))?;
        }
        Ok(Self {
            prototypes,
            flat,
            of_source,
            is_flat,
            shading,
            labels,
        })
    }

    /// The members of the shared tree, and then of each world's own if any world has some. `pose_of` gives
    /// the index of an added instance's pose in a world; the pose at 0 is the identity.
    pub fn members(
        &self,
        contents: &Contents,
        first: u32,
        worlds: u32,
        pose_of: impl Fn(usize, u32) -> u32,
    ) -> Vec<Vec<Member>> {
        let member = |prototype: usize| Member {
            first_ids: ShapeIds::ZERO,
            prototype: prototype as u32,
            pose: 0,
            first_material: 0,
            padding: 0,
        };
        let mut trees = vec![Vec::from_iter(self.flat.clone().map(member))];
        if !contents.instances.iter().all(Added::is_shared) {
            trees.resize(1 + worlds as usize, Vec::new());
        }
        for (index, added) in contents
            .instances
            .iter()
            .enumerate()
            .filter(|&(index, _)| !self.is_flat[index])
        {
            let number = first + index as u32;
            let first_ids = ShapeIds {
                object: number,
                instance: number,
                ..ShapeIds::ZERO
            };
            let mut enter = |tree: u32, world: u32| {
                let own = |prototype| Member {
                    first_ids,
                    pose: pose_of(index, world),
                    first_material: added.material,
                    ..member(prototype)
                };
                trees[tree as usize].extend(self.of_source[added.source].clone().map(own));
            };
            match &added.worlds {
                _ if added.is_shared() => enter(0, 0),
                Some(own) => own.iter().for_each(|&world| enter(1 + world, world)),
                None => (0..worlds).for_each(|world| enter(1 + world, world)),
            }
        }
        trees
    }

    pub fn bytes(&self) -> u64 {
        self.prototypes
            .iter()
            .map(DevicePrototype::bytes)
            .sum::<u64>()
            + self.shading.bytes()
            + self.labels.bytes()
    }
}

/// For each instance, whether it is packed where it stands. The sources whose copies cost least come first.
fn choose_flat(
    Contents {
        sources, instances, ..
    }: &Contents,
) -> Vec<bool> {
    let may_be_flat = |added: &Added| {
        let source = &sources[added.source];
        added.is_shared()
            && source.moved.is_none()
            && (!source.mesh.is_spheres || wide::uniform_scale(&added.pose.linear).is_some())
    };
    let mut copies = vec![0_u64; sources.len()];
    instances
        .iter()
        .filter(|added| may_be_flat(added))
        .for_each(|added| copies[added.source] += 1);
    let shapes = |source: usize| u64::from(sources[source].mesh.shapes());
    let copied = |source: usize| copies[source].saturating_sub(1) * shapes(source);
    let mut order = Vec::from_iter(0..sources.len());
    order.sort_by_key(|&source| copied(source));

    let (mut is_chosen, mut all_copied, mut all) = (vec![false; sources.len()], 0, 0);
    for source in order {
        (all_copied, all) = (
            all_copied + copied(source),
            all + copies[source] * shapes(source),
        );
        is_chosen[source] = all_copied <= MOST_COPIED_SHAPES && all <= MAX_PRIMITIVES as u64;
    }
    instances
        .iter()
        .map(|added| may_be_flat(added) && is_chosen[added.source])
        .collect()
}
