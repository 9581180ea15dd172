//! Matches an OBJ file's `usemtl` names with the materials of its `mtllib` files, in any order.

use std::collections::{HashMap, HashSet};

use super::channels;
use super::maps::Map;
use super::mtl::{self, MtlMaterial};
use crate::Result;
use crate::assets::{Asset, Assets};
use crate::model_images::{self, Encoded};
use crate::text::quote;
use crate::warnings::Warnings;
use gridray_scene::{Material, Textures};

#[derive(Default)]
pub struct MaterialTable {
    /// The `mtllib` statements seen; some exporters repeat one for every object.
    statements: HashSet<String>,
    any_file_missing: bool,
    defined: HashMap<String, MtlMaterial>,
    /// The name of each material that a face uses, in the order of the scene's materials.
    used: Vec<String>,
    indices: HashMap<String, u32>,
    selected: String,
    current: Option<u32>,
}

impl MaterialTable {
    /// Handles `mtllib`, where `names` is one path that may hold spaces, or else a list of paths.
    pub fn load(&mut self, assets: Assets, names: &str, warnings: &mut Warnings) -> Result<()> {
        if names.is_empty() || !self.statements.insert(names.to_owned()) {
            return Ok(());
        }
        let find = |name| (name, assets.find(&[name]));
        let mut paths = vec![find(names)];
        if paths[0].1 == Asset::Missing {
            let list: Vec<_> = names.split_whitespace().map(find).collect();
            if list.iter().any(|(_, asset)| *asset != Asset::Missing) {
                paths = list;
            }
        }
        for (name, asset) in paths {
            let Some(path) = assets.open(asset, name)? else {
                self.any_file_missing = true;
                warnings.add_first("missing library", || {
                    format!(
                        "the material library {} was not found, so its materials are plain grey",
                        assets.folder().join(name).display()
                    )
                });
                continue;
            };
            for (name, material) in
                mtl::read(&path, assets, warnings).map_err(|error| error.in_file(&path))?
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

    /// The name of each material in use.
    pub fn names(&self) -> Vec<String> {
        self.used.clone()
    }

    /// The materials in use, with their textures. Those that no library defines are `plain`.
    pub fn into_materials(
        self,
        plain: &Material,
        assets: Assets,
        warnings: &mut Warnings,
    ) -> Result<Vec<Material>> {
        let entries: Vec<_> = self
            .used
            .iter()
            .map(|name| self.entry(name, warnings))
            .collect();
        let image = |map: &Map| Encoded::of_asset(assets, map.file.clone(), &map.name);
        let maps = entries.iter().flatten().flat_map(|entry| &entry.maps);
        let encoded = maps.map(image).collect::<Result<Vec<_>>>()?;
        let mut bitmaps = model_images::decode_all(&encoded, warnings).into_iter();

        let mut adapted = HashMap::new();
        let mut materials = Vec::new();
        for entry in entries {
            let Some(entry) = entry else {
                materials.push(plain.clone());
                continue;
            };
            let mut textures = Textures::default();
            for map in &entry.maps {
                let Some(bitmap) = bitmaps.next().flatten() else {
                    continue;
                };
                let (slot, channel) = (map.slot, map.channel(&entry.maps));
                let bitmap = (adapted.entry((&map.file, slot, channel)))
                    .or_insert_with(|| channels::adapt(&bitmap, slot, channel));
                map.apply(bitmap.clone(), &mut textures);
            }
            materials.push(entry.clone().with_textures(textures));
        }
        Ok(materials)
    }

    fn entry(&self, name: &str, warnings: &mut Warnings) -> Option<&MtlMaterial> {
        let entry = self.defined.get(name);
        let means_none = matches!(name, "" | "(null)");
        if entry.is_none() && !means_none && !self.any_file_missing {
            warnings.add_first("missing material", || {
                format!(
                    "materials that no library defines are plain grey, first {}",
                    quote(name.as_bytes())
                )
            });
        }
        entry
    }
}
