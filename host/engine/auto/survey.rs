//! What the automatic choices need to know of all shapes. It is worked out once, on first use, so
//! that another picture of the same scene does not go through the shapes again.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::walls::Walls;
use crate::accel::find_subject;
use crate::engine::once::once;
use crate::scene::{Bounds, Material, Scene};

#[derive(Default)]
pub struct Facts {
    subject: OnceLock<Option<Bounds>>,
    walls: OnceLock<Walls>,
    has_emissive_lights: OnceLock<bool>,
}

impl Facts {
    /// For a scene whose subject was found while it was packed.
    pub fn with_subject(subject: Option<Bounds>) -> Self {
        Self {
            subject: subject.into(),
            ..Self::default()
        }
    }
}

/// A scene, and the facts about it.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    pub scene: &'a Scene,
    pub facts: &'a Facts,
}

impl<'a> Survey<'a> {
    /// The part of the scene to look at: all of it but a vast floor or stray shapes.
    pub fn subject(self) -> Option<Bounds> {
        *once(&self.facts.subject, || find_subject(&self.scene.geometry))
    }

    pub(super) fn walls(self, subject: &Bounds) -> &'a Walls {
        once(&self.facts.walls, || Walls::of(self.scene, subject))
    }

    /// Whether some shape is emissive in order to light the scene. On a model, faint or textured
    /// emission is decoration, such as a screen, which would leave the rest in the dark.
    pub(super) fn has_emissive_lights(self) -> bool {
        let Scene {
            geometry,
            materials,
            conventions,
            ..
        } = self.scene;
        let is_light = |material: &Material| match conventions.is_model {
            _ if material.unlit => false,
            true => material.emission.max() >= 1.0 && material.textures.emission.is_none(),
            false => material.emission.max() > 0.0,
        };
        *once(&self.facts.has_emissive_lights, || {
            let are_lights: Vec<_> = materials.iter().map(is_light).collect();
            are_lights.contains(&true)
                && geometry
                    .shapes()
                    .any(|shape| are_lights[shape.labels().material as usize])
        })
    }
}
