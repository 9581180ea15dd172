//! The shapes of each frame, packed about the same centre as those of the first.

use std::path::Path;
use std::sync::Arc;

use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::Sphere;
use nalgebra::Point3;

use crate::accel::PackedGeometry;
use crate::accel::{GridOptions, GridPlan};
use crate::formats::{LoadError, LoadOptions, SceneSequence, Trajectory};
use crate::render::Model;
use crate::scene::Scene;

/// Spheres that spread to more than this many times their first width get a new plan, and a new
/// search for strays that would stretch the grid.
const MOST_SPREAD: f32 = 2.0;

/// What a frame is depends on its number alone, and not on the frames that were read before it.
pub struct Footage {
    reel: SceneSequence,
    options: GridOptions,
    /// The first frame that has any shapes.
    first_number: usize,
    pub first: Arc<Model>,
    shortcut: Option<Shortcut>,
}

/// For frames that differ from the first in nothing but the centres of spheres.
struct Shortcut {
    trajectory: Arc<Trajectory>,
    /// The atom of each sphere.
    atoms: Vec<u32>,
    widest: Vec3,
}

impl Footage {
    /// Also gives the scene of the first frame that has any shapes.
    ///
    /// # Errors
    /// The scene cannot be read.
    pub fn open(
        path: &Path,
        particles: &LoadOptions,
        options: GridOptions,
    ) -> Result<(Self, Scene), LoadError> {
        let (reel, first_number, scene) = SceneSequence::open(path, particles)?;
        let packed = PackedGeometry::new(&scene.geometry);
        // An outlier has bounds of its own, which would have to move with it.
        let trajectory = reel.sphere_centers().filter(|_| packed.outliers.is_empty());
        let shortcut = trajectory.map(|trajectory| Shortcut {
            trajectory,
            atoms: scene
                .geometry
                .spheres
                .iter()
                .map(|ball| ball.face)
                .collect(),
            widest: width(&packed.spheres) * MOST_SPREAD,
        });
        let footage = Self {
            reel,
            options,
            first_number,
            first: model(packed, options),
            shortcut,
        };
        Ok((footage, scene))
    }

    /// The frames in which shapes may move. After them, all stands still.
    pub fn frames(&self) -> usize {
        self.reel.frames()
    }

    /// One of those frames as it is read.
    ///
    /// # Errors
    /// The frame cannot be read.
    pub fn scene(&self, frame: usize) -> Result<Scene, LoadError> {
        self.reel.read(frame)
    }

    /// One of those frames. Without a scene of its own, it has the first one's materials, lights
    /// and objects.
    ///
    /// # Errors
    /// The frame cannot be read.
    pub fn read(&self, frame: usize) -> Result<(Arc<Model>, Option<Scene>), LoadError> {
        if frame == self.first_number {
            return Ok((Arc::clone(&self.first), None));
        }
        if let Some(shortcut) = &self.shortcut
            && let Some(take) = shortcut.take(&self.first, frame)?
        {
            return Ok((Arc::new(take), None));
        }
        let scene = self.reel.read(frame)?;
        let packed = PackedGeometry::in_space(&scene.geometry, Some(self.first.packed.space));
        Ok((model(packed, self.options), Some(scene)))
    }
}

fn model(packed: PackedGeometry, options: GridOptions) -> Arc<Model> {
    Arc::new(Model {
        plan: GridPlan::new(&packed, options),
        packed: Arc::new(packed),
    })
}

impl Shortcut {
    fn take(&self, first: &Model, frame: usize) -> Result<Option<Model>, LoadError> {
        let positions = self.trajectory.read(frame)?;
        let mut packed = PackedGeometry::clone(&first.packed);
        for (sphere, &atom) in packed.spheres.iter_mut().zip(&self.atoms) {
            let [x, y, z] = positions[atom as usize];
            sphere.center = packed
                .space
                .point(Point3::new(x.into(), y.into(), z.into()));
        }
        // A vector is less than another if it is so along every axis.
        Ok((width(&packed.spheres) <= self.widest).then(|| Model {
            packed: Arc::new(packed),
            plan: first.plan.clone(),
        }))
    }
}

fn width(spheres: &[Sphere]) -> Vec3 {
    let (mut least, mut most) = ([f32::MAX; 3], [f32::MIN; 3]);
    for sphere in spheres {
        for (axis, &center) in sphere.center.as_slice().iter().enumerate() {
            least[axis] = least[axis].min(center - sphere.radius);
            most[axis] = most[axis].max(center + sphere.radius);
        }
    }
    Vec3::from(most) - Vec3::from(least)
}
