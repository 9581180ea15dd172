//! `[[model]]`, which brings in another file.

use super::value::{Table, Value};
use super::{Reader, particles};
use crate::{NumberedName, Result, load_included};
use gridray_scene::{Camera, Scene, Settings};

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
        let options = particles::options(table, folder)?;
        let mut model = load_included(
            &path,
            &chain,
            &self.source.options.or(&options),
            self.source.context,
        )?;
        options
            .check_use(&mut model, false)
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
        let first = self.materials.list.len() as u32;
        model
            .geometry
            .relabel(|material, _, _| *material = replacement.unwrap_or(first + *material));
        if replacement.is_none() {
            self.materials.list.append(&mut model.materials);
        }
        if let Some(prefix) = table.optional("name", Value::string)? {
            for object in &mut model.geometry.objects {
                *object = format!("{prefix}/{object}");
            }
        }
        if !table.or("lights", true, Value::flag)? {
            model.lights.clear();
        }
        Ok(model)
    }
}
