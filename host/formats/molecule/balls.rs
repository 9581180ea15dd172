//! Spheres and sticks, and the sizes of particles.

use std::borrow::Cow;

use rayon::prelude::*;

use super::coloring::Coloring;
use super::structure::Structure;
use crate::{Show, Style, points};
use gridray_scene::{Cone, Geometry, Sphere};

/// The radius of a simulated particle over the spacing, so that neighbours just touch.
const PARTICLE_RADIUS: f64 = 0.5;
/// The radius, in ångströms, of an unknown atom among known ones.
pub const UNKNOWN_RADIUS: f64 = 1.5;
/// A ball's share of its atom's radius, and of the radius of a particle that is no atom.
const BALL: [f64; 2] = [0.25, 0.5];
/// A stick's share of the radius of the smallest ball.
const STICK: f64 = 0.5;
/// The radius of sticks without balls: in ångströms, and over the radius of particles that are no atoms.
const BARE_STICK: [f64; 2] = [0.24, 0.3];
/// How much larger than such a stick an atom without bonds is.
const LONE_ATOM: f64 = 1.8;

#[derive(Clone, Copy)]
pub struct Sizes<'a> {
    pub structure: &'a Structure,
    /// The radius of a particle with neither an element nor a radius of its own.
    pub fallback: f64,
    pub has_elements: bool,
}

impl Sizes<'_> {
    pub fn space_filling(&self, particle: u32) -> f64 {
        let own = self.structure.radii.get(particle as usize).copied();
        own.or_else(|| {
            Some(
                self.structure
                    .element(particle as usize)?
                    .van_der_waals_radius(),
            )
        })
        .unwrap_or(self.fallback)
    }
}

/// The radius that suits particles of no known size.
pub fn radius_by_spacing(structure: &Structure, drawable: &[u32]) -> f64 {
    let position = |&particle: &u32| structure.positions[particle as usize];
    let positions = if drawable.len() == structure.positions.len() {
        Cow::Borrowed(&structure.positions)
    } else {
        Cow::Owned(drawable.iter().map(position).collect())
    };
    if structure.is_survey() {
        points::radius_in_survey(&positions)
    } else if structure.kinds.is_empty() {
        points::radius(&positions)
    } else {
        PARTICLE_RADIUS * points::nearest_distance(&positions)
    }
}

/// The spheres of one layer as object 0, and its bonds as object 1.
pub struct Balls<'a> {
    pub sizes: Sizes<'a>,
    pub show: &'a Show,
    pub coloring: &'a Coloring,
    /// All those of the layer.
    pub bonds: &'a [[u32; 2]],
}

impl Balls<'_> {
    fn radius(&self, particle: u32) -> f64 {
        let (sizes, sort) = (&self.sizes, usize::from(!self.sizes.has_elements));
        self.show.radius.unwrap_or_else(|| match self.show.style {
            Style::BallAndStick => BALL[sort] * sizes.space_filling(particle),
            Style::Sticks if sizes.has_elements => BARE_STICK[sort],
            Style::Sticks => BARE_STICK[sort] * sizes.space_filling(particle),
            _ => sizes.space_filling(particle),
        })
    }

    /// The sorted `particles`, and the bonds among them. Each half of a bond has its atom's colour and face.
    pub fn geometry(&self, particles: &[u32]) -> Geometry {
        let structure = self.sizes.structure;
        let position = |particle: u32| structure.positions[particle as usize];
        let is_bare = self.show.style == Style::Sticks;
        let ends = self.bonds.as_flattened();
        let smallest = ends
            .par_iter()
            .map(|&atom| self.radius(atom))
            .reduce_with(f64::min);
        let stick = if is_bare { 1.0 } else { STICK } * smallest.unwrap_or(0.0);
        let mut is_bonded = vec![
            false;
            if is_bare {
                structure.positions.len()
            } else {
                0
            }
        ];
        ends.iter()
            .filter(|_| is_bare)
            .for_each(|&atom| is_bonded[atom as usize] = true);

        let sphere = |&particle: &u32| Sphere {
            center: position(particle),
            radius: match is_bonded.get(particle as usize) {
                Some(true) => stick,
                Some(false) => LONE_ATOM * self.radius(particle),
                None => self.radius(particle),
            },
            material: self.coloring.material(particle),
            object: 0,
            face: particle,
        };
        let half = |from: u32, to: u32| Cone {
            base: position(from),
            base_radius: stick,
            apex: nalgebra::center(&position(from), &position(to)),
            apex_radius: stick,
            material: self.coloring.material(from),
            object: 1,
            face: from,
        };
        let is_whole = |bond: &&[u32; 2]| {
            bond.iter()
                .all(|atom| particles.binary_search(atom).is_ok())
        };
        let bonds = self.bonds.par_iter().filter(is_whole);
        let tinted = if self.coloring.is_tinted() {
            particles
        } else {
            &[]
        };
        let tint = |&particle: &u32| self.coloring.tint(structure, particle).unwrap_or_default();
        Geometry {
            sphere_colors: tinted.par_iter().map(tint).collect(),
            spheres: particles.par_iter().map(sphere).collect(),
            cones: bonds
                .flat_map_iter(|&[a, b]| [half(a, b), half(b, a)])
                .collect(),
            ..Geometry::default()
        }
    }
}
