//! Turning a structure into spheres and sticks.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use super::assembly::{self, Assembly};
use super::bonds;
use super::coloring::{self, Coloring};
use super::roster::take_roster;
use super::selection::{drawable, nothing_left, select};
use super::structure::Structure;
use crate::{LoadOptions, Result, Style, check_counts, points, reserve};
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

/// The automatic choices that all frames of a movie share, so that nothing flickers. Drawing a
/// frame uses those that are set, and sets the others that it needs.
#[derive(Clone, Default)]
pub struct Appearance {
    /// The radius of particles that have none of their own.
    pub radius: Option<f64>,
    /// The types of particle, in the order that they take their colours.
    pub type_names: Option<Vec<String>>,
    /// The values at the ends of the colour scale.
    pub color_range: Option<[f64; 2]>,
}

/// The shapes and materials of a structure, as an object called `name` and another for its bonds.
/// Each shape's `face` is the index of its particle.
pub fn represent(
    mut structure: Structure,
    name: &str,
    options: &LoadOptions,
    appearance: &mut Appearance,
) -> Result<Scene> {
    check_counts([structure.positions.len(), 0, 0, 0])?;
    let mut warnings = std::mem::take(&mut structure.warnings);
    if !options.columns.is_empty() && !structure.is_table {
        warnings.add_distinct(&options.ignored("columns", "is no table of points"));
    }
    let mut selected = drawable(&structure);
    let count = selected.len();
    if count == 0 {
        return Ok(Scene::default());
    }
    let assemblies = std::mem::take(&mut structure.assemblies);
    let assembly = assembly::choose(assemblies, options, &mut warnings)?;
    let sizes = Sizes::new(&structure, &selected, options, &mut appearance.radius);
    select(&structure, &mut selected, options, &mut warnings)?;
    let coloring = if let Some(column) = options.color_column() {
        let range = &mut appearance.color_range;
        coloring::by_column(&structure, &selected, column, range, options)?
    } else {
        let names = structure.kinds.iter().map(|kind| kind.name.clone());
        let names = appearance.type_names.get_or_insert_with(|| names.collect());
        coloring::by_labels(
            &structure,
            assembly.is_some(),
            names,
            options,
            &mut warnings,
        )
    };
    let mut bonds = Vec::new();
    if sizes.has_sticks {
        let reach = |atom| sizes.reach(atom);
        bonds = bonds::find(&structure, &selected, reach, &mut warnings);
    }
    let shapes = Shapes {
        sizes,
        coloring,
        selected,
        bonds,
    };
    let mut geometry = match assembly {
        Some(assembly) => shapes.assemble(&assembly)?,
        None => shapes.geometry(|_| true),
    };
    geometry.objects.push(name.to_owned());
    if !geometry.cones.is_empty() {
        geometry.objects.push(format!("{name} bonds"));
    }
    let materials = shapes.coloring.materials;
    geometry.set_roster(take_roster(&mut structure));
    Ok(Scene {
        particles: Some(Particles {
            frames: structure.frames,
            added_spheres: geometry.spheres.len() as i64 - count as i64,
            added_cones: geometry.cones.len() as i64,
        }),
        geometry,
        materials,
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
    fn new(
        structure: &'a Structure,
        drawable: &[u32],
        options: &LoadOptions,
        shared_radius: &mut Option<f64>,
    ) -> Self {
        let has_elements = structure.has_elements();
        let has_sticks = options.style == Some(Style::BallAndStick);
        let is_sized = options.radius.is_some() && !has_sticks;
        let fallback = if has_elements || is_sized || !structure.radii.is_empty() {
            UNKNOWN_RADIUS
        } else {
            *shared_radius.get_or_insert_with(|| radius_by_spacing(structure, drawable))
        };
        Self {
            structure,
            fixed: options.radius,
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

fn radius_by_spacing(structure: &Structure, drawable: &[u32]) -> f64 {
    let position = |&particle: &u32| structure.positions[particle as usize];
    let positions = if drawable.len() == structure.positions.len() {
        Cow::Borrowed(&structure.positions)
    } else {
        Cow::Owned(drawable.iter().map(position).collect())
    };
    if structure.kinds.is_empty() {
        points::radius(&positions)
    } else {
        PARTICLE_RADIUS * points::nearest_distance(&positions)
    }
}

struct Shapes<'a> {
    sizes: Sizes<'a>,
    coloring: Coloring,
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
            material: self.coloring.material(particle),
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
            material: self.coloring.material(from),
            object: 1,
            face: from,
        };
        let mut particles = self.selected.clone();
        particles.retain(|&particle| wanted(particle));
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
            sphere_colors: self.coloring.tints.map(tinted).unwrap_or_default(),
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
