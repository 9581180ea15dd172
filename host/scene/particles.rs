//! What a scene keeps of the atoms and points that it was made from.

use super::Scene;

/// How a scene's shapes relate to the particles in its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Particles {
    /// The frames of the longest trajectory; at least 1.
    pub frames: usize,
    /// The spheres that assemblies added, less those that selections left out or that were merged
    /// into an identical one.
    pub added_spheres: i64,
    /// The cones that bonds and cells added.
    pub added_cones: i64,
    /// The triangles of cartoons and surfaces.
    pub added_triangles: usize,
}

impl Particles {
    /// The same for so many copies.
    pub fn times(self, copies: usize) -> Self {
        Self {
            frames: self.frames,
            added_spheres: self.added_spheres.saturating_mul(copies as i64),
            added_cones: self.added_cones.saturating_mul(copies as i64),
            added_triangles: self.added_triangles.saturating_mul(copies),
        }
    }
}

impl Scene {
    /// How many frames the scene's files and its camera's keys have.
    pub fn frames(&self) -> usize {
        let in_files = self.particles.map_or(1, |particles| particles.frames);
        in_files
            .max(self.numbered_files)
            .max(self.animation_frames)
            .max(self.camera_keys.frames())
    }

    /// The numbers of spheres and of cones before selections, bonds and assemblies.
    pub fn round_shapes_as_read(&self) -> [usize; 2] {
        let (spheres, cones) = self
            .particles
            .map_or((0, 0), |p| (p.added_spheres, p.added_cones));
        let [_, drawn_spheres, drawn_cones] = self.geometry.drawn();
        [(drawn_spheres, spheres), (drawn_cones, cones)]
            .map(|(drawn, added)| (drawn as i64).saturating_sub(added).max(0) as usize)
    }

    /// The number of triangles before cartoons and surfaces.
    pub fn triangles_as_read(&self) -> usize {
        let added = self.particles.map_or(0, |p| p.added_triangles);
        self.geometry.drawn()[0].saturating_sub(added)
    }

    /// Takes note of the particles of a part that joins the scene.
    pub fn add_particles(&mut self, part: Option<Particles>) {
        self.particles = self
            .particles
            .into_iter()
            .chain(part)
            .reduce(|a, b| Particles {
                frames: a.frames.max(b.frames),
                added_spheres: a.added_spheres.saturating_add(b.added_spheres),
                added_cones: a.added_cones.saturating_add(b.added_cones),
                added_triangles: a.added_triangles.saturating_add(b.added_triangles),
            });
    }
}
