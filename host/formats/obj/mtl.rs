//! Wavefront material libraries.

use std::path::Path;

use super::channels::Slot;
use super::maps::{self, Map};
use crate::assets::Assets;
use crate::text::{self, quote, to_text};
use crate::tokens::Tokens;
use crate::warnings::Warnings;
use crate::{Result, files};
use gridray_scene::{AlphaMode, Color, Material, Phong, Textures};

/// MTL has no statement for it, so this is Blender's default.
const SHEEN_ROUGHNESS: f32 = 0.5;

/// The materials of a library, with their names.
pub fn read(
    path: &Path,
    assets: Assets,
    warnings: &mut Warnings,
) -> Result<Vec<(String, MtlMaterial)>> {
    let bytes = files::read(path)?;
    let text = text::decode(&bytes);
    let mut tokens = Tokens::new(&text);
    let is_from_blender = text.starts_with(b"# Blender");
    let mut entries: Vec<(String, MtlMaterial)> = Vec::new();
    while tokens.seek_word() {
        let keyword = tokens.word().unwrap_or_default();
        if keyword.eq_ignore_ascii_case(b"newmtl") {
            entries.push((
                to_text(tokens.name()).into_owned(),
                MtlMaterial {
                    is_from_blender,
                    ..MtlMaterial::default()
                },
            ));
        } else if let Some((_, entry)) = entries.last_mut() {
            entry.statement(keyword, &mut tokens, assets.beside(path), warnings)?;
        } else {
            warnings.add("MTL statements before the first `newmtl` are ignored");
        }
        tokens.skip_line();
    }
    if let Some((name, _)) = entries
        .iter()
        .find(|(_, entry)| entry.opacity() == 0.0 && !entry.refracts())
    {
        warnings.add_first("invisible material", || {
            format!(
                "materials with `d 0` are invisible, first {}",
                quote(name.as_bytes())
            )
        });
    }
    Ok(entries)
}

/// One material as the file states it.
#[derive(Clone, Default)]
pub struct MtlMaterial {
    ka: Option<f32>,
    kd: Option<Color>,
    ks: Color,
    ke: Color,
    tf: Option<Color>,
    ns: Option<f32>,
    ni: Option<f32>,
    d: Option<f32>,
    tr: Option<f32>,
    illum: Option<u8>,
    pr: Option<f32>,
    pm: Option<f32>,
    ps: f32,
    pc: f32,
    pcr: f32,
    /// In Blender both sides emit, `Ks` is the strength of a dielectric's specular lobe, and `illum` 3 and 6
    /// mark a metal.
    is_from_blender: bool,
    /// At most one for each slot.
    pub maps: Vec<Map>,
}

impl MtlMaterial {
    fn statement(
        &mut self,
        keyword: &[u8],
        tokens: &mut Tokens,
        assets: Assets,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let scalar =
            |tokens: &mut Tokens| tokens.number("a number").map(|value| value.max(0.0) as f32);
        let fraction = |tokens: &mut Tokens| scalar(tokens).map(|value| Some(value.min(1.0)));
        match keyword.to_ascii_lowercase().as_slice() {
            b"kd" => self.kd = color(tokens, warnings)?,
            b"ks" => self.ks = color(tokens, warnings)?.unwrap_or_default(),
            b"ke" => self.ke = color(tokens, warnings)?.unwrap_or_default(),
            b"tf" | b"kt" => self.tf = color(tokens, warnings)?,
            // Ambient light is reflected by Kd, like all other light, but Blender keeps `metallic` here.
            b"ka" => {
                self.ka = tokens
                    .try_number()
                    .map(|value| value as f32)
                    .filter(|&value| value > 0.0)
            }
            b"ns" => self.ns = Some(scalar(tokens)?),
            b"ni" => self.ni = Some(scalar(tokens)?).filter(|&ior| ior > 0.0),
            b"d" => {
                if tokens.clone().word() == Some(b"-halo") {
                    tokens.word();
                    warnings.add("`d -halo` is read as a plain `d`");
                }
                self.d = fraction(tokens)?;
            }
            b"tr" => self.tr = fraction(tokens)?,
            b"illum" => self.illum = Some(scalar(tokens)? as u8),
            b"pr" => self.pr = fraction(tokens)?,
            b"pm" => self.pm = fraction(tokens)?,
            b"ps" => self.ps = fraction(tokens)?.unwrap_or_default(),
            b"pc" => self.pc = fraction(tokens)?.unwrap_or_default(),
            b"pcr" => self.pcr = fraction(tokens)?.unwrap_or_default(),
            // Blender writes this for every material, as zero when it is off.
            b"aniso" if tokens.clone().try_number() == Some(0.0) => {}
            b"anisor" => {}
            keyword if maps::is_map(keyword) => {
                let keyword: &[u8] = match keyword {
                    b"refl" | b"map_refl" if self.is_from_blender => b"map_pm",
                    b"map_ns" if self.is_from_blender => b"map_pr",
                    other => other,
                };
                if let Some(map) = Map::read(keyword, tokens, assets, warnings) {
                    self.maps.retain(|other| other.slot != map.slot);
                    self.maps.push(map);
                }
            }
            _ => warnings.add_first("unknown MTL statement", || {
                format!(
                    "unsupported MTL statements are ignored, first {}",
                    quote(keyword)
                )
            }),
        }
        Ok(())
    }

    /// The material, given those of its `maps` that could be loaded.
    pub fn with_textures(mut self, textures: Textures) -> Material {
        // A map multiplies its factor, but exporters write black or nothing where it is all there is.
        let has_color_map = self.maps.iter().any(|map| map.slot == Slot::Color);
        if has_color_map && self.kd.is_none_or(|kd| kd.max() == 0.0) {
            self.kd = textures.color.as_ref().map(|_| Color::repeat(1.0));
        }
        if textures.emission.is_some() && self.ke.max() == 0.0 {
            self.ke = Color::repeat(1.0);
        }
        let is_metal = self.is_from_blender
            && (matches!(self.illum, Some(3 | 6)) || textures.metallic.is_some());
        if is_metal {
            self.restate_blender_metal(&textures);
        }
        for (texture, factor) in [
            (&textures.roughness, &mut self.pr),
            (&textures.metallic, &mut self.pm),
        ] {
            if texture.is_some() {
                *factor = factor.filter(|&factor| factor > 0.0).or(Some(1.0));
            }
        }
        let mut material = self.material();
        if is_metal && self.opacity() < 1.0 {
            material = Material {
                color: self
                    .kd
                    .map_or(material.color, |kd| kd.map(|channel| channel.min(1.0))),
                transmission: 0.0,
                alpha: self.opacity(),
                alpha_mode: AlphaMode::Blend,
                ..material
            };
        }
        if textures.alpha.is_some() {
            material.alpha_mode = AlphaMode::Blend;
        }
        if let Some(map) = self.maps.iter().find(|map| map.slot == Slot::Normal) {
            material.normal_scale = map.options.bump_scale;
        }
        Material {
            textures,
            ..material
        }
    }

    /// Blender writes a metal's colour as `Kd`, its share as `Ka`, and its roughness r as an `Ns` of
    /// 1000 (1 - r)². A map takes the place of either number.
    fn restate_blender_metal(&mut self, textures: &Textures) {
        self.illum = Some(2);
        if textures.metallic.is_none() {
            self.pm = self.pm.or(Some(self.ka.map_or(1.0, |ka| ka.min(1.0))));
        }
        if textures.roughness.is_none() {
            self.pr = self
                .pr
                .or(self.ns.map(|ns| 1.0 - (ns / 1000.0).min(1.0).sqrt()));
        }
    }

    /// `d` wins over `Tr`, because exporters disagree on which way `Tr` runs. MeshLab has long
    /// written `Tr 1` for opaque, and nobody exports what cannot be seen.
    fn opacity(&self) -> f32 {
        self.d
            .or(self
                .tr
                .filter(|&tr| tr < 1.0 || self.refracts())
                .map(|tr| 1.0 - tr))
            .unwrap_or(1.0)
    }

    fn refracts(&self) -> bool {
        matches!(self.illum, Some(6 | 7))
    }

    fn material(&self) -> Material {
        let default = Material::default();
        let unit = |color: Color| color.map(|channel| channel.min(1.0));
        let illum = self.illum.unwrap_or(2);
        let kd = unit(self.kd.unwrap_or(default.color));
        let ks = if illum >= 2 {
            unit(self.ks)
        } else {
            Color::zeros()
        };
        let reflection = if matches!(illum, 3..=7) {
            ks
        } else {
            Color::zeros()
        };
        let is_mirror = reflection.max() > 0.0;
        let shininess = self.ns.unwrap_or(10.0).max(1.0);
        let opacity = self.opacity();
        // Most exporters write a meaningless Tf, so it counts only in the glass models.
        let filter = unit(
            self.tf
                .filter(|tf| matches!(illum, 4 | 6 | 7 | 9) && tf.max() > 0.0)
                .unwrap_or(Color::repeat(1.0)),
        );
        let is_solid_glass = self.refracts() && opacity == 1.0;
        let clear = if is_solid_glass { 1.0 } else { 1.0 - opacity };

        let passed = if is_solid_glass {
            Color::repeat(1.0) - ks
        } else {
            Color::repeat(clear)
        };
        let phong = Phong {
            diffuse: kd * opacity,
            highlight: ks,
            shininess,
            reflection,
            transmission: passed.component_mul(&filter),
        };
        // Exporters give plastics a Ks of up to 0.5, however dark they are.
        let is_all_highlight = ks.max() > 0.5 && ks.max() > 10.0 * kd.max();
        let is_metal = is_mirror || is_all_highlight && !self.is_from_blender && self.pr.is_none();
        let metallic = if is_metal && clear == 0.0 {
            ks.max() / (ks.max() + kd.max())
        } else {
            0.0
        };
        // Matches the width of the Phong lobe: alpha² = 2 / (n + 2), and roughness² = alpha.
        let roughness = if is_mirror || clear > 0.0 {
            0.0
        } else if ks.max() > 0.0 {
            (2.0 / (shininess + 2.0)).sqrt().sqrt()
        } else {
            1.0
        };
        let is_physical = self.pr.is_some() || self.pm.is_some();
        let opaque_color = if metallic > 0.0 && !is_physical {
            unit(kd + ks)
        } else {
            kd
        };
        Material {
            color: opaque_color * (1.0 - clear) + filter * clear,
            metallic: self.pm.unwrap_or(metallic),
            roughness: self.pr.unwrap_or(roughness),
            specular: if ks.max() > 0.0 || is_physical || self.refracts() {
                1.0
            } else {
                0.0
            },
            transmission: clear,
            ior: match self.ni {
                _ if clear > 0.0 && !self.refracts() => 1.0,
                Some(ior) if self.refracts() || ior > 1.0 => ior,
                _ => default.ior,
            },
            sheen: Color::repeat(self.ps),
            sheen_roughness: if self.ps > 0.0 { SHEEN_ROUGHNESS } else { 0.0 },
            clearcoat: self.pc,
            clearcoat_roughness: self.pcr,
            emission: self.ke,
            one_sided: !self.is_from_blender && self.ke.max() > 0.0,
            // Model 7 asks for Fresnel's equations, which Phong's fixed weights cannot express.
            phong: (!is_physical && illum != 7).then_some(phong),
            ..default
        }
    }
}

/// `r g b`, or one value for grey, or the same after `xyz` in CIE coordinates.
fn color(tokens: &mut Tokens, warnings: &mut Warnings) -> Result<Option<Color>> {
    let form = tokens.clone().word();
    if form == Some(b"spectral") {
        warnings.add("spectral colours are ignored");
        return Ok(None);
    }
    let is_xyz = form == Some(b"xyz");
    if is_xyz {
        tokens.word();
    }
    let mut color = Color::repeat(tokens.number("a colour value")? as f32);
    if tokens.has_word() {
        color.y = tokens.number("a green value")? as f32;
        color.z = tokens.number("a blue value")? as f32;
    }
    if is_xyz {
        let to_srgb = [
            [3.2406, -1.5372, -0.4986],
            [-0.9689, 1.8758, 0.0415],
            [0.0557, -0.2040, 1.0570],
        ];
        color = to_srgb.map(|row| Color::from(row).dot(&color)).into();
    }
    Ok(Some(color.map(|channel| channel.max(0.0))))
}
