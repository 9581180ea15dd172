//! Cartoons: a cross-section swept along a spline through each backbone.
//!
//! The spline carries a frame that turns as little as it can. Helices and strands say how far from
//! that frame their ribbons lie, and this angle is interpolated, so a ribbon never flips or pinches.

use std::f64::consts::PI;

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::coloring::Coloring;
use super::polymer::{Backbone, Monomer};
use super::structure::{Secondary, Structure};
use crate::{Result, capacity, check_counts};
use gridray_scene::{Cone, Geometry, Sphere, Triangle, perpendicular};

/// The radius of a coil, in ångströms. A user's radius scales all cross-sections with it.
pub const COIL_RADIUS: f64 = 0.3;

/// Two halves of an ellipse, set apart along its width: half the gap, and the two half-axes.
type Section = Vector3<f32>;

const COIL: Section = Section::new(0.0, 0.3, 0.3);
const HELIX: Section = Section::new(0.35, 0.85, 0.26);
const STRAND: Section = Section::new(0.85, 0.16, 0.3);
const ARROW: Section = Section::new(1.6, 0.16, 0.3);
const NUCLEIC: Section = Section::new(0.0, 0.9, 0.9);
const BASE_RADIUS: f64 = 0.5;
/// The share of a helix's first and last residue over which it widens from the coil.
const FLARE: f32 = 0.8;

/// For up to so many residues in the picture, the bands of each residue and the vertices around one.
const DETAIL: [(usize, usize, usize); 3] = [(4_000, 12, 20), (30_000, 6, 10), (usize::MAX, 4, 6)];

pub struct Cartoon<'a> {
    pub structure: &'a Structure,
    pub backbones: &'a [Backbone],
    /// Of each residue.
    pub secondary: &'a [Secondary],
    pub coloring: &'a Coloring,
    /// The factor on all cross-sections.
    pub thickness: f64,
    /// The residues in the whole picture, which decide the detail.
    pub residues: usize,
}

/// A cross-section in its place.
#[derive(Clone, Copy)]
struct Ring {
    center: Point3<f64>,
    tangent: Vector3<f32>,
    /// The direction of its width.
    side: Vector3<f32>,
    section: Section,
    /// 0 on a wall. On a flat end, the sign of the normal along the tangent.
    facing: f32,
    /// The guide atom of the band from here to the next ring, if there is one.
    band: Option<u32>,
}

impl Cartoon<'_> {
    /// The cartoon of the monomers whose guide atoms are among the sorted `atoms`.
    pub fn geometry(&self, atoms: &[u32]) -> Result<Geometry> {
        let &(_, steps, sides) = DETAIL
            .iter()
            .find(|it| self.residues <= it.0)
            .expect("the last takes any");
        check_counts([atoms.len().saturating_mul(2 * steps * sides), 0, 0, 0])?;
        let mut is_drawn = vec![false; self.structure.positions.len()];
        atoms
            .iter()
            .for_each(|&atom| is_drawn[atom as usize] = true);
        let is_drawn = |monomer: &Monomer| is_drawn[monomer.guide as usize];
        let drawn = self
            .backbones
            .par_iter()
            .filter(|it| it.monomers.iter().any(is_drawn));
        let rings: Vec<_> = drawn
            .flat_map_iter(|backbone| self.rings(backbone, steps, &is_drawn))
            .collect();
        let mut geometry = self.mesh(&rings, sides)?;

        let monomers = self
            .backbones
            .iter()
            .flat_map(|it| &it.monomers)
            .filter(|it| is_drawn(it));
        for (guide, base) in monomers.filter_map(|it| Some((it.guide, it.base?))) {
            let (radius, material) = (BASE_RADIUS * self.thickness, self.coloring.material(guide));
            let [from, center] = [guide, base].map(|atom| self.structure.positions[atom as usize]);
            geometry.spheres.push(Sphere {
                center,
                radius,
                material,
                object: 0,
                face: guide,
            });
            geometry.cones.push(Cone {
                base: from,
                base_radius: radius,
                apex: center,
                apex_radius: radius,
                material,
                object: 0,
                face: guide,
            });
        }
        Ok(geometry)
    }

    fn rings(
        &self,
        backbone: &Backbone,
        steps: usize,
        is_drawn: &impl Fn(&Monomer) -> bool,
    ) -> Vec<Ring> {
        let monomers = &backbone.monomers;
        let states = Vec::from_iter(
            monomers
                .iter()
                .map(|it| self.secondary[it.residue as usize]),
        );
        let guides = Vec::from_iter(
            monomers
                .iter()
                .map(|it| self.structure.positions[it.guide as usize]),
        );
        let places = places(
            &Spline::through(without_pleats(&guides, &states)),
            steps,
            &self.widths(monomers, &guides, &states),
        );

        let mut rings: Vec<Ring> = Vec::with_capacity(places.len() + 8);
        let mut before = Section::zeros();
        // One more turn closes the end.
        for index in 0..=monomers.len() {
            let monomer = monomers.get(index).filter(|it| is_drawn(it));
            let section = |step: usize| match monomer {
                None => Section::zeros(),
                Some(_) if backbone.is_nucleic => NUCLEIC,
                Some(_) => section(&states, index, step as f32 / steps as f32),
            };
            let ring = |step: usize, section: Section, facing: f32, band: Option<u32>| Ring {
                section: section * self.thickness as f32,
                facing,
                band,
                ..places[index * steps + step]
            };
            if section(0) != before {
                let is_wider = section(0).sum() > before.sum();
                let (facing, owner) = if is_wider {
                    (-1.0, index)
                } else {
                    (1.0, index - 1)
                };
                rings.extend((before != Section::zeros()).then(|| ring(0, before, 0.0, None)));
                rings.push(ring(0, before, facing, Some(monomers[owner].guide)));
                rings.push(ring(0, section(0), facing, None));
            }
            if let Some(monomer) = monomer {
                rings.extend(
                    (0..steps).map(|step| ring(step, section(step), 0.0, Some(monomer.guide))),
                );
            }
            before = section(steps);
        }
        rings
    }

    /// The direction across the ribbon at each residue of a helix or a strand, in either sense.
    fn widths(
        &self,
        monomers: &[Monomer],
        guides: &[Point3<f64>],
        states: &[Secondary],
    ) -> Vec<Option<Vector3<f64>>> {
        let binormal = |index: usize| {
            let [a, b, c] = *guides[index.saturating_sub(1).min(guides.len().checked_sub(3)?)..]
                .first_chunk()?;
            (b - a).cross(&(c - b)).try_normalize(1e-6)
        };
        let carbonyl = |index: usize| {
            let [_, carbon, oxygen] = monomers[index]
                .peptide?
                .map(|it| self.structure.positions[it as usize]);
            (oxygen - carbon).try_normalize(1e-6)
        };
        let add = |sum: Vector3<f64>, other: Option<Vector3<f64>>| {
            other.map_or(sum, |other| sum + other * sum.dot(&other).signum())
        };
        // A sheet's hydrogen bonds lie in its plane.
        let width = |index: usize| match states[index] {
            Secondary::Coil => None,
            Secondary::Helix => binormal(index),
            Secondary::Strand => match carbonyl(index) {
                Some(own) => Some(add(own, index.checked_sub(1).and_then(carbonyl)).normalize()),
                None => binormal(index),
            },
        };
        let widths = Vec::from_iter((0..monomers.len()).map(width));
        let in_strand = |index: usize| {
            *widths
                .get(index)
                .filter(|_| states[index] == Secondary::Strand)?
        };
        let smoothed = |index: usize| match in_strand(index) {
            Some(own) => Some(add(
                add(2.0 * own, in_strand(index.wrapping_sub(1))),
                in_strand(index + 1),
            )),
            None => widths[index],
        };
        (0..widths.len()).map(smoothed).collect()
    }

    fn mesh(&self, rings: &[Ring], sides: usize) -> Result<Geometry> {
        // Each half of the outline runs from one flat face to the other.
        let outline = Vec::from_iter((0..sides).map(|vertex| {
            let (half, step) = (vertex / (sides / 2), vertex % (sides / 2));
            let (sin, cos) =
                libm::sincos(PI * (half as f64 - 0.5 + step as f64 / (sides / 2 - 1) as f64));
            (1.0 - 2.0 * half as f32, cos as f32, sin as f32)
        }));
        let vertices = || {
            (0..rings.len() * sides)
                .into_par_iter()
                .map(|index| (&rings[index / sides], outline[index % sides]))
        };
        let position = |(ring, (half, cos, sin)): (&Ring, (f32, f32, f32))| {
            let ([gap, width, height], up) = (ring.section.into(), ring.tangent.cross(&ring.side));
            ring.center
                + (ring.side * (half * gap + width * cos) + up * (height * sin)).cast::<f64>()
        };
        let normal = |(ring, (_, cos, sin)): (&Ring, (f32, f32, f32))| match ring.facing {
            0.0 => {
                ring.side * (ring.section.z * cos)
                    + ring.tangent.cross(&ring.side) * (ring.section.y * sin)
            }
            facing => ring.tangent * facing,
        };
        let bands = Vec::from_iter(
            (0..)
                .zip(rings)
                .filter_map(|(index, ring): (u32, _)| Some((index, ring.band?))),
        );
        let triangle = |index: usize| {
            let ((ring, face), vertex) = (bands[index / (2 * sides)], index % (2 * sides) / 2);
            let [a, b] =
                [vertex, (vertex + 1) % sides].map(|vertex| ring * sides as u32 + vertex as u32);
            let [c, d] = [b, a].map(|corner| corner + sides as u32);
            let corners = if index.is_multiple_of(2) {
                [a, b, c]
            } else {
                [a, c, d]
            };
            Triangle {
                corners,
                normals: corners,
                material: self.coloring.material(face),
                object: 0,
                face,
            }
        };
        check_counts([bands.len() * 2 * sides, rings.len() * sides, 0, 0])?;
        let triangles = (0..bands.len() * 2 * sides).into_par_iter().map(triangle);
        Ok(Geometry {
            positions: capacity::collect(vertices().map(position), "vertices")?,
            normals: capacity::collect(vertices().map(|it| normal(it).normalize()), "normals")?,
            triangles: capacity::collect(triangles, "triangles")?,
            ..Geometry::default()
        })
    }
}

/// The cross-section at a share of the way through a residue.
fn section(states: &[Secondary], index: usize, share: f32) -> Section {
    let is_end = |neighbor: usize| states.get(neighbor) != Some(&states[index]);
    let (is_first, is_last) = (is_end(index.wrapping_sub(1)), is_end(index + 1));
    let blend = |from: Section, to: Section, share: f32| from * (1.0 - share) + to * share;
    match states[index] {
        Secondary::Strand if is_first && is_last => COIL,
        Secondary::Strand if is_last => blend(ARROW, COIL, share),
        Secondary::Strand => STRAND,
        Secondary::Helix => {
            let ramp = |is_end: bool, share: f32| {
                if is_end {
                    (share / FLARE).min(1.0)
                } else {
                    1.0
                }
            };
            let open = ramp(is_first, share).min(ramp(is_last, 1.0 - share));
            blend(COIL, HELIX, open * open * (3.0 - 2.0 * open))
        }
        Secondary::Coil => COIL,
    }
}

/// The guide atoms, with the zigzag of strands averaged out.
fn without_pleats(guides: &[Point3<f64>], states: &[Secondary]) -> Vec<Vector3<f64>> {
    let mut points = Vec::from_iter(guides.iter().map(|guide| guide.coords));
    for (index, [a, b, c]) in (1..).zip(guides.array_windows()) {
        if states[index] == Secondary::Strand {
            points[index] = (a.coords + 2.0 * b.coords + c.coords) / 4.0;
        }
    }
    points
}

/// A natural cubic spline, which passes point k at k, and goes on straight beyond its ends.
struct Spline {
    points: Vec<Vector3<f64>>,
    slopes: Vec<Vector3<f64>>,
}

impl Spline {
    /// Solves the tridiagonal system for the slopes at two or more points.
    fn through(points: Vec<Vector3<f64>>) -> Self {
        let last = points.len() - 1;
        let (mut slopes, mut factors) = (vec![Vector3::zeros(); last + 1], vec![0.0; last + 1]);
        for index in 0..=last {
            let (before, after) = (index.saturating_sub(1), last.min(index + 1));
            factors[index] = 1.0 / (2.0 * (after - before) as f64 - factors[before]);
            slopes[index] =
                (3.0 * (points[after] - points[before]) - slopes[before]) * factors[index];
        }
        for index in (0..last).rev() {
            slopes[index] = slopes[index] - factors[index] * slopes[index + 1];
        }
        Self { points, slopes }
    }

    /// The position and the derivative.
    fn at(&self, place: f64) -> [Vector3<f64>; 2] {
        let index = (place as usize).min(self.points.len() - 2);
        let t = (place - index as f64).clamp(0.0, 1.0);
        let (chord, start, end) = (
            self.points[index + 1] - self.points[index],
            self.slopes[index],
            self.slopes[index + 1],
        );
        let (square, cube) = (3.0 * chord - 2.0 * start - end, start + end - 2.0 * chord);
        let slope = start + (2.0 * square + 3.0 * t * cube) * t;
        let position = self.points[index] + (start + (square + cube * t) * t) * t;
        [position + slope * (place - index as f64 - t), slope]
    }
}

/// Rings without sections: `steps` for each residue, starting half a residue before the first, and a last one.
fn places(spline: &Spline, steps: usize, widths: &[Option<Vector3<f64>>]) -> Vec<Ring> {
    let place = |sample: usize| sample as f64 / steps as f64 - 0.5;
    let (mut tangent, mut side) = (Vector3::z(), Vector3::x());
    let frames = Vec::from_iter((0..=widths.len() * steps).map(|sample| {
        let [center, slope] = spline.at(place(sample));
        tangent = slope.try_normalize(1e-9).unwrap_or(tangent);
        let across = (side - tangent * side.dot(&tangent)).try_normalize(1e-6);
        side = across.unwrap_or_else(|| perpendicular(&tangent));
        [center, tangent, side]
    }));

    // The angle from the frame to the ribbon. A coil spreads the turn between its two ends.
    let (mut angles, mut latest) = (vec![0.0; widths.len()], None);
    for (index, width) in widths
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, (*it)?)))
    {
        let [_, tangent, side] = frames[index * steps + steps / 2];
        let angle = libm::atan2(width.dot(&tangent.cross(&side)), width.dot(&side));
        let (start, before) = latest.unwrap_or((0, angle));
        // A ribbon that is turned by half a circle looks the same.
        let angle = angle - PI * ((angle - before) / PI).round();
        for (step, between) in angles[start..=index].iter_mut().enumerate() {
            *between = before + (angle - before) * step as f64 / (index - start).max(1) as f64;
        }
        latest = Some((index, angle));
    }
    latest.inspect(|&(index, angle)| angles[index..].fill(angle));
    let twist = Spline::through(angles.into_iter().map(Vector3::repeat).collect());

    let ring = |(sample, [center, tangent, side]): (usize, [Vector3<f64>; 3])| {
        let (sin, cos) = libm::sincos(twist.at(place(sample))[0].x);
        Ring {
            center: center.into(),
            tangent: tangent.cast(),
            side: (side * cos + tangent.cross(&side) * sin).cast(),
            section: Section::zeros(),
            facing: 0.0,
            band: None,
        }
    };
    frames.into_iter().enumerate().map(ring).collect()
}
