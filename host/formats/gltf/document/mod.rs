//! The parts of a glTF 2.0 document that are read. Nothing here is checked: each index is looked up
//! with [`Lookup::item`] where it is used.
//!
//! The `gltf` crate is not used because it rounds node transforms to f32, which moves surveyed
//! models, and indexes buffers without checks.

/// Declares structs whose keys are in camel case and may all be left out.
macro_rules! optional_keys {
    ($($item:item)*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )*};
}

mod material;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use self::material::{Material, SpecularGlossiness, TextureInfo, Volume};
use crate::{LoadError, Result};

pub const REEXPORT: &str = "Export the file again; the glTF Validator lists its faults";

/// An error for a document that breaks the specification.
#[cold]
pub fn invalid(cause: impl Into<String>) -> LoadError {
    LoadError::malformed(cause).advise(REEXPORT)
}

pub trait Lookup<T> {
    /// The item at `index` of the document's array called `array`.
    fn item(&self, array: &str, index: usize) -> Result<&T>;
}

impl<T> Lookup<T> for [T] {
    fn item(&self, array: &str, index: usize) -> Result<&T> {
        let count = self.len();
        self.get(index).ok_or_else(|| {
            invalid(format!(
                "{array}[{index}] is out of range: there are {count}"
            ))
        })
    }
}

optional_keys! {
    pub struct Document {
        pub asset: Asset,
        pub extensions_used: Vec<String>,
        pub extensions_required: Vec<String>,
        pub extensions: DocumentExtensions,
        pub scene: Option<usize>,
        pub scenes: Vec<Scene>,
        pub nodes: Vec<Node>,
        pub meshes: Vec<Mesh>,
        pub skins: Vec<Skin>,
        pub cameras: Vec<Camera>,
        pub materials: Vec<Material>,
        pub textures: Vec<Texture>,
        pub samplers: Vec<Sampler>,
        pub images: Vec<Image>,
        pub accessors: Vec<Accessor>,
        pub buffer_views: Vec<BufferView>,
        pub buffers: Vec<Buffer>,
        /// Each is an [`Animation`]. A broken one matters only when it is played.
        pub animations: Vec<serde_json::Value>,
    }

    pub struct Animation {
        pub channels: Vec<Channel>,
        pub samplers: Vec<Curve>,
    }

    pub struct Channel {
        pub sampler: usize,
        pub target: ChannelTarget,
    }

    pub struct ChannelTarget {
        pub node: Option<usize>,
        pub path: String,
    }

    pub struct Curve {
        pub input: usize,
        pub output: usize,
        pub interpolation: Option<String>,
    }

    pub struct Asset {
        pub version: Option<String>,
pub min_version: Option<String>,
    }

    pub struct DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub punctual: Lights,
    }

    pub struct Lights {
        pub lights: Vec<Light>,
    }

    pub struct Light {
        #[serde(rename = "type")]
        pub kind: String,
        pub color: Option<[f64; 3]>,
        pub intensity: Option<f64>,
        pub range: Option<f64>,
        pub spot: Spot,
    }

    pub struct Spot {
        pub inner_cone_angle: f64,
        pub outer_cone_angle: Option<f64>,
    }

    pub struct Scene {
        pub nodes: Vec<usize>,
    }

    pub struct Node {
        pub name: Option<String>,
        pub children: Vec<usize>,
        pub matrix: Option<[f64; 16]>,
        pub translation: [f64; 3],
        pub rotation: Option<[f64; 4]>,
        pub scale: Option<[f64; 3]>,
        pub mesh: Option<usize>,
        pub skin: Option<usize>,
        pub weights: Option<Vec<f64>>,
        pub camera: Option<usize>,
        pub extensions: NodeExtensions,
    }

    pub struct NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        pub instancing: Instancing,
        #[serde(rename = "KHR_node_visibility")]
        pub visibility: Visibility,
    }

    pub struct NodeLight {
        pub light: Option<usize>,
    }

    pub struct Instancing {
        pub attributes: Attributes,
    }

    pub struct Visibility {
        pub visible: Option<bool>,
    }

    pub struct Mesh {
        pub name: Option<String>,
        pub primitives: Vec<Primitive>,
        pub weights: Vec<f64>,
    }

    pub struct Primitive {
        pub attributes: Attributes,
        pub indices: Option<usize>,
        pub material: Option<usize>,
        pub mode: Option<u32>,
        pub targets: Vec<Attributes>,
        pub extensions: PrimitiveExtensions,
    }

    pub struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        pub draco: Option<Draco>,
    }

    pub struct Draco {
        pub buffer_view: usize,
        /// The unique id of each attribute in the stream.
        pub attributes: BTreeMap<String, u32>,
    }

    pub struct BufferViewExtensions {
        #[serde(rename = "KHR_meshopt_compression", alias = "EXT_meshopt_compression")]
        pub meshopt: Option<Meshopt>,
    }

    pub struct Meshopt {
        pub buffer: usize,
        pub byte_offset: usize,
        pub byte_length: usize,
        pub byte_stride: usize,
        pub count: usize,
        pub mode: String,
        pub filter: Option<String>,
    }

    pub struct Skin {
        pub joints: Vec<usize>,
        pub inverse_bind_matrices: Option<usize>,
    }

    pub struct Camera {
        pub perspective: Option<Perspective>,
        pub orthographic: Option<Orthographic>,
    }

    pub struct Perspective {
        pub yfov: f64,
        pub znear: f64,
        pub zfar: Option<f64>,
    }

    pub struct Orthographic {
        pub ymag: f64,
        pub znear: f64,
        pub zfar: Option<f64>,
    }

    pub struct Texture {
        source: Option<usize>,
        pub sampler: Option<usize>,
        extensions: TextureExtensions,
    }

    struct TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: TextureSource,
        #[serde(rename = "KHR_texture_basisu")]
        ktx2: TextureSource,
    }

    struct TextureSource {
        source: Option<usize>,
    }

    pub struct Sampler {
        pub mag_filter: Option<u32>,
        pub wrap_s: Option<u32>,
        pub wrap_t: Option<u32>,
    }

    pub struct Image {
        pub uri: Option<String>,
        pub buffer_view: Option<usize>,
    }

    pub struct Buffer {
        pub uri: Option<String>,
    }
}

/// The accessor of each attribute, by its name.
pub type Attributes = BTreeMap<String, usize>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<usize>,
    #[serde(default)]
    pub byte_offset: usize,
    pub component_type: u32,
    #[serde(default)]
    pub normalized: bool,
    pub count: usize,
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: usize,
    pub indices: SparseArray,
    pub values: SparseArray,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseArray {
    pub buffer_view: usize,
    #[serde(default)]
    pub byte_offset: usize,
    /// Only for indices.
    #[serde(default)]
    pub component_type: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    /// 0 means tightly packed.
    #[serde(default)]
    pub byte_stride: usize,
    #[serde(default)]
    pub extensions: BufferViewExtensions,
}

impl Texture {
    /// Beside a WebP or KTX2 image, `source` is only for readers that cannot decode that.
    pub fn image(&self) -> Option<usize> {
        let TextureExtensions { webp, ktx2 } = &self.extensions;
        webp.source.or(ktx2.source).or(self.source)
    }
}
