//! The JSON of materials and their references to textures.

use serde::de::IgnoredAny;

optional_keys! {
    pub struct Material {
        pub name: String,
        pub pbr_metallic_roughness: MetallicRoughness,
        pub normal_texture: Option<TextureInfo>,
        pub emissive_texture: Option<TextureInfo>,
        pub emissive_factor: [f32; 3],
        pub occlusion_texture: Option<IgnoredAny>,
        pub alpha_mode: Option<String>,
        pub alpha_cutoff: Option<f32>,
        pub double_sided: bool,
        pub extensions: MaterialExtensions,
    }

    pub struct MetallicRoughness {
        pub base_color_factor: Option<[f32; 4]>,
        pub base_color_texture: Option<TextureInfo>,
        pub metallic_factor: Option<f32>,
        pub roughness_factor: Option<f32>,
        pub metallic_roughness_texture: Option<TextureInfo>,
    }

    pub struct MaterialExtensions {
        #[serde(rename = "KHR_materials_clearcoat")]
        pub clearcoat: Clearcoat,
        #[serde(rename = "KHR_materials_emissive_strength")]
        pub emission: Emission,
        #[serde(rename = "KHR_materials_ior")]
        pub refraction: Refraction,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        pub glossy: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_sheen")]
        pub sheen: Sheen,
        #[serde(rename = "KHR_materials_specular")]
        pub specular: Specular,
        #[serde(rename = "KHR_materials_transmission")]
        pub transmission: Transmission,
        #[serde(rename = "KHR_materials_unlit")]
        pub unlit: Option<IgnoredAny>,
        #[serde(rename = "KHR_materials_volume")]
        pub volume: Volume,
    }

    pub struct Clearcoat {
        pub clearcoat_factor: f32,
        pub clearcoat_texture: Option<TextureInfo>,
        pub clearcoat_roughness_factor: f32,
        pub clearcoat_roughness_texture: Option<TextureInfo>,
        pub clearcoat_normal_texture: Option<TextureInfo>,
    }

    pub struct Sheen {
        pub sheen_color_factor: [f32; 3],
        pub sheen_color_texture: Option<TextureInfo>,
        pub sheen_roughness_factor: f32,
        pub sheen_roughness_texture: Option<TextureInfo>,
    }

    pub struct Emission {
        pub emissive_strength: Option<f32>,
    }

    pub struct Refraction {
        pub ior: Option<f32>,
    }

    pub struct SpecularGlossiness {
        pub diffuse_factor: Option<[f32; 4]>,
        pub diffuse_texture: Option<TextureInfo>,
        pub specular_factor: Option<[f32; 3]>,
        pub glossiness_factor: Option<f32>,
        pub specular_glossiness_texture: Option<TextureInfo>,
    }

    pub struct Specular {
        pub specular_factor: Option<f32>,
        pub specular_color_factor: Option<[f32; 3]>,
        pub specular_texture: Option<TextureInfo>,
        pub specular_color_texture: Option<TextureInfo>,
    }

    pub struct Transmission {
        pub transmission_factor: f32,
        pub transmission_texture: Option<TextureInfo>,
    }

    pub struct Volume {
        pub thickness_factor: f32,
        pub attenuation_distance: Option<f32>,
        pub attenuation_color: Option<[f32; 3]>,
    }
}

optional_keys! {
    /// A material's reference to a texture.
    pub struct TextureInfo {
        pub index: usize,
        pub tex_coord: u32,
        pub scale: Option<f32>,
        pub extensions: TextureInfoExtensions,
    }

    pub struct TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        pub transform: UvTransform,
    }

    pub struct UvTransform {
        pub offset: [f64; 2],
        pub rotation: f64,
        pub scale: Option<[f64; 2]>,
        pub tex_coord: Option<u32>,
    }
}

impl TextureInfo {
    pub fn uv_set(&self) -> u32 {
        self.extensions
            .transform
            .tex_coord
            .unwrap_or(self.tex_coord)
    }

    /// Of a normal map.
    pub fn scale(&self) -> f32 {
        self.scale.filter(|scale| scale.is_finite()).unwrap_or(1.0)
    }
}

impl Material {
    /// Its textures that count, the most visible first, in the order in which the reader takes them apart.
    pub fn textures(&self) -> [Option<&TextureInfo>; 12] {
        let MaterialExtensions {
            clearcoat,
            sheen,
            specular,
            glossy,
            transmission,
            unlit,
            ..
        } = &self.extensions;
        let base = &self.pbr_metallic_roughness;
        let (color, metallic_roughness, specular, specular_color) = match glossy {
            Some(glossy) => (
                &glossy.diffuse_texture,
                &None,
                &None,
                &glossy.specular_glossiness_texture,
            ),
            None => (
                &base.base_color_texture,
                &base.metallic_roughness_texture,
                &specular.specular_texture,
                &specular.specular_color_texture,
            ),
        };
        let mut textures = [
            color,
            &self.emissive_texture,
            metallic_roughness,
            &transmission.transmission_texture,
            &self.normal_texture,
            specular,
            specular_color,
            &sheen.sheen_color_texture,
            &sheen.sheen_roughness_texture,
            &clearcoat.clearcoat_texture,
            &clearcoat.clearcoat_roughness_texture,
            &clearcoat.clearcoat_normal_texture,
        ]
        .map(Option::as_ref);
        if unlit.is_some() {
            textures[1..].fill(None);
        }
        textures
    }

    /// The file's sets of texture coordinates that its triangles keep, in the scene's order. There is
    /// at least one.
    pub fn uv_sets(&self) -> Vec<u32> {
        let mut sets = Vec::new();
        for set in self
            .textures()
            .into_iter()
            .flatten()
            .map(TextureInfo::uv_set)
        {
            if !sets.contains(&set) {
                sets.push(set);
            }
        }
        if sets.is_empty() { vec![0] } else { sets }
    }

    pub fn has_normal_map(&self) -> bool {
        self.normal_texture.is_some()
            || self.extensions.clearcoat.clearcoat_normal_texture.is_some()
    }
}
