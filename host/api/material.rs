//! Materials for shapes that a program adds.

use super::{Error, Result, check};
use crate::formats;
use crate::scene::{self, Attenuation};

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

    /// A matt base with a glossy surface, whose `roughness` runs from 0 (polished) to 1.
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
            "sphere = {{ radius = 1, material = 'own' }}\n[material.own]\n{toml}"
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

    /// A surface that shows this colour under any light.
    pub fn unlit(color: [f32; 3]) -> Self {
        Self(scene::Material {
            unlit: true,
            ..Self::matt(color).0
        })
    }

    /// The same material with another `roughness`, from 0 to 1. It makes glass frosted.
    pub fn with_roughness(mut self, roughness: f32) -> Self {
        self.0.roughness = roughness;
        self
    }

    /// The same plastic or glass, with its head-on reflection multiplied by this colour.
    pub fn with_specular_color(mut self, color: [f32; 3]) -> Self {
        self.0.specular_color = color.into();
        self
    }

    /// The same material with the sheen of cloth. A low `roughness` keeps that to the rim.
    pub fn with_sheen(mut self, color: [f32; 3], roughness: f32) -> Self {
        (self.0.sheen, self.0.sheen_roughness) = (color.into(), roughness);
        self
    }

    /// The same material under varnish, whose `strength` and `roughness` run from 0 to 1.
    pub fn with_clearcoat(mut self, strength: f32, roughness: f32) -> Self {
        (self.0.clearcoat, self.0.clearcoat_roughness) = (strength, roughness);
        self
    }

    /// The same glass, in which white light has this colour after `distance` in scene units.
    pub fn with_attenuation(mut self, color: [f32; 3], distance: f32) -> Self {
        let color = color.into();
        self.0.attenuation = Some(Attenuation { color, distance });
        self
    }

    /// The same material, but glowing with this radiance, which makes its shapes lamps.
    pub fn glowing(mut self, radiance: [f32; 3]) -> Self {
        self.0.emission = radiance.into();
        self
    }

    pub(super) fn checked(&self) -> Result<&scene::Material> {
        let material = &self.0;
        let is_share = |value: &f32| (0.0..=1.0).contains(value);
        let share = "from 0 to 1";
        let attenuation = material.attenuation;
        for color in [material.color, material.sheen]
            .into_iter()
            .chain(attenuation.map(|own| own.color))
        {
            check::that(
                color.iter().all(is_share),
                "a colour",
                share,
                color.as_slice(),
            )?;
        }
        for (name, value) in [
            ("roughness", material.roughness),
            ("the sheen's roughness", material.sheen_roughness),
            ("the clear coat's strength", material.clearcoat),
            ("the clear coat's roughness", material.clearcoat_roughness),
        ] {
            check::that(is_share(&value), name, share, value)?;
        }
        let ior = material.ior;
        check::that((0.1..=10.0).contains(&ior), "ior", "from 0.1 to 10", ior)?;
        check::positive(
            "the attenuation's distance",
            attenuation.map_or(1.0, |own| own.distance.into()),
        )?;
        check::light("a specular colour", material.specular_color)?;
        check::light("a glow", material.emission)?;
        Ok(&self.0)
    }
}
