//! Materials for shapes that a program adds.

use super::{Error, Result, check};
use crate::formats;
use crate::scene::{self, Color};

/// What a surface is made of. Colours are linear RGB.
///
/// Its numbers are checked when a shape is added with it. Textures come with files.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Material(scene::Material);

impl Material {
    /// A Lambertian surface, which reflects this share of each channel, from 0 to 1.
    /// The default material is a matt light grey.
    pub fn matt(color: [f32; 3]) -> Self {
        Self(scene::Material {
            color: color.into(),
            ..scene::Material::default()
        })
    }

    /// A matt base under a clear coat, whose `roughness` runs from 0 (polished) to 1.
    pub fn plastic(color: [f32; 3], roughness: f32) -> Self {
        Self(scene::Material {
            roughness,
            specular: 1.0,
            ..Self::matt(color).0
        })
    }

    /// A metal of this reflectance. With a `roughness` of 0 it is a mirror.
    pub fn metal(color: [f32; 3], roughness: f32) -> Self {
        Self(scene::Material {
            metallic: 1.0,
            ..Self::plastic(color, roughness).0
        })
    }

    /// A clear solid with this tint, and an index of refraction from 0.1 to 10.
    pub fn glass(color: [f32; 3], ior: f32) -> Self {
        Self(scene::Material {
            transmission: 1.0,
            ior,
            ..Self::plastic(color, 0.0).0
        })
    }

    /// The material that these keys of a scene file's `[material.NAME]` give.
    ///
    /// # Errors
    /// A key is unknown, its value is wrong, or it names a texture.
    pub fn from_keys(toml: &str) -> Result<Self> {
        let scene = formats::scene_keys(&format!(
            "sphere = {{ material = 'own' }}\n[material.own]\n{toml}"
        ))
        .map_err(Error::keys)?;
        let material = scene.materials[scene.geometry.spheres[0].material as usize].clone();
        check::that(
            material.textures == scene::Textures::default(),
            "the material of an added shape",
            "without textures",
            toml,
        )?;
        Ok(Self(material))
    }

    /// The same material, but glowing with this radiance, which makes its shapes lamps.
    pub fn glowing(mut self, radiance: [f32; 3]) -> Self {
        self.0.emission = radiance.into();
        self
    }

    pub(super) fn checked(&self) -> Result<&scene::Material> {
        let scene::Material {
            color,
            roughness,
            ior,
            emission,
            ..
        } = self.0;
        let is_share = |value: &f32| (0.0..=1.0).contains(value);
        let is_color = |color: Color| color.iter().all(is_share);
        let share = "from 0 to 1";
        check::that(is_color(color), "a colour", share, color.as_slice())?;
        check::that(is_share(&roughness), "roughness", share, roughness)?;
        check::that((0.1..=10.0).contains(&ior), "ior", "from 0.1 to 10", ior)?;
        check::light("a glow", emission)?;
        Ok(&self.0)
    }
}
