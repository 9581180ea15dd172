//! Placing meshes in a tracer's worlds, and moving them.

use nalgebra::{Matrix4, Point3};

use super::{Error, Mesh, Placement, Result, Stream, Tracer};
use crate::device::Array;
use crate::engine::{Poses, Wants};

/// Worlds share their coordinates and the scene that the tracer was made with, and never see each other.
///
/// ```
/// use gridray::nalgebra::Matrix4;
/// use gridray::{Device, Field, HitsMut, Mesh, Placement, Poses, Rays, Scene, Tracer};
///
/// let device = Device::auto();
/// let (mut tracer, stream) = (Tracer::with_worlds(&device, Scene::new(), 2)?, device.stream());
/// let ball = Mesh::spheres(&[[0.0_f32; 3]][..], 1.0, None, &stream)?;
/// tracer.add(&ball, &Placement::new().moving(true))?;
///
/// // One instance in each of two worlds.
/// let (places, turns) = ([[[0.0_f32, 0.0, 5.0]], [[0.0, 0.0, 8.0]]], [[1.0_f32, 0.0, 0.0, 0.0]]);
/// tracer.set_poses(Poses::Wxyz(places[..].into(), turns[..].into()), &stream)?;
///
/// let (rays, mut t) = (Rays::new(&[[0.0_f32; 3]][..], &[[0.0_f32, 0.0, 1.0]][..]), [0.0_f32; 2]);
/// tracer.intersect(&rays, HitsMut::new().with(Field::T, &mut t[..]), &stream)?;
/// assert_eq!(t, [4.0, 7.0]);
/// # Ok::<(), gridray::Error>(())
/// ```
impl Tracer {
    /// The number of worlds.
    pub fn worlds(&self) -> u32 {
        self.caster.worlds.count()
    }

    /// The number of instances: one for each object of the scene or each of its copies, and then those that were added.
    pub fn instances(&self) -> usize {
        self.packed.instance_count() + self.caster.worlds.added()
    }

    /// Adds an instance of a mesh, and returns its number. The next query builds what it needs, and any
    /// CUDA graph of this tracer's calls must then be recorded anew.
    ///
    /// # Errors
    /// The pose is not finite or has no inverse, or another number is out of range.
    pub fn add(&mut self, mesh: &Mesh, placement: &Placement) -> Result<u32> {
        self.caster
            .worlds
            .add((&mesh.inner, mesh.is_deformable), placement.checked()?)
            .map_err(Error::query)?;
        self.snapshot = None;
        Ok(self.instances() as u32 - 1)
    }

    /// Builds now what the first query would, and waits for that.
    ///
    /// # Errors
    /// The device fails or has too little memory.
    pub fn build(&mut self) -> Result<()> {
        let file = (&mut self.scheduler.first().scene, &self.packed);
        self.caster
            .worlds
            .prepare(file, Wants::default())
            .map_err(Error::device)
    }

    /// Gives the moving instances new poses, in the order in which they were added. One that is not finite
    /// or has no inverse hides its instance.
    ///
    /// With arrays on the tracer's GPU this is queued on `stream`. After the first call it allocates
    /// nothing and waits for nothing, so a CUDA graph can capture it.
    ///
    /// # Errors
    /// An array has the wrong shape or type, or lies on another GPU. Or the device fails.
    pub fn set_poses(&mut self, poses: Poses, stream: &Stream) -> Result<()> {
        let stream = self.launcher(stream)?.stream;
        let file = (&mut self.scheduler.first().scene, &self.packed);
        self.caster
            .worlds
            .set_poses(file, poses, stream)
            .map_err(Error::query)
    }

    /// The same for the vertices of a deformable mesh, or the centres of any spheres, in all their
    /// instances. They may go anywhere, and one that is not finite hides its shapes.
    ///
    /// # Errors
    /// The mesh is not in the scene or not deformable, or as for [`Tracer::set_poses`].
    pub fn set_vertices<'a>(
        &mut self,
        mesh: &Mesh,
        vertices: impl Into<Array<'a>>,
        stream: &Stream,
    ) -> Result<()> {
        let stream = self.launcher(stream)?.stream;
        let file = (&mut self.scheduler.first().scene, &self.packed);
        self.caster
            .worlds
            .set_vertices(file, &mesh.inner, vertices.into(), stream)
            .map_err(Error::query)
    }

    /// The poses of the moving instances, world by world.
    ///
    /// # Errors
    /// The device fails.
    pub fn poses(&mut self) -> Result<Vec<Matrix4<f64>>> {
        self.build()?;
        let poses = self
            .caster
            .worlds
            .moving_poses()
            .map_err(Error::device)?
            .into_iter();
        Ok(poses
            .map(|pose| {
                Matrix4::from_fn(|row, column| match (row, column) {
                    (3, _) => f64::from(column == 3),
                    (_, 3) => pose.translation[row],
                    _ => pose.linear[row][column],
                })
            })
            .collect())
    }

    /// Where the vertices or centres of a mesh are now, if it is in the scene.
    ///
    /// # Errors
    /// The device fails.
    pub fn vertices(&self, mesh: &Mesh) -> Result<Option<Vec<[f64; 3]>>> {
        let vertices = self
            .caster
            .worlds
            .vertices(&mesh.inner)
            .map_err(Error::device)?;
        Ok(vertices.map(|vertices| vertices.iter().map(|vertex| vertex.position).collect()))
    }

    /// The lowest and the highest corner of a box around all shapes of all worlds, if there are any. It may
    /// be larger than it need be around an instance that is turned.
    ///
    /// # Errors
    /// The device fails.
    pub fn bounds(&mut self) -> Result<Option<[Point3<f64>; 2]>> {
        let bounds = self
            .caster
            .worlds
            .bounds((&mut self.scheduler.first().scene, &self.packed));
        Ok(bounds
            .map_err(Error::device)?
            .map(|bounds| [bounds.min, bounds.max]))
    }

    /// Whether each edge of a triangle is met by one that runs the other way. Only then is it defined
    /// which points are inside.
    ///
    /// # Errors
    /// The device fails.
    pub fn is_closed(&mut self) -> Result<bool> {
        self.caster
            .worlds
            .is_closed((&mut self.scheduler.first().scene, &self.packed))
            .map_err(Error::device)
    }
}
