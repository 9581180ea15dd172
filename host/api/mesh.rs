//! Meshes and spheres that are placed in a tracer's worlds.

use std::fmt;
use std::sync::Arc;

use gridray_kernels::math::wide::Affine;
use nalgebra::Matrix4;

use super::{Error, Material, Result, Stream, check};
use crate::device::{Array, DeviceError};
use crate::engine::{self, DeviceMesh, Values};

/// A copy of some triangles or spheres on a device, which any number of instances share. Nothing in it is
/// welded, reordered or left out, and it may be empty. Clones are the same mesh.
///
/// The arrays that it is made of lie on the host or on the stream's GPU. Making it waits for that stream.
#[derive(Clone)]
pub struct Mesh {
    pub(super) inner: Arc<DeviceMesh>,
    pub(super) is_deformable: bool,
}

impl Mesh {
    /// `vertices` have the shape `(V, 3)`, and `faces` the shape `(F, 3)` or `(F, 4)`. The outside is where
    /// the corners run counter-clockwise. Quad `f` becomes the triangles `2 f` and `2 f + 1`.
    ///
    /// # Errors
    /// An array has the wrong shape or type, a vertex is not finite, or an index is out of range.
    pub fn new<'a>(
        vertices: impl Into<Array<'a>>,
        faces: impl Into<Array<'a>>,
        stream: &Stream,
    ) -> Result<Self> {
        stream.synchronize()?;
        Self::wrap(DeviceMesh::of_faces(
            &stream.device,
            vertices.into(),
            faces.into(),
        ))
    }

    /// Exact spheres with `centers` of shape `(N, 3)`. Any `colors` have that shape too, are from 0 to 1,
    /// and multiply the material's.
    ///
    /// # Errors
    /// An array has the wrong shape or type, or a number is out of range.
    pub fn spheres<'a>(
        centers: impl Into<Array<'a>>,
        radii: impl Into<Values<'a>>,
        colors: Option<Array>,
        stream: &Stream,
    ) -> Result<Self> {
        stream.synchronize()?;
        Self::wrap(DeviceMesh::of_spheres(
            &stream.device,
            centers.into(),
            radii.into(),
            colors,
        ))
    }

    fn wrap(mesh: std::result::Result<DeviceMesh, engine::QueryError>) -> Result<Self> {
        Ok(Self {
            inner: Arc::new(mesh.map_err(Error::query)?),
            is_deformable: false,
        })
    }

    /// Whether [`Tracer::set_vertices`](super::Tracer::set_vertices) may move its vertices. Such a mesh
    /// gets a grid that is far quicker to build, and slower to trace.
    #[must_use]
    pub fn deformable(self, is_deformable: bool) -> Self {
        Self {
            is_deformable,
            ..self
        }
    }

    /// The vertices or centres that it was made with.
    ///
    /// # Errors
    /// The device fails.
    pub fn vertices(&self) -> Result<Vec<[f64; 3]>> {
        read(self.inner.vertices.to_vec(), |vertex| vertex.position)
    }

    /// The corners of each triangle; none for spheres.
    ///
    /// # Errors
    /// The device fails.
    pub fn triangles(&self) -> Result<Vec<[u32; 3]>> {
        self.inner.triangles.to_vec().map_err(Error::device)
    }

    /// The radius of each sphere.
    ///
    /// # Errors
    /// The device fails.
    pub fn radii(&self) -> Result<Vec<f64>> {
        read(self.inner.vertices.to_vec(), |vertex| vertex.radius)
    }

    /// The colour of each sphere, if they have any.
    ///
    /// # Errors
    /// The device fails.
    pub fn colors(&self) -> Result<Vec<[f64; 3]>> {
        read(self.inner.colors.to_vec(), |color| color.position)
    }
}

fn read<T, U>(
    items: std::result::Result<Vec<T>, DeviceError>,
    part: impl Fn(T) -> U,
) -> Result<Vec<U>> {
    Ok(items
        .map_err(Error::device)?
        .into_iter()
        .map(part)
        .collect())
}

impl fmt::Debug for Mesh {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.inner.is_spheres {
            "spheres"
        } else {
            "triangles"
        };
        write!(formatter, "Mesh({} {kind})", self.inner.shapes())
    }
}

/// Where [`Tracer::add`](super::Tracer::add) puts a mesh, and what it is there.
#[derive(Clone, Debug)]
#[must_use]
pub struct Placement {
    pose: Matrix4<f64>,
    is_moving: bool,
    worlds: Option<Vec<u32>>,
    label: i32,
    material: Material,
}

impl Default for Placement {
    fn default() -> Self {
        Self {
            pose: Matrix4::identity(),
            is_moving: false,
            worlds: None,
            label: 0,
            material: Material::default(),
        }
    }
}

impl Placement {
    /// Where the mesh stands, for good and in all worlds, with the label 0 and the default material.
    pub fn new() -> Self {
        Self::default()
    }

    /// An affine map of column vectors. It may scale, shear and mirror.
    pub fn pose(self, pose: Matrix4<f64>) -> Self {
        Self { pose, ..self }
    }

    /// Whether [`Tracer::set_poses`](super::Tracer::set_poses) gives it a pose in each world.
    pub fn moving(self, is_moving: bool) -> Self {
        Self { is_moving, ..self }
    }

    /// Puts it in these worlds only.
    pub fn worlds(self, worlds: impl IntoIterator<Item = u32>) -> Self {
        Self {
            worlds: Some(worlds.into_iter().collect()),
            ..self
        }
    }

    /// What [`Field::Label`](crate::Field::Label) tells of it.
    pub fn label(self, label: i32) -> Self {
        Self { label, ..self }
    }

    /// What its surface is made of.
    pub fn material(self, material: Material) -> Self {
        Self { material, ..self }
    }

    pub(super) fn checked(&self) -> Result<engine::Placement> {
        let (rows, last): ([[f64; 4]; 4], _) = (self.pose.transpose().into(), [0.0, 0.0, 0.0, 1.0]);
        let is_affine = rows[3]
            .iter()
            .zip(last)
            .all(|(found, wanted)| (found - wanted).abs() < 1e-5);
        check::that(
            is_affine,
            "the last row of pose",
            "0, 0, 0, 1, for a matrix that multiplies column vectors",
            rows[3],
        )?;
        Ok(engine::Placement {
            pose: Affine {
                linear: [0, 1, 2].map(|row| [0, 1, 2].map(|column| rows[row][column])),
                translation: [0, 1, 2].map(|row| rows[row][3]),
            },
            is_moving: self.is_moving,
            worlds: self.worlds.clone(),
            label: self.label,
            material: self.material.checked()?.clone(),
        })
    }
}
