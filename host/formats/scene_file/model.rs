//! `[[model]]`, which brings in another file.

use super::value::{Table, Value};
use super::{Reader, particles};
use crate::{NumberedName, Result};
use gridray_scene::{Camera, Material, Scene, Settings};

impl Reader<'_> {
    pub(super) fn model(&mut self, table: &Table) -> Result<Scene> {
        let file = table.require("file")?;
        let (folder, name) = (self.source.folder(), file.string()?);
        let replacement = table.optional("material", |name| self.materials.index(name))?;
        let series = Some(folder.join(name)).filter(|path| NumberedName::of(path).is_some());
        let path = file.file(folder).or_else(|missing| series.ok_or(missing))?;
        let chain = self
            .source
            .chain_to(&path)
            .map_err(|error| error.at(file.place()))?;
        let mut keys = particles::options(table, folder)?;
        keys.preset = keys.preset.or(self.preset);
        let options = self.source.options.for_model(&keys);
        let mut model = (self.source.include)(&path, &chain, &options)?;
        keys.check_use(&mut model)
            .map_err(|error| error.at(table.place()))?;

        // A model's preset is the scene's too, unless that has its own.
        let (figure, preset) = (
            &mut self.scene.settings.figure,
            model.settings.figure.preset.take(),
        );
        figure.preset = figure
            .preset
            .or(preset.filter(|_| options.preset.is_some()));
        for warning in &model.warnings {
            self.warnings.add_distinct(&format!("{name}: {warning}"));
        }
        if model.camera != Camera::default()
            || model.settings != Settings::default()
            || model.environment.is_some()
        {
            self.warnings
                .add("a model's own camera, environment and render settings are ignored");
        }
        self.scene.files.append(&mut model.files);
        self.scene.numbered_files = self.scene.numbered_files.max(model.numbered_files);
        self.scene.animation_frames = self.scene.animation_frames.max(model.animation_frames);
        let keeps_colors = options.color_by.is_some() && model.particles.is_some();
        if replacement.is_some()
            && !keeps_colors
            && model
                .geometry
                .with_prototypes()
                .all(|it| it.0.colors.is_empty())
        {
            model.annotations.legends.clear();
        }
        self.add_materials(&mut model, replacement, keeps_colors);
        if let Some(prefix) = table.optional("name", Value::string)? {
            for object in &mut model.geometry.objects {
                *object = format!("{prefix}/{object}");
            }
        }
        if !table.or("lights", true, Value::flag)? {
            model.lights.clear();
        } else {
            self.scene.adaptation = self.scene.adaptation.min(model.adaptation);
        }
        Ok(model)
    }

    /// Moves the model's materials into the scene's, or puts the `replacement` in their place. If
    /// it `keeps_colors`, its particles take all of the replacement but its colour.
    fn add_materials(&mut self, model: &mut Scene, replacement: Option<u32>, keeps_colors: bool) {
        let (list, geometry) = (&mut self.materials.list, &mut model.geometry);
        let first = list.len() as u32;
        let Some(replacement) = replacement else {
            geometry.relabel(|material, _, _| *material += first);
            let names = &mut self.scene.material_names;
            names.resize(list.len(), String::new());
            names.append(&mut model.material_names);
            return list.append(&mut model.materials);
        };
        if !keeps_colors {
            return geometry.relabel(|material, _, _| *material = replacement);
        }
        let finish = list[replacement as usize].clone();
        list.extend(model.materials.iter().map(|own| Material {
            color: own.color,
            ..finish.clone()
        }));
        geometry.relabel(|material, _, _| *material += first);
        // The meshes of a nested scene are no particles, but cartoons and surfaces are.
        if model.particles.is_some_and(|it| it.added_triangles == 0) {
            let of_prototypes = geometry
                .prototypes
                .iter_mut()
                .flat_map(|it| &mut it.shapes.triangles);
            (geometry.triangles.iter_mut().chain(of_prototypes))
                .for_each(|triangle| triangle.material = replacement);
        }
    }
}
