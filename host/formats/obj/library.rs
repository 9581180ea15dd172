//! Matches an OBJ file's `usemtl` names with the materials of its `mtllib` files, in any order.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::mtl;
use crate::formats::text::quote;
use crate::formats::warnings::Warnings;
use crate::formats::{Result, files};
use crate::scene::Material;

#[derive(Default)]
pub struct Library {
    /// The `mtllib` statements seen; some exporters repeat one for every object.
    statements: HashSet<String>,
    any_file_missing: bool,
    defined: HashMap<String, Material>,
    /// The name of each material that a face uses, in the order of the scene's materials.
    used: Vec<String>,
    indices: HashMap<String, u32>,
    selected: String,
    current: Option<u32>,
}

impl Library {
    /// Handles `mtllib`, where `names` is one path that may hold spaces, or else a list of paths.
    pub fn load(&mut self, folder: &Path, names: &str, warnings: &mut Warnings) -> Result<()> {
        if names.is_empty() || !self.statements.insert(names.to_owned()) {
            return Ok(());
        }
        let find = |name| (name, files::find_companion(folder, name));
        let mut paths = vec![find(names)];
        if paths[0].1.is_none() {
            let list: Vec<_> = names.split_whitespace().map(find).collect();
            if list.iter().any(|(_, path)| path.is_some()) {
                paths = list;
            }
        }
        for (name, path) in paths {
            let Some(path) = path else {
                self.any_file_missing = true;
                warnings.add_first("missing library", || {
                    format!(
                        "the material library {} was not found, so its materials are plain grey",
                        folder.join(name).display()
                    )
                });
                continue;
            };
            for (name, material) in
                mtl::read(&path, warnings).map_err(|error| error.in_file(&path))?
            {
                // The format says that libraries are searched in order.
                self.defined.entry(name).or_insert(material);
            }
        }
        Ok(())
    }

    /// Handles `usemtl`.
    pub fn select(&mut self, name: &str) {
        name.clone_into(&mut self.selected);
        self.current = None;
    }

    /// The material index for a face.
    #[inline]
    pub fn current(&mut self) -> u32 {
        *self.current.get_or_insert_with(|| {
            *self
                .indices
                .entry(self.selected.clone())
                .or_insert_with_key(|name| {
                    self.used.push(name.clone());
                    self.used.len() as u32 - 1
                })
        })
    }

    pub fn into_materials(self, warnings: &mut Warnings) -> Vec<Material> {
        let material = |name: &String| {
            self.defined.get(name).cloned().unwrap_or_else(|| {
                let means_none = matches!(name.as_str(), "" | "(null)");
                if !means_none && !self.any_file_missing {
                    warnings.add_first("missing material", || {
                        format!(
                            "materials that no library defines are plain grey, first {}",
                            quote(name.as_bytes())
                        )
                    });
                }
                Material::default()
            })
        };
        self.used.iter().map(material).collect()
    }
}
