//! Turning a structure into a scene.

use std::sync::Arc;

use super::arrange::{Reference, arrange};
use super::assembly::{self, Assembly};
use super::balls::{Balls, Sizes, UNKNOWN_RADIUS, radius_by_spacing};
use super::bonds::{self, BondRules};
use super::cartoon::{COIL_RADIUS, Cartoon};
use super::cell::Setting;
use super::coloring::Coloring;
use super::isosurfaces::{self, translucent};
use super::layers::{Layer, Polymers, layers};
use super::palette::{ColorRanges, Palette, shared_range};
use super::query::Query;
use super::roster::take_roster;
use super::selection::{drawable, nothing_left, select};
use super::structure::Structure;
use super::surface::surface;
use crate::colors::from_hex;
use crate::warnings::Warnings;
use crate::{LoadOptions, Result, Style, check_counts, counts};
use gridray_scene::{AlphaMode, Geometry, Material, Particles, Scene, Sphere};

/// The van der Waals radius of carbon, in ångströms. Particles of any other unit are scaled to it.
const TYPICAL_RADIUS: f64 = 1.7;
const CELL_COLOR: u32 = 0x6E747C;

/// The automatic choices that all frames of a movie share, so that nothing flickers. Drawing a
/// frame uses those that are set, and sets the others that it needs.
#[derive(Clone, Default)]
pub struct Appearance {
    /// The radius of particles that have none of their own.
    pub radius: Option<f64>,
    /// The types of particle, in the order that they take their colours.
    pub type_names: Option<Vec<String>>,
    pub color_ranges: ColorRanges,
    /// The preset's style for what is no polymer.
    pub style: Option<Style>,
    /// The values at which a volume is drawn.
    pub levels: Option<Vec<f64>>,
    /// What each frame is fitted to.
    pub reference: Option<Arc<Reference>>,
}

impl Appearance {
    /// The range of a column, which becomes this frame's `own` unless there is one.
    pub fn color_range(&mut self, column: &str, own: [f64; 2]) -> [f64; 2] {
        shared_range(&mut self.color_ranges, column, own)
    }

    /// For a still picture of a later frame, which is fitted to the first but suits itself in all else.
    pub fn keep_only_reference(&mut self) {
        *self = Self {
            reference: self.reference.take(),
            ..Self::default()
        };
    }
}

/// What a structure is drawn for.
#[derive(Clone, Copy)]
pub struct Purpose<'a> {
    /// That of its first object, and the start of the others'.
    pub name: &'a str,
    pub options: &'a LoadOptions,
    /// Whether it is a movie's frame, which may be empty.
    pub is_frame: bool,
    /// Whether it is one of the models of a scene file, which may hold what this one lacks.
    pub is_included: bool,
}

/// The shapes and materials of a structure. The `face` of an atom's shapes is its index as read.
pub fn represent(
    mut structure: Structure,
    purpose: Purpose,
    appearance: &mut Appearance,
) -> Result<Scene> {
    let Purpose { name, options, .. } = purpose;
    check_counts([structure.positions.len(), 0, 0, 0])?;
    let mut warnings = std::mem::take(&mut structure.warnings);
    if !options.columns.is_empty() && !structure.is_table {
        warnings.add_distinct(&options.ignored("columns", "is no table of points"));
    }
    structure.assign_elements(options, &mut warnings);
    let (mut particles, cell_as_read) = (drawable(&structure), structure.cell);
    let count = particles.len();
    let mut scene = Scene::default();
    if count > 0 {
        let assemblies = std::mem::take(&mut structure.assemblies);
        let assembly = assembly::choose(assemblies, options, &mut warnings)?;
        let is_sized =
            options.radius.is_some() && !options.wants_bonds() && options.show.is_empty();
        let fallback = match structure.has_elements() || is_sized || !structure.radii.is_empty() {
            true => UNKNOWN_RADIUS,
            false => *appearance
                .radius
                .get_or_insert_with(|| radius_by_spacing(&structure, &particles)),
        };
        arrange(
            &mut structure,
            options,
            &mut appearance.reference,
            &mut warnings,
        )?;
        if structure.is_repeated() {
            particles = drawable(&structure);
        }
        let sizes = Sizes {
            structure: &structure,
            fallback,
            has_elements: structure.has_elements(),
        };
        let drawing = Drawing {
            sizes,
            polymers: Polymers::of(&structure),
            assembly,
            purpose,
        };
        scene = drawing.scene(particles, appearance, &mut warnings)?;
        scene.geometry.set_roster(take_roster(&mut structure));
    } else if structure.volume.is_none() {
        return Ok(scene);
    }

    match &structure.volume {
        Some(volume) => {
            let part = isosurfaces::draw(
                volume,
                (name, count > 0),
                options,
                &mut appearance.levels,
                &mut warnings,
            )?;
            add(&mut scene, part)?;
        }
        None if options.iso.is_empty() => {}
        None => warnings.add_distinct(&options.ignored("iso", "has no volume")),
    }
    let is_usual = |setting| {
        let is_of_the_whole = options.zoom_to.is_none() && options.fit.is_none();
        options.preset.is_some() && is_of_the_whole && setting != Setting::Nominal
    };
    if let Some(cell) = structure
        .cell
        .filter(|cell| options.cell.unwrap_or(is_usual(cell.setting)))
    {
        let geometry = Geometry {
            cones: cell.outline(options.supercell),
            objects: vec![format!("{name} cell")],
            ..Geometry::default()
        };
        let materials = vec![Material {
            color: from_hex(CELL_COLOR),
            ..Material::default()
        }];
        add(
            &mut scene,
            Scene {
                geometry,
                materials,
                ..Scene::default()
            },
        )?;
        scene.annotations.shows_cell = true;
    }

    let Scene {
        geometry,
        annotations,
        materials,
        ..
    } = &mut scene;
    annotations.cell =
        cell_as_read.map(|cell| [0, 1, 2].map(|edge| cell.edges.column(edge).into()));
    annotations.moment.time = structure.time;
    annotations.is_terrain = structure.is_survey();
    annotations.is_translucent = materials.iter().any(|it| it.alpha_mode == AlphaMode::Blend);
    let [triangles, spheres, cones] = geometry.drawn();
    scene.particles = Some(Particles {
        frames: structure.frames,
        added_spheres: spheres as i64 - count as i64,
        added_cones: cones as i64,
        added_triangles: triangles,
    });
    scene.warnings = warnings.into_messages();
    if structure.is_in(Setting::Crystal) {
        scene.conventions.up = nalgebra::Vector3::z();
    }
    Ok(scene)
}

/// Sets the reference of an appearance from a first frame that is not drawn.
pub fn fit_to(
    mut first: Structure,
    options: &LoadOptions,
    appearance: &mut Appearance,
) -> Result<()> {
    let mut unheard = Warnings::default();
    first.assign_elements(options, &mut unheard);
    arrange(&mut first, options, &mut appearance.reference, &mut unheard)
}

/// Adds the shapes, materials and annotations of a `part`.
fn add(scene: &mut Scene, mut part: Scene) -> Result<()> {
    let (present, added) = (counts(scene), counts(&part));
    check_counts(std::array::from_fn(|k| present[k] + added[k]))?;
    let first = scene.materials.len() as u32;
    if first > 0 {
        part.geometry.relabel(|material, _, _| *material += first);
    }
    scene.materials.append(&mut part.materials);
    scene.geometry.append(part.geometry);
    scene.annotations.append(part.annotations);
    Ok(())
}

/// The particles of a structure, once they are in their places.
struct Drawing<'a> {
    sizes: Sizes<'a>,
    polymers: Polymers<'a>,
    assembly: Option<Assembly>,
    purpose: Purpose<'a>,
}

impl Drawing<'_> {
    fn scene(
        &self,
        drawable: Vec<u32>,
        appearance: &mut Appearance,
        warnings: &mut Warnings,
    ) -> Result<Scene> {
        let (
            structure,
            Purpose {
                options,
                is_frame,
                is_included,
                ..
            },
        ) = (self.sizes.structure, self.purpose);
        let query = Query {
            structure,
            drawable: &drawable,
            may_be_empty: is_frame,
        };
        let selected = select(&query, options, warnings)?;
        let layers = layers(
            &query,
            &self.polymers,
            selected,
            options,
            &mut appearance.style,
        )?;
        let names = structure.kinds.iter().map(|kind| kind.name.clone());
        let palette = Palette {
            type_names: appearance.type_names.get_or_insert_with(|| names.collect()),
            is_assembly: self.assembly.is_some(),
            polymers: &self.polymers,
            layers: &layers,
            structure,
            options,
        };
        let mut scene = Scene::default();
        for layer in &layers {
            let coloring = palette.coloring(layer, &mut appearance.color_ranges, warnings)?;
            let part = self.layer(layer, coloring, scene.geometry.objects.is_empty(), warnings)?;
            add(&mut scene, part)?;
        }
        if scene.geometry.is_empty() && !(is_frame && options.colors_follow_positions()) {
            return Err(match self.assembly {
                Some(_) => nothing_left().advise("The assembly holds none of the selected chains"),
                None => nothing_left(),
            });
        }

        let first_range = appearance.color_ranges.first().map(|it| it.1);
        scene.annotations.color_range = first_range.map(|own| options.color_range.unwrap_or(own));
        let of_scales = [
            ("color_range", options.color_range.is_some()),
            ("colormap", options.colormap.is_some()),
        ];
        for (key, _) in of_scales.iter().filter(|it| it.1 && first_range.is_none()) {
            warnings.add_distinct(&options.ignored(key, "is not coloured by a column"));
        }
        if !options.bonds.is_empty()
            && !options.whole
            && !layers.iter().any(|it| it.show.style.has_bonds())
        {
            warnings.add_distinct(&options.ignored("bond", "is drawn without sticks"));
        }
        match options
            .zoom_to
            .as_ref()
            .map(|it| query.particles(it, &options.name("zoom_to")))
        {
            Some(Err(error)) if is_included => warnings.add_distinct(&error.into_cause()),
            Some(focus) => scene.annotations.focus = self.atoms(&focus?, None),
            None => {}
        }
        Ok(scene)
    }

    /// Particles at their full size, or at one `radius`.
    fn atoms(&self, particles: &[u32], radius: Option<f64>) -> Vec<Sphere> {
        let sphere = |&face: &u32| Sphere {
            center: self.sizes.structure.positions[face as usize],
            radius: radius.unwrap_or_else(|| self.sizes.space_filling(face)),
            material: 0,
            object: 0,
            face,
        };
        particles.iter().map(sphere).collect()
    }

    fn layer(
        &self,
        layer: &Layer,
        mut coloring: Coloring,
        is_first: bool,
        warnings: &mut Warnings,
    ) -> Result<Scene> {
        let (structure, show, name) = (self.sizes.structure, &layer.show, self.purpose.name);
        let mut bonds = Vec::new();
        if show.style.has_bonds() && !layer.atoms.is_empty() {
            let rules = BondRules::new(self.sizes, self.purpose.options, warnings);
            bonds = bonds::find(structure, &layer.atoms, &rules, warnings);
            if bonds.is_empty() && !layer.is_automatic && structure.volume.is_none() {
                warnings.add("no atoms are near enough to be bonded, so there are no sticks");
            }
        }
        let copies = self.assembly.as_ref().map_or(1, Assembly::most_copies);
        let total = layer.atoms.len().saturating_mul(copies);
        let shapes = |atoms: &[u32]| match show.style {
            Style::Cartoon => {
                let cartoon = Cartoon {
                    backbones: self.polymers.backbones(),
                    secondary: self.polymers.secondary(),
                    coloring: &coloring,
                    thickness: show.radius.map_or(1.0, |radius| radius / COIL_RADIUS),
                    residues: total,
                    structure,
                };
                cartoon.geometry(atoms)
            }
            Style::Surface => self.surface(&self.atoms(atoms, show.radius), total, &coloring),
            _ => Ok(Balls {
                sizes: self.sizes,
                show,
                coloring: &coloring,
                bonds: &bonds,
            }
            .geometry(atoms)),
        };
        let mut geometry = match &self.assembly {
            Some(assembly) => assembly.build(|units| {
                let mut atoms = layer.atoms.clone();
                let is_member = assembly::members(units, &structure.units);
                atoms.retain(|&atom| is_member[structure.residue(atom as usize).unit as usize]);
                shapes(&atoms)
            })?,
            None => shapes(&layer.atoms)?,
        };

        if structure.is_repeated() {
            geometry.relabel(|_, _, face| *face = structure.source_of(*face));
        }
        let name = if is_first {
            name.to_owned()
        } else {
            format!("{name} {}", show.style.name())
        };
        let of_bonds =
            (show.style.has_bonds() && geometry.drawn()[2] > 0).then(|| format!("{name} bonds"));
        geometry.objects = [name].into_iter().chain(of_bonds).collect();
        if geometry.with_prototypes().any(|it| !it.0.colors.is_empty()) {
            // The vertices have the colours.
            coloring.materials.truncate(1);
            coloring.materials[0].color.fill(1.0);
        }
        let materials = coloring
            .materials
            .into_iter()
            .map(|it| translucent(it, show.alpha.unwrap_or(1.0)));
        let mut scene = Scene {
            geometry,
            materials: materials.collect(),
            ..Scene::default()
        };
        scene.annotations.legends.extend(coloring.legend);
        Ok(scene)
    }

    fn surface(&self, atoms: &[Sphere], total: usize, coloring: &Coloring) -> Result<Geometry> {
        let mean = atoms.iter().map(|atom| atom.radius).sum::<f64>() / atoms.len() as f64;
        let unit = if self.sizes.has_elements || mean == 0.0 {
            1.0
        } else {
            mean / TYPICAL_RADIUS
        };
        let color = |atom: u32| {
            let plain = || {
                coloring.materials[coloring.material(atom) as usize]
                    .color
                    .push(1.0)
                    .into()
            };
            coloring
                .tint(self.sizes.structure, atom)
                .unwrap_or_else(plain)
        };
        surface(
            atoms,
            total,
            unit,
            (!coloring.is_uniform()).then_some(&color),
        )
    }
}
