//! Turning meshes that stand still into prototypes: one if a grid resolves them, else one for each cluster.

use std::sync::Arc;

use gridray_kernels::math::wide::{self, Affine};
use gridray_kernels::mesh::{Piece, Vertex};
use gridray_kernels::shapes::{self, Outlier, TriangleSource};
use nalgebra::Point3;
use rayon::prelude::*;

use super::mesh::DeviceMesh;
use super::prototype::{Bundle, DevicePrototype, Extent};
use crate::accel::clusters::{self, FEW};
use crate::accel::outliers::{MOST_OUTLIERS, plain_outlier, plane, with_sphere};
use crate::accel::{GridBuilder, RenderSpace, SAMPLES};
use crate::device::{Buffer, Device, DeviceError};
use crate::scene::Bounds;

/// A mesh that is not empty, in its place. Spheres must be scaled evenly.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub mesh: &'a DeviceMesh,
    pub pose: Affine,
    pub instance: u32,
    pub material: u32,
}

impl Placed<'_> {
    fn scale(&self) -> f64 {
        wide::uniform_scale(&self.pose.linear).unwrap_or(1.0)
    }

    /// # Safety
    /// As for [`DeviceMesh::piece`].
    unsafe fn piece(&self) -> Piece<'static> {
        Piece {
            pose: self.pose,
            scale: self.scale(),
            instance: self.instance,
            material: self.material,
            is_mirrored: wide::determinant(&self.pose.linear) < 0.0,
            // SAFETY: the caller's promise.
            ..unsafe { self.mesh.piece() }
        }
    }
}

pub struct Packer<'a> {
    pub device: &'a Arc<dyn Device>,
    pub builder: GridBuilder,
    /// The shapes of all prototypes, which share the memory for grids.
    pub all_shapes: u64,
}

impl Packer<'_> {
    /// The prototypes of some meshes. They have finished with the meshes when it returns.
    pub fn pack(&mut self, meshes: &mut [Placed]) -> Result<Vec<DevicePrototype>, DeviceError> {
        meshes.sort_by_key(|placed| placed.mesh.is_spheres);
        let mut bundle = Bundle::default();
        for placed in &*meshes {
            // SAFETY: a prototype that stands still reads its pieces only while it is built.
            bundle.push(unsafe { placed.piece() }, placed.mesh.primitives());
        }
        let mut prototype = DevicePrototype::new(self.device, &bundle)?;
        let Some(extent) = prototype.measure()? else {
            return Ok(Vec::new());
        };
        if !clusters::resolves(&extent.whole, extent.sample.iter().map(clusters::width)) {
            drop(prototype);
            return self.pack_clusters(meshes);
        }
        prototype.build(&extent, &[], self.all_shapes, &mut self.builder)?;
        Ok(vec![prototype])
    }

    fn pack_clusters(&mut self, meshes: &[Placed]) -> Result<Vec<DevicePrototype>, DeviceError> {
        let copies = meshes
            .iter()
            .map(HostCopy::read)
            .collect::<Result<Vec<_>, _>>()?;
        let (mut primitives, mut labels, mut first_label) = (Vec::new(), Vec::new(), 0);
        for (mesh, copy) in copies.iter().enumerate() {
            primitives.extend((0..copy.pairs.len() as u32).map(|own| (mesh as u32, own)));
            labels.extend(
                copy.components()
                    .into_iter()
                    .map(|label| first_label + label as usize),
            );
            first_label += copy.vertices.len();
        }
        let boxes: Vec<_> = (primitives.par_iter())
            .map(|&(mesh, own)| copies[mesh as usize].bounds(own))
            .collect();

        let pack = |cluster: Vec<u32>| {
            let members: Vec<_> = cluster
                .iter()
                .map(|&primitive| primitives[primitive as usize])
                .collect();
            let (mut bundle, mut lists) = (Bundle::default(), Vec::new());
            for run in members.chunk_by(|a, b| a.0 == b.0) {
                let mesh = run[0].0 as usize;
                let pairs =
                    Vec::from_iter(run.iter().map(|&(_, own)| copies[mesh].pairs[own as usize]));
                let list = Buffer::from_slice(self.device, &pairs)?;
                // SAFETY: as above, and the lists are kept until then.
                bundle.push(
                    unsafe {
                        Piece {
                            pairs: list.stored(),
                            ..meshes[mesh].piece()
                        }
                    },
                    list.len(),
                );
                lists.push(list);
            }
            let boxes: Vec<_> = cluster
                .iter()
                .map(|&primitive| boxes[primitive as usize])
                .collect();
            let (extent, left_out) = extent_of(&boxes);
            let space = RenderSpace::around(Some(&extent.in_grid));
            let outlier = |&index: &usize| {
                copies[members[index].0 as usize].outlier(members[index].1, index as u32, &space)
            };
            let mut prototype = DevicePrototype::new(self.device, &bundle)?;
            prototype.build(
                &extent,
                &Vec::from_iter(left_out.iter().map(outlier)),
                self.all_shapes,
                &mut self.builder,
            )?;
            Ok(prototype)
        };
        clusters::split(&boxes, &labels)
            .into_iter()
            .map(pack)
            .collect()
    }
}

/// The extent of a cluster's primitives, and which are outliers. Those get an equation, so a vast floor
/// is as exact near the scene's origin as the detail on it.
fn extent_of(boxes: &[Bounds]) -> (Extent, Vec<usize>) {
    let whole = boxes
        .iter()
        .copied()
        .reduce(Bounds::union)
        .expect("no cluster is empty");
    let mut outliers =
        Vec::from_iter((0..boxes.len()).filter(|&index| clusters::is_large(&boxes[index], &whole)));
    if outliers.len() > MOST_OUTLIERS
        || (boxes.len() > FEW && clusters::resolves(&whole, boxes.iter().map(clusters::width)))
    {
        outliers.clear();
    }
    let rest = || {
        (0..boxes.len())
            .filter(|index| !outliers.contains(index))
            .map(|index| boxes[index])
    };
    let in_grid = rest().reduce(Bounds::union).unwrap_or(whole);
    let sample = rest()
        .step_by(boxes.len().div_ceil(SAMPLES as usize))
        .collect();
    (
        Extent {
            whole,
            in_grid,
            sample,
        },
        outliers,
    )
}

/// A placed mesh on the host.
struct HostCopy {
    vertices: Vec<Vertex>,
    /// Empty for spheres.
    triangles: Vec<[u32; 3]>,
    /// In an order that does not depend on the device. A sphere is listed as a lone triangle would be.
    pairs: Vec<[TriangleSource; 2]>,
    is_mirrored: bool,
}

impl HostCopy {
    fn read(placed: &Placed) -> Result<Self, DeviceError> {
        let (mesh, scale) = (placed.mesh, placed.scale());
        let (mut vertices, mut pairs) = (mesh.vertices.to_vec()?, mesh.pairs.to_vec()?);
        for vertex in &mut vertices {
            *vertex = Vertex {
                position: placed.pose.point(vertex.position),
                radius: vertex.radius * scale,
            };
        }
        pairs.par_sort_unstable_by_key(|pair| pair[0].triangle());
        if mesh.is_spheres {
            pairs.extend((0..mesh.shapes()).map(|sphere| [TriangleSource::new(sphere, 0); 2]));
        }
        Ok(Self {
            vertices,
            triangles: mesh.triangles.to_vec()?,
            pairs,
            is_mirrored: wide::determinant(&placed.pose.linear) < 0.0,
        })
    }

    /// For each primitive, a vertex that stands for its connected piece.
    fn components(&self) -> Vec<u32> {
        if self.triangles.is_empty() {
            return (0..self.pairs.len() as u32).collect();
        }
        let points = Vec::from_iter(self.vertices.iter().map(|vertex| vertex.position));
        let roots = clusters::connect(
            &points,
            self.triangles
                .iter()
                .flat_map(|&[a, b, c]| [[a, b], [a, c]]),
        );
        self.pairs
            .iter()
            .map(|pair| roots[self.triangles[pair[0].triangle() as usize][0] as usize])
            .collect()
    }

    fn corners(&self, source: TriangleSource) -> [Point3<f64>; 3] {
        let [a, b, c] = self.triangles[source.triangle() as usize];
        (if self.is_mirrored {
            [a, c, b]
        } else {
            [a, b, c]
        })
        .map(|corner| self.vertices[corner as usize].position.into())
    }

    fn bounds(&self, primitive: u32) -> Bounds {
        if self.triangles.is_empty() {
            let Vertex { position, radius } = self.vertices[primitive as usize];
            return Bounds::of_point(position.into()).grown_by(radius);
        }
        let corners = self.pairs[primitive as usize].map(|source| self.corners(source));
        corners
            .as_flattened()
            .iter()
            .copied()
            .map(Bounds::of_point)
            .reduce(Bounds::union)
            .expect("it has corners")
    }

    /// One of its primitives, as primitive number `packed` of a prototype.
    fn outlier(&self, primitive: u32, packed: u32, space: &RenderSpace) -> Outlier {
        let Bounds { min, max } = self.bounds(primitive);
        let outlier = plain_outlier(
            packed,
            shapes::Bounds {
                min: space.point(min),
                max: space.point(max),
            },
        );
        if self.triangles.is_empty() {
            let Vertex { position, radius } = self.vertices[primitive as usize];
            return with_sphere(outlier, space.exact(position.into()), radius * space.scale);
        }
        let surfaces = self.pairs[primitive as usize]
            .map(|source| plane(self.corners(source).map(|corner| space.exact(corner))));
        Outlier {
            surfaces,
            ..outlier
        }
    }
}
