//! Telling which atom or point a shape stands for.

use std::fmt::Debug;
use std::sync::Arc;

use super::Geometry;

/// What a file says of its particles, beyond their shapes.
pub trait Roster: Debug + Send + Sync {
    /// A short name for the particle with this index as read, and what else is known of it.
    fn describe(&self, particle: u32) -> (String, Vec<(&'static str, String)>);

    /// The labels and columns that the particles can be coloured by.
    fn colorings(&self) -> Vec<String>;
}

/// An object whose faces are the indices of particles.
#[derive(Clone, Debug)]
pub struct ParticleObject {
    /// Index into [`Geometry::objects`].
    pub object: u32,
    /// Its particles.
    pub roster: Arc<dyn Roster>,
    /// The faces of one copy, once there are copies.
    pub period: Option<u32>,
}

impl Geometry {
    /// Notes that the faces of all its objects so far are these particles.
    pub fn set_roster(&mut self, roster: Arc<dyn Roster>) {
        let entry = |object| ParticleObject {
            object,
            roster: Arc::clone(&roster),
            period: None,
        };
        self.particle_objects = (0..self.objects.len() as u32).map(entry).collect();
    }

    /// The roster and the index of the particle that a face stands for, if it stands for one.
    pub fn particle(&self, object: u32, face: u32) -> Option<(&dyn Roster, u32)> {
        let found = self
            .particle_objects
            .iter()
            .find(|it| it.object == object)?;
        let index = found.period.and_then(|period| face.checked_rem(period));
        Some((&*found.roster, index.unwrap_or(face)))
    }
}
