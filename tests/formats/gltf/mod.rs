//! glTF, on documents that are put together here.

mod arrays;
pub mod compressed;
mod files;
mod materials;
mod nodes;

use base64::prelude::*;
use gridray_scene::Scene;
use serde_json::{Value, json};

use crate::support::{points, read, try_read};

const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

/// A document and its one buffer.
#[derive(Clone)]
pub struct Model {
    pub json: Value,
    buffer: Vec<u8>,
}

impl Model {
    /// One node with one triangle, whose positions are accessor 0.
    pub fn triangle() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [],
            "bufferViews": [],
        });
        let mut model = Self {
            json,
            buffer: Vec::new(),
        };
        model.floats("VEC3", &TRIANGLE);
        model
    }

    fn push(&mut self, array: &str, item: Value) -> usize {
        let items = self.json[array].as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, shape: &str, component: u32, values: usize, bytes: &[u8]) -> usize {
        let width = if shape == "MAT4" {
            16
        } else {
            shape[3..].parse().unwrap_or(1)
        };
        let view = self.view(bytes);
        let accessor = json!({"bufferView": view, "type": shape, "componentType": component, "count": values / width});
        self.push("accessors", accessor)
    }

    pub fn floats(&mut self, shape: &str, values: &[f32]) -> usize {
        let bytes: Vec<_> = values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        self.accessor(shape, 5126, values.len(), &bytes)
    }

    pub fn bytes(&mut self, shape: &str, values: &[u8]) -> usize {
        self.accessor(shape, 5121, values.len(), values)
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn with_buffer(&self, uri: Option<String>) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        json.to_string()
    }

    pub fn text(&self) -> String {
        self.with_buffer(Some(data_uri(&self.buffer)))
    }

    #[track_caller]
    fn read(&self) -> Scene {
        read("gltf", self.text())
    }

    /// The corners of each triangle.
    #[track_caller]
    fn corners(&self) -> Vec<[[f64; 3]; 3]> {
        let geometry = self.read().geometry;
        let corners = |triangle| points(&geometry, triangle).map(<[f64; 3]>::from);
        geometry.triangles.iter().map(corners).collect()
    }

    #[track_caller]
    fn assert_refused(&self, words: &str) {
        let error = try_read("gltf", self.text()).expect_err(words).to_string();
        assert!(error.contains(words), "{error}");
    }
}

fn data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        BASE64_STANDARD.encode(bytes)
    )
}
