//! The texture coordinates and vertex colours of an OBJ file.

use crate::tokens::Tokens;
use crate::warnings::Warnings;
use crate::{Result, colors, uv};
use gridray_scene::{Geometry, NO_INDEX, NO_UVS, Rgba, WHITE};

#[derive(Default)]
pub struct Attributes {
    uvs: Vec<[f32; 2]>,
    /// For each triangle up to the last that has any. They may refer to `vt` lines yet to come.
    uv_indices: Vec<[u32; 3]>,
    /// Those of the current face.
    face_uvs: Vec<u32>,
    /// As written, for each vertex up to the last that has one.
    colors: Vec<Rgba>,
    /// Which of those vertices have none.
    plain_vertices: Vec<usize>,
}

impl Attributes {
    /// Reads what follows `vt`.
    #[inline]
    pub fn read_uv(&mut self, tokens: &mut Tokens) -> Result<()> {
        const WHAT: &str = "a texture coordinate";
        let u = tokens.any_number(WHAT)?;
        let v = if tokens.has_word() {
            tokens.any_number(WHAT)?
        } else {
            0.0
        };
        self.uvs.push(uv::flipped([u, v]));
        Ok(())
    }

    /// Reads what follows the coordinates of `vertex`. One number is a weight, which only curves
    /// use; three or more are a colour.
    #[inline]
    pub fn read_color(&mut self, tokens: &mut Tokens, vertex: usize) -> Result<()> {
        let (mut color, mut count) = (WHITE, 0);
        while count < 3 && tokens.has_word() {
            color[count] = tokens.any_number("a weight or a colour")? as f32;
            count += 1;
        }
        if count == 3 {
            self.plain_vertices.extend(self.colors.len()..vertex);
            self.colors.resize(vertex, WHITE);
            self.colors.push(color);
        }
        Ok(())
    }

    /// Notes the `vt` index of a face's next corner, as written, with 0 for none.
    #[inline]
    pub fn add_corner(&mut self, index: i64) {
        if index != 0 {
            let from_zero = if index < 0 {
                self.uvs.len() as i64 + index
            } else {
                index - 1
            };
            // What is out of range must stay distinct from no index at all.
            self.face_uvs
                .push(from_zero.try_into().unwrap_or(NO_INDEX).min(NO_INDEX - 1));
        }
    }

    /// Ends a face of so many `corners`, whose fan starts at `first_triangle`.
    #[inline]
    pub fn end_face(&mut self, corners: usize, first_triangle: usize) {
        if let [first, rim @ ..] = &self.face_uvs[..]
            && self.face_uvs.len() == corners
        {
            self.uv_indices.resize(first_triangle, [NO_INDEX; 3]);
            self.uv_indices
                .extend(rim.array_windows().map(|&[b, c]| [*first, b, c]));
        }
        self.face_uvs.clear();
    }

    pub fn finish(mut self, geometry: &mut Geometry, warnings: &mut Warnings) {
        colors::make_linear(&mut self.colors, None);
        for vertex in self.plain_vertices {
            self.colors[vertex] = WHITE;
        }
        geometry.colors = self.colors;

        let look_up = |indices: [u32; 3]| match indices.map(|index| self.uvs.get(index as usize)) {
            [Some(&a), Some(&b), Some(&c)] => [a, b, c],
            _ => {
                if indices[0] != NO_INDEX {
                    warnings.add("some faces refer to texture coordinates that the file lacks");
                }
                NO_UVS
            }
        };
        // Some exporters repeat the vertex index as `7/7/7` and write no `vt` at all.
        if !self.uvs.is_empty() {
            geometry.uvs = self.uv_indices.into_iter().map(look_up).collect();
        }
    }
}
