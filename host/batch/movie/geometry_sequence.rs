//! The shapes of each frame, packed in the render space of the first.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use nalgebra::Point3;

use crate::accel::GridOptions;
use crate::batch::checkpoint::{Identity, ShapeDigest};
use crate::engine::PackedScene;
use crate::formats::{LoadError, LoadOptions, SceneSequence, Trajectory};

/// What a frame is depends on its number alone, and not on the frames that were read before it.
pub struct GeometrySequence {
    pub scenes: SceneSequence,
    /// The first frame that has any shapes.
    first_number: usize,
    pub first: FrameGeometry,
    /// Present if frames differ from the first in nothing but the centres of spheres.
    trajectory: Option<Arc<Trajectory>>,
}

/// The shapes of one frame.
#[derive(Clone)]
pub struct FrameGeometry {
    pub scene: Arc<PackedScene>,
    /// Its time, if the file tells.
    pub time: Option<f64>,
    /// Of the scene's source.
    digest: Arc<OnceLock<ShapeDigest>>,
    /// Present if its spheres are not where its source has them.
    motion: Option<OnceLock<String>>,
}

impl FrameGeometry {
    fn new(scene: PackedScene) -> Self {
        Self {
            time: scene.source().annotations.moment.time,
            scene: Arc::new(scene),
            digest: Arc::default(),
            motion: None,
        }
    }

    pub fn digest(&self) -> ShapeDigest {
        *self
            .digest
            .get_or_init(|| ShapeDigest::of(self.scene.source()))
    }

    /// The digest of its spheres' centres, if [`FrameGeometry::digest`] does not cover them.
    pub fn motion(&self) -> Option<String> {
        let digest =
            || Identity::digest_of_motion(bytemuck::cast_slice(&self.scene.geometry().spheres));
        Some(self.motion.as_ref()?.get_or_init(digest).clone())
    }
}

impl GeometrySequence {
    pub fn open(path: &Path, load: &LoadOptions, grid: GridOptions) -> Result<Self, LoadError> {
        let (scenes, first_number, scene) = SceneSequence::open(path, load)?;
        Ok(Self {
            trajectory: scenes.sphere_centers(),
            first: FrameGeometry::new(PackedScene::new(scene, grid)),
            scenes,
            first_number,
        })
    }

    /// The frames in which shapes may move. After them, all stands still.
    pub fn frames(&self) -> usize {
        self.scenes.frames()
    }

    pub fn read(&self, frame: usize) -> Result<FrameGeometry, LoadError> {
        if frame == self.first_number {
            return Ok(self.first.clone());
        }
        let first = &self.first.scene;
        if let Some(trajectory) = &self.trajectory {
            let (positions, time) = trajectory.read_with_time(frame)?;
            let spheres = &first.source().geometry.spheres;
            // A sphere's face is its atom.
            let center =
                |index: usize| Point3::from(positions[spheres[index].face as usize].map(f64::from));
            if let Some(moved) = first.with_centers(center) {
                let (scene, digest) = (Arc::new(moved), Arc::clone(&self.first.digest));
                return Ok(FrameGeometry {
                    scene,
                    time,
                    digest,
                    motion: Some(OnceLock::new()),
                });
            }
        }
        Ok(FrameGeometry::new(
            first.next_frame(self.scenes.read(frame)?),
        ))
    }
}
