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
        let keys = particles::options(table, folder)?;
        let options = self.source.options.for_model(&keys);
        let mut model = (self.source.include)(&path, &chain, &options)?;
        keys.check_use(&mut model)
            .map_err(|error| error.at(table.place()))?;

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
        let keeps_colors = options.color_by.is_some() && model.particles.is_some();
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
        (geometry.triangles.iter_mut()).for_each(|triangle| triangle.material = replacement);
    }
}
