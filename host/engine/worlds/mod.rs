//! The worlds that queries see: a file's scene, and the meshes that a caller places around it and moves.
//!
//! Adding only takes note. The next query builds the prototypes, and the level above them if it needs one.
//! From then on poses and vertices change in the order of a stream, with nothing allocated or read back.

mod built;
mod bundles;
mod contents;
mod mesh;
mod prototype;

pub use contents::Placement;
pub use mesh::DeviceMesh;

use std::mem::offset_of;
use std::sync::{Arc, Weak};

use bytemuck::Zeroable;
use gridray_kernels::instance::{Member, Prototype, ReadPoses, TopLevel};
use gridray_kernels::math::wide::Affine;
use gridray_kernels::mesh::Vertex;
use gridray_kernels::slice::Slice;
use nalgebra::Point3;

use self::built::Built;
use self::contents::{Contents, transform};
use super::arguments::{Argument, QueryError, Readable, refuse, shown};
use super::device_scene::{DeviceScene, Needs};
use super::packed_scene::PackedScene;
use super::top_level::DeviceTopLevel;
use crate::accel::RenderSpace;
use crate::device::{Array, Buffer, Device, DeviceError, Stream, Turns};
use crate::scene::{Bounds, Scene};

/// The file's scene, and its copy on the device. It may have no shapes.
pub type FileScene<'a> = (&'a mut DeviceScene, &'a Arc<PackedScene>);

/// New poses for all moving instances, each of shape `(worlds, instances, ...)` or `(instances, ...)`.
#[derive(Clone, Debug)]
pub enum Poses<'a> {
    /// 4 × 4 matrices that multiply column vectors. Their last rows are not read.
    Matrices(Array<'a>),
    /// Positions, and quaternions with the scalar first.
    Wxyz(Array<'a>, Array<'a>),
    /// Positions, and quaternions with the scalar last.
    Xyzw(Array<'a>, Array<'a>),
}

/// What a query needs to be ready.
#[derive(Clone, Copy, Default)]
pub struct Wants {
    pub arrays: Needs,
    /// Whether it needs the upper level even where there is just one grid.
    pub instances: bool,
    pub distances: bool,
}

/// The worlds as a query's kernels see them.
#[derive(Clone, Copy)]
#[expect(
    clippy::large_enum_variant,
    reason = "one is made for each call, and never moved far"
)]
pub enum Levels<'a> {
    /// One grid that all worlds share, and the label of each instance.
    One(Prototype<'a>, Slice<'a, u32>),
    Two(TopLevel<'a>),
}

pub struct Worlds {
    device: Arc<dyn Device>,
    count: u32,
    /// These two refer to the contents, and the upper level also to the file's scene.
    top: Option<DeviceTopLevel>,
    built: Option<Built>,
    contents: Contents,
    /// The identity, the first pose of each added instance, those of the file's slots, and then the moving
    /// ones of each world.
    poses: Buffer<Affine>,
    /// The moving instances that `poses` has room for.
    posed_movers: u32,
    /// The scene that the upper level was made with, and the arrays that it then had.
    file: (Weak<PackedScene>, Needs),
    /// The number of the first added instance, which follows the file's own.
    first: u32,
    pub turns: Turns,
    /// Whether a caller's stream, or a graph recorded from one, may be using its memory.
    is_lent: bool,
}

impl Worlds {
    pub fn new(device: &Arc<dyn Device>, count: u32) -> Self {
        Self {
            device: Arc::clone(device),
            count,
            top: None,
            built: None,
            contents: Contents::default(),
            poses: Buffer::empty(device),
            posed_movers: 0,
            file: (Weak::new(), Needs::default()),
            first: 0,
            turns: Turns::default(),
            is_lent: false,
        }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// The instances that were added.
    pub fn added(&self) -> usize {
        self.contents.instances.len()
    }

    /// Whether anything in it can change while a query runs on another stream.
    pub fn is_dynamic(&self) -> bool {
        self.contents.movers > 0
            || self
                .built
                .iter()
                .flat_map(|built| &built.prototypes)
                .any(|prototype| prototype.is_deformable())
    }

    pub fn add(
        &mut self,
        mesh: (&Arc<DeviceMesh>, bool),
        placement: Placement,
    ) -> Result<(), QueryError> {
        self.contents
            .add(&self.device, mesh, placement, self.count)?;
        Ok(self.discard()?)
    }

    /// Notes that `stream` uses its memory, so that none is freed under it.
    pub fn lend_to(&mut self, stream: &dyn Stream) {
        self.is_lent |= stream.is_borrowed();
    }

    fn wait_for_borrowers(&self) -> Result<(), DeviceError> {
        if self.is_lent {
            self.device.wait_until_idle()
        } else {
            Ok(())
        }
    }

    /// Has everything built again by the next query.
    fn discard(&mut self) -> Result<(), DeviceError> {
        if self.built.is_some() {
            self.wait_for_borrowers()?;
            (self.top, self.built) = (None, None);
        }
        Ok(())
    }

    /// Uploads and builds what a query wants and is missing, and waits for that.
    pub fn prepare(&mut self, (scene, packed): FileScene, wants: Wants) -> Result<(), DeviceError> {
        let geometry = &packed.source().geometry;
        let (has_file, is_same_file) = (
            !geometry.is_empty(),
            self.file.0.as_ptr() == Arc::as_ptr(packed),
        );
        let needs = if is_same_file {
            wants.arrays | self.file.1
        } else {
            wants.arrays
        };
        if has_file {
            scene.set_parts(packed, needs)?;
        }
        if !is_same_file {
            self.wait_for_borrowers()?;
            (self.top, self.first) = (None, packed.instance_count() as u32);
        }
        if self.built.is_none() || !is_same_file {
            self.lay_out_poses(packed.slots().map_or(&[], |slots| &slots.poses))?;
        }
        if self.built.is_none() {
            self.built = Some(Built::new(&self.device, &self.contents, self.first)?);
        }
        let built = self.built.as_ref().expect("it was just built");
        if let (Some(top), true) = (&mut self.top, has_file && needs != self.file.1) {
            // Further arrays leave the earlier ones where they are, so graphs stay valid.
            for (index, part) in (built.prototypes.len() as u32..).zip(0..packed.parts.len()) {
                let record = scene.prototype(part);
                (top.records).write_field(index, offset_of!(Prototype, scene), &record.scene)?;
                (top.records).write_field(
                    index,
                    offset_of!(Prototype, sources),
                    &record.sources,
                )?;
            }
        }
        self.file = (Arc::downgrade(packed), needs);

        if self.top.is_none() && (wants.instances || !self.has_one_grid()) {
            self.build_top_level(has_file.then_some((&*scene, packed)))?;
        }
        if let (Some(top), Some(built), true) = (&mut self.top, &self.built, wants.distances)
            && !top.has_primitive_trees()
        {
            self.device.wait_until_idle()?;
            top.add_primitive_trees(|index| {
                built
                    .prototypes
                    .get(index)
                    .is_some_and(|prototype| prototype.is_deformable())
            })?;
        }
        Ok(())
    }

    fn has_one_grid(&self) -> bool {
        let file = self.file.0.upgrade();
        let of_file = file.map_or(0, |file| {
            file.slots()
                .map_or(usize::from(file.geometry().shape_count > 0), |_| 2)
        });
        (self.built.as_ref()).is_some_and(|built| {
            built.flat.len() == built.prototypes.len() && built.flat.len() + of_file == 1
        })
    }

    /// Makes room for the poses of all instances. Those that have been moved stay where they are.
    fn lay_out_poses(&mut self, of_file: &[Affine]) -> Result<(), DeviceError> {
        let instances = &self.contents.instances;
        if instances.is_empty() && of_file.is_empty() && !self.poses.is_empty() {
            return Ok(());
        }
        let first_poses = Vec::from_iter(
            instances
                .iter()
                .filter(|added| added.mover.is_some())
                .map(|added| added.pose),
        );
        let mut poses = Vec::from_iter(
            [Affine::IDENTITY]
                .into_iter()
                .chain(instances.iter().map(|added| added.pose))
                .chain(of_file.iter().copied()),
        );
        let (before, kept) = (self.moving_poses()?, self.posed_movers as usize);
        for world in (0..self.count as usize).filter(|_| !first_poses.is_empty()) {
            poses.extend(
                before[world * kept..][..kept]
                    .iter()
                    .chain(&first_poses[kept..]),
            );
        }
        (self.poses, self.posed_movers) = (
            Buffer::from_slice(&self.device, &poses)?,
            self.contents.movers,
        );
        Ok(())
    }

    fn first_moving_pose(&self) -> u32 {
        self.poses.len() - self.count * self.posed_movers
    }

    /// The poses of the moving instances, world by world, once all work on them has ended.
    pub fn moving_poses(&self) -> Result<Vec<Affine>, DeviceError> {
        self.wait_for_borrowers()?;
        let mut poses = vec![Affine::IDENTITY; (self.count * self.posed_movers) as usize];
        self.poses.read_into(self.first_moving_pose(), &mut poses)?;
        Ok(poses)
    }

    /// The index of an added instance's pose in world 0, and the step from one world to the next.
    fn pose_of(&self, added: usize) -> (u32, u32) {
        let mover = self.contents.instances[added].mover;
        mover.map_or((1 + added as u32, 0), |mover| {
            (self.first_moving_pose() + mover, self.posed_movers)
        })
    }

    /// The same for any instance, which must exist.
    pub fn mount(&self, instance: u32) -> (u32, u32) {
        instance
            .checked_sub(self.first)
            .map_or((0, 0), |added| self.pose_of(added as usize))
    }

    fn members(&self, file: Option<&PackedScene>) -> Vec<Vec<Member>> {
        let pose_of =
            |added: usize, world: u32| self.pose_of(added).0 + world * self.pose_of(added).1;
        let built = self.built.as_ref().expect("it is built");
        let mut trees = built.members(&self.contents, self.first, self.count, pose_of);
        let (prototype, pose) = (built.prototypes.len() as u32, 1 + self.added() as u32);
        let of_file = match file.map(PackedScene::slots) {
            None => Vec::new(),
            Some(None) => vec![Member {
                prototype,
                ..Member::zeroed()
            }],
            Some(Some(slots)) => Vec::from_iter(slots.members.iter().map(|own| Member {
                prototype: prototype + own.prototype,
                pose: pose + own.pose,
                ..*own
            })),
        };
        trees[0].splice(..0, of_file);
        trees
    }

    fn build_top_level(
        &mut self,
        file: Option<(&DeviceScene, &PackedScene)>,
    ) -> Result<(), DeviceError> {
        let members = self.members(file.map(|file| file.1));
        let built = self.built.as_mut().expect("it is built");
        let own = built
            .prototypes
            .iter()
            .map(|prototype| prototype.view(&built.shading));
        let records = Vec::from_iter(
            own.chain(
                file.into_iter()
                    .flat_map(|(scene, packed)| scene.prototypes(packed)),
            ),
        );
        // SAFETY: only the lifetimes change, and the upper level is dropped before any of those arrays.
        let records =
            unsafe { std::mem::transmute::<Vec<Prototype>, Vec<Prototype<'static>>>(records) };
        let places = built.prototypes[built.flat.clone()]
            .iter()
            .map(|prototype| prototype.bounds)
            .chain(file.and_then(|(_, packed)| packed.survey().subject()));
        let origins = self
            .contents
            .instances
            .iter()
            .map(|added| Bounds::of_point(added.pose.translation.into()));
        let around = places
            .reduce(Bounds::union)
            .or_else(|| origins.reduce(Bounds::union));
        let mut top = DeviceTopLevel::new(
            &self.device,
            &records,
            &members,
            RenderSpace::around(around.as_ref()).center.into(),
        )?;

        let stream = self.device.stream();
        for (index, prototype) in (0..)
            .zip(&mut built.prototypes)
            .filter(|(_, prototype)| prototype.is_deformable())
        {
            prototype.refill(&mut top.records, index, stream)?;
        }
        top.place(self.poses.slice(), true, stream)?;
        stream.synchronize()?;
        self.top = Some(top);
        Ok(())
    }

    /// What [`Worlds::prepare`] has made ready for the same `wants`.
    pub fn levels<'a>(&'a self, scene: &'a DeviceScene, wants: Wants) -> Levels<'a> {
        let built = self.built.as_ref().expect("it is built");
        match (&self.top, built.prototypes.first()) {
            (Some(top), _) if wants.instances || !self.has_one_grid() => {
                Levels::Two(top.view(self.poses.slice(), built.labels.slice(), self.count))
            }
            (_, Some(flat)) => Levels::One(flat.view(&built.shading), built.labels.slice()),
            (_, None) => Levels::One(scene.prototype(0), built.labels.slice()),
        }
    }

    /// Queues a change that reads `arguments`. If they came from the host, it has happened on return.
    fn change<const N: usize>(
        &mut self,
        arguments: &Readable<N>,
        stream: &dyn Stream,
        work: impl FnOnce(&mut Self) -> Result<(), DeviceError>,
    ) -> Result<(), QueryError> {
        self.lend_to(stream);
        if arguments.has_copies() {
            self.turns.wait_for_graphs(&*self.device)?;
        }
        self.turns.begin(stream)?;
        let outcome = work(self).and_then(|()| self.turns.end(stream));
        if arguments.has_copies() {
            stream.synchronize()?;
        }
        Ok(outcome?)
    }

    pub fn set_poses(
        &mut self,
        file: FileScene,
        poses: Poses,
        stream: &dyn Stream,
    ) -> Result<(), QueryError> {
        let (is_scalar_last, arguments) = match poses {
            Poses::Matrices(matrices) => (
                false,
                [
                    Argument::floats("poses", matrices, &[4, 4]),
                    Argument::ABSENT,
                ],
            ),
            Poses::Wxyz(positions, turns) => (
                false,
                [
                    Argument::floats("position", positions, &[3]),
                    Argument::floats("quat_wxyz", turns, &[4]),
                ],
            ),
            Poses::Xyzw(positions, turns) => (
                true,
                [
                    Argument::floats("position", positions, &[3]),
                    Argument::floats("quat_xyzw", turns, &[4]),
                ],
            ),
        };
        let shape @ [worlds, movers] = [self.count as usize, self.contents.movers as usize];
        for argument in &arguments {
            if let Some(array) = argument.array()
                && !shape.ends_with(argument.batch_shape()?) | argument.batch_shape()?.is_empty()
            {
                let [each, all] =
                    [&shape[..], &shape[1..]].map(|batch| shown(&[batch, argument.item].concat()));
                return refuse(format!(
                    "{} must have the shape {each} or {all}, for {worlds} worlds and {movers} moving instances, not {}",
                    argument.name,
                    shown(array.shape())
                ));
            }
        }
        let arguments = Readable::new(arguments, &shape, &self.device)?;
        self.prepare(
            file,
            Wants {
                instances: true,
                ..Wants::default()
            },
        )?;
        self.change(&arguments, stream, |worlds| {
            let ([places, quaternions], moving) = (
                arguments.arrays,
                worlds.first_moving_pose()..worlds.poses.len(),
            );
            let poses = worlds.poses.slice_mut_of(moving);
            stream.launch(
                &ReadPoses {
                    shape: arguments.shape,
                    places,
                    quaternions,
                    is_scalar_last,
                    poses,
                },
                poses.len(),
            )?;
            worlds
                .top
                .as_mut()
                .expect("it is prepared")
                .place(worlds.poses.slice(), false, stream)
        })
    }

    /// Moves the vertices of a deformable mesh, or the centres of any spheres, in all their instances.
    pub fn set_vertices(
        &mut self,
        file: FileScene,
        mesh: &Arc<DeviceMesh>,
        positions: Array,
        stream: &dyn Stream,
    ) -> Result<(), QueryError> {
        let Some(source) = self.contents.source_of(mesh) else {
            return refuse("mesh is not in this scene; add it first");
        };
        let is_deformable = self.contents.sources[source].moved.is_some();
        let (name, count) = (
            if mesh.is_spheres {
                "centers"
            } else {
                "vertices"
            },
            mesh.vertices.len(),
        );
        if !is_deformable && !mesh.is_spheres {
            return refuse("mesh was not made deformable, so its vertices cannot move");
        } else if positions.shape() != [count as usize, 3] {
            return refuse(format!(
                "{name} must have the shape ({count}, 3), not {}",
                shown(positions.shape())
            ));
        }
        let arguments = Readable::new(
            [Argument::floats(name, positions, &[3])],
            &[count as usize],
            &self.device,
        )?;
        if !is_deformable {
            self.discard()?;
            self.contents.make_deformable(source)?;
        }
        self.prepare(
            file,
            Wants {
                instances: true,
                ..Wants::default()
            },
        )?;
        self.change(&arguments, stream, |worlds| {
            let (built, top) = (worlds.built.as_mut(), worlds.top.as_mut());
            let (built, top) = built.zip(top).expect("it is prepared");
            let moved = worlds.contents.sources[source]
                .moved
                .as_mut()
                .expect("it is deformable");
            stream.launch(&mesh::move_vertices(arguments.arrays[0], moved), count)?;
            for index in built.of_source[source].clone() {
                built.prototypes[index].refill(&mut top.records, index as u32, stream)?;
                top.follow_primitives(index as u32, stream)?;
            }
            top.place(worlds.poses.slice(), true, stream)
        })
    }

    /// Where the vertices of a mesh are now, if it is in the scene.
    pub fn vertices(&self, mesh: &Arc<DeviceMesh>) -> Result<Option<Vec<Vertex>>, DeviceError> {
        self.wait_for_borrowers()?;
        self.contents
            .source_of(mesh)
            .map(|source| self.contents.sources[source].vertices().to_vec())
            .transpose()
    }

    /// Whether no surface has a boundary, so that inside and outside are defined.
    pub fn is_closed(&mut self, file: FileScene) -> Result<bool, DeviceError> {
        self.prepare(
            file,
            Wants {
                instances: true,
                ..Wants::default()
            },
        )?;
        self.wait_for_borrowers()?;
        self.top.as_ref().expect("it is prepared").is_closed()
    }

    /// A box around all shapes of all worlds. For an instance that is turned, it holds the turned box.
    pub fn bounds(&mut self, (scene, packed): FileScene) -> Result<Option<Bounds>, DeviceError> {
        self.prepare((scene, packed), Wants::default())?;
        self.wait_for_borrowers()?;
        let (members, poses) = (self.members(None), self.poses.to_vec()?);
        let own = |prototype: &mut prototype::DevicePrototype| match prototype.is_deformable() {
            true => Ok(prototype.measure()?.map(|extent| extent.whole)),
            false => Ok(Some(prototype.bounds)),
        };
        let boxes = self
            .built
            .iter_mut()
            .flat_map(|built| &mut built.prototypes)
            .map(own)
            .collect::<Result<Vec<_>, DeviceError>>()?;
        let placed = members.iter().flatten().filter_map(|member| {
            let (Bounds { min, max }, pose) = (
                boxes[member.prototype as usize]?,
                transform(&poses[member.pose as usize]),
            );
            let corner = |bits: usize| {
                pose.point(&Point3::from(std::array::from_fn(|axis| {
                    [min, max][bits >> axis & 1][axis]
                })))
            };
            let is_seen = pose.linear.determinant().is_normal()
                && corner(0).iter().all(|value| value.is_finite());
            (0..8)
                .filter(|_| is_seen)
                .map(|bits| Bounds::of_point(corner(bits)))
                .reduce(Bounds::union)
        });
        Ok(placed
            .chain(packed.source().geometry.bounds())
            .reduce(Bounds::union))
    }

    /// One world as it is now, as a scene to render.
    pub fn snapshot(
        &mut self,
        (scene, packed): FileScene,
        world: u32,
    ) -> Result<Scene, QueryError> {
        self.prepare((scene, packed), Wants::default())?;
        let poses = self.moving_poses()?;
        self.contents.snapshot(
            packed.source(),
            world,
            &poses[(world * self.posed_movers) as usize..],
        )
    }

    /// The device memory of all that was added.
    pub fn bytes(&self) -> u64 {
        let sources = self
            .contents
            .sources
            .iter()
            .map(|source| source.mesh.bytes() + source.moved.as_ref().map_or(0, Buffer::bytes));
        sources.sum::<u64>()
            + self.poses.bytes()
            + self.built.as_ref().map_or(0, Built::bytes)
            + self.top.as_ref().map_or(0, DeviceTopLevel::bytes)
    }
}

impl Drop for Worlds {
    fn drop(&mut self) {
        // After a fault nothing runs any more.
        let _ = self.wait_for_borrowers();
    }
}
