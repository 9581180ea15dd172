//! Turning a structure into spheres and sticks.

use std::collections::HashSet;

use rayon::prelude::*;

use super::assembly::{self, Assembly};
use super::paint::{Paint, paint};
use super::select::{nothing_left, select};
use super::structure::Structure;
use super::{Style, bonds};
use crate::warnings::Warnings;
use crate::{Result, Source, check_counts, points, reserve};
use gridray_scene::{Cone, Geometry, Particles, Scene, Sphere, Transform};

/// The radius of a simulated particle over the spacing, so that neighbours just touch.
const PARTICLE_RADIUS: f64 = 0.5;
/// The radius, in ångströms, of an unknown atom among known ones.
const UNKNOWN_RADIUS: f64 = 1.5;
/// How much longer than the sum of two covalent radii a bond may be, in ångströms.
const BOND_SLACK: f64 = 0.45;
/// A ball's share of its atom's radius, and of the radius of a particle that is no atom.
const BALL: [f64; 2] = [0.25, 0.5];
/// A stick's share of the radius of the smallest ball.
const STICK: f64 = 0.5;

pub fn scene(mut structure: Structure, source: &Source) -> Result<Scene> {
    let count = structure.positions.len();
    if count == 0 {
        return Ok(Scene::default());
    }
    check_counts([count, 0, 0, 0])?;
    let assembly = assembly::choose(&mut structure, source)?;
    let mut warnings = std::mem::take(&mut structure.warnings);
    let selected = select(&structure, source, &mut warnings)?;
    let paint = paint(
        &structure,
        &selected,
        assembly.is_some(),
        source,
        &mut warnings,
    )?;
    let sizes = Sizes::new(&structure, source);
    let mut bonds = Vec::new();
    if sizes.has_sticks {
        bonds = all_bonds(&sizes, &selected, &mut warnings);
    }
    let shapes = Shapes {
        sizes,
        paint,
        selected,
        bonds,
    };
    let mut geometry = match assembly {
        Some(assembly) => shapes.assemble(&assembly)?,
        None => shapes.geometry(|_| true),
    };
    geometry.objects.push(source.stem());
    if !geometry.cones.is_empty() {
        geometry.objects.push(format!("{} bonds", source.stem()));
    }
    Ok(Scene {
        particles: Some(Particles {
            frames: structure.frames,
            added_spheres: geometry.spheres.len() as i64 - count as i64,
            added_cones: geometry.cones.len() as i64,
        }),
        geometry,
        materials: shapes.paint.materials,
        warnings: warnings.into_messages(),
        ..Scene::default()
    })
}

struct Sizes<'a> {
    structure: &'a Structure,
    /// The user's radius for all.
    fixed: Option<f64>,
    /// The radius of a particle with neither an element nor a radius of its own.
    fallback: f64,
    has_elements: bool,
    has_sticks: bool,
}

impl<'a> Sizes<'a> {
    fn new(structure: &'a Structure, source: &Source) -> Self {
        let has_elements = structure.kinds.iter().any(|kind| kind.element.is_some());
        let has_sticks = source.options.style == Some(Style::BallAndStick);
        let is_sized = source.options.radius.is_some() && !has_sticks;
        let fallback = if has_elements || is_sized || !structure.radii.is_empty() {
            UNKNOWN_RADIUS
        } else {
            let share = if structure.kinds.is_empty() {
                points::RADIUS_PER_SPACING
            } else {
                PARTICLE_RADIUS
            };
            source
                .memory
                .radius(|| share * points::spacing(&structure.positions).unwrap_or(1.0))
        };
        Self {
            structure,
            fixed: source.options.radius,
            fallback,
            has_elements,
            has_sticks,
        }
    }

    fn space_filling(&self, particle: usize) -> f64 {
        let own = self.structure.radii.get(particle).copied();
        own.or_else(|| Some(self.structure.element(particle)?.van_der_waals_radius()))
            .unwrap_or(self.fallback)
    }

    fn radius(&self, particle: u32) -> f64 {
        let share = if self.has_sticks {
            BALL[usize::from(!self.has_elements)]
        } else {
            1.0
        };
        self.fixed
            .unwrap_or_else(|| share * self.space_filling(particle as usize))
    }

    /// A particle's share of the longest bond that it may have.
    fn reach(&self, particle: u32) -> f64 {
        match self.structure.element(particle as usize) {
            Some(element) => element.covalent_radius() + BOND_SLACK / 2.0,
            None if self.has_elements => 0.0,
            None => 1.2 * self.space_filling(particle as usize),
        }
    }
}

/// The file's bonds and those found by distance, each once and in order.
fn all_bonds(sizes: &Sizes, selected: &[u32], warnings: &mut Warnings) -> Vec<[u32; 2]> {
    let Structure {
        positions,
        bonds: listed,
        ..
    } = sizes.structure;
    let mut bonds = bonds::by_distance(positions, selected, |atom| sizes.reach(atom))
        .unwrap_or_else(|| {
            warnings
                .add("the atoms are too crowded to find bonds by distance; are they in ångströms?");
            Vec::new()
        });
    let listed = listed.iter().map(|&[a, b]| [a.min(b), a.max(b)]);
    bonds
        .extend(listed.filter(|bond| bond.iter().all(|atom| selected.binary_search(atom).is_ok())));
    bonds.retain(|&[a, b]| positions[a as usize] != positions[b as usize]);
    bonds.par_sort_unstable();
    bonds.dedup();
    if bonds.is_empty() {
        warnings.add("no atoms are near enough to be bonded, so there are no sticks");
    }
    bonds
}

struct Shapes<'a> {
    sizes: Sizes<'a>,
    paint: Paint,
    selected: Vec<u32>,
    bonds: Vec<[u32; 2]>,
}

impl Shapes<'_> {
    /// The selected particles that are `wanted`. Each half of a bond has its atom's colour and face.
    fn geometry(&self, wanted: impl Fn(u32) -> bool + Sync) -> Geometry {
        let position = |particle: u32| self.sizes.structure.positions[particle as usize];
        let sphere = |&particle: &u32| Sphere {
            center: position(particle),
            radius: self.sizes.radius(particle),
            material: self.paint.material(particle),
            object: 0,
            face: particle,
        };
        let balls = self
            .bonds
            .as_flattened()
            .par_iter()
            .map(|&atom| self.sizes.radius(atom));
        let radius = STICK * balls.reduce_with(f64::min).unwrap_or(0.0);
        let half = |from: u32, to: u32| Cone {
            base: position(from),
            base_radius: radius,
            apex: nalgebra::center(&position(from), &position(to)),
            apex_radius: radius,
            material: self.paint.material(from),
            object: 1,
            face: from,
        };
        let particles: Vec<_> = self
            .selected
            .iter()
            .copied()
            .filter(|&particle| wanted(particle))
            .collect();
        let bonds = self.bonds.iter().filter(|&&[a, b]| wanted(a) && wanted(b));
        let tinted = |levels: &[f32; 256]| {
            let tint = |&particle: &u32| {
                let [red, green, blue] = self.sizes.structure.colors[particle as usize]
                    .map(|level| levels[usize::from(level)]);
                [red, green, blue, 1.0]
            };
            particles.par_iter().map(tint).collect()
        };
        Geometry {
            sphere_colors: self.paint.tints.map(tinted).unwrap_or_default(),
            spheres: particles.par_iter().map(sphere).collect(),
            cones: bonds.flat_map(|&[a, b]| [half(a, b), half(b, a)]).collect(),
            ..Geometry::default()
        }
    }

    fn assemble(&self, assembly: &Assembly) -> Result<Geometry> {
        let structure = self.sizes.structure;
        let mut whole = Geometry::default();
        for part in &assembly.parts {
            let names: Option<HashSet<_>> = part.units.as_ref().map(|units| units.iter().collect());
            let is_named = |unit| names.as_ref().is_none_or(|names| names.contains(unit));
            let units: Vec<_> = structure.units.iter().map(is_named).collect();
            let one = self.geometry(|atom| units[structure.residue(atom as usize).unit as usize]);
            let added = one.primitive_count().saturating_mul(part.operators.len());
            check_counts([added.saturating_add(whole.primitive_count()), 0, 0, 0])?;
            copy(
                &mut whole.spheres,
                &one.spheres,
                &part.operators,
                |to, sphere| Sphere {
                    center: to.point(&sphere.center),
                    ..*sphere
                },
            )?;
            copy(&mut whole.cones, &one.cones, &part.operators, |to, cone| {
                Cone {
                    base: to.point(&cone.base),
                    apex: to.point(&cone.apex),
                    ..*cone
                }
            })?;
        }
        if whole.spheres.is_empty() {
            return Err(nothing_left().advise("The assembly holds none of the selected chains"));
        }
        Ok(whole)
    }
}

/// Adds a copy of `shapes` for each operator, in parallel and in place.
fn copy<T: Send + Sync>(
    whole: &mut Vec<T>,
    shapes: &[T],
    operators: &[Transform],
    moved: impl Fn(&Transform, &T) -> T + Sync,
) -> Result<()> {
    let total = shapes.len() * operators.len();
    reserve(whole, total, "shapes of the assembly")?;
    let shape = |index: usize| {
        moved(
            &operators[index / shapes.len()],
            &shapes[index % shapes.len()],
        )
    };
    whole.par_extend((0..total).into_par_iter().map(shape));
    Ok(())
}
