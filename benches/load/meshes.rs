//! A rough terrain in each mesh format, with numbers as exporters write them.

use std::io::Write;

use serde_json::json;

/// A square of vertices, row by row.
#[derive(Clone, Copy)]
struct Terrain {
    side: u32,
}

impl Terrain {
    fn with_triangles(count: usize) -> Self {
        Self {
            side: (count / 2).isqrt() as u32 + 1,
        }
    }

    fn vertex(self, index: u32) -> [f32; 3] {
        let (x, z) = (index % self.side, index / self.side);
        let noise = (index.wrapping_mul(0x9E37_79B9) >> 8) as f32 / (1 << 24) as f32;
        [
            x as f32 * 0.0137 - 5.0,
            noise * 0.01,
            z as f32 * 0.0137 - 5.0,
        ]
    }

    fn vertices(self) -> impl ExactSizeIterator<Item = [f32; 3]> {
        (0..self.side * self.side).map(move |index| self.vertex(index))
    }

    fn triangles(self) -> impl ExactSizeIterator<Item = [u32; 3]> {
        let cells = self.side - 1;
        (0..2 * cells * cells).map(move |k| {
            let near = k / 2 / cells * self.side + k / 2 % cells;
            let far = near + self.side;
            if k % 2 == 0 {
                [near, far, near + 1]
            } else {
                [near + 1, far, far + 1]
            }
        })
    }

    fn ply_header(self, format: &str, extra: &str, faces: usize) -> Vec<u8> {
        format!(
            "ply\nformat {format} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
             {extra}element face {faces}\nproperty list uchar int vertex_indices\nend_header\n",
            self.vertices().len()
        )
        .into_bytes()
    }
}

/// Appends a line to a `Vec<u8>`, which cannot fail.
macro_rules! put_line {
    ($($argument:tt)*) => { writeln!($($argument)*).unwrap() };
}

fn put(file: &mut Vec<u8>, vertex: [f32; 3]) {
    file.extend(vertex.map(f32::to_le_bytes).as_flattened());
}

pub fn obj(count: usize) -> Vec<u8> {
    let (terrain, mut file) = (Terrain::with_triangles(count), Vec::new());
    for [x, y, z] in terrain.vertices() {
        put_line!(file, "v {x:.6} {y:.6} {z:.6}");
    }
    for [a, b, c] in terrain.triangles() {
        put_line!(file, "f {} {} {}", a + 1, b + 1, c + 1);
    }
    file
}

pub fn obj_with_attributes(count: usize) -> Vec<u8> {
    let (terrain, mut file) = (Terrain::with_triangles(count), Vec::new());
    for [x, y, z] in terrain.vertices() {
        put_line!(
            file,
            "v {x:.6} {y:.6} {z:.6}\nvt {x:.6} {z:.6}\nvn {y:.4} 0.9999 -{y:.4}"
        );
    }
    for corners in terrain.triangles() {
        let [a, b, c] = corners.map(|index| index + 1);
        put_line!(file, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}");
    }
    file
}

pub fn text_ply(count: usize) -> Vec<u8> {
    let terrain = Terrain::with_triangles(count);
    let mut file = terrain.ply_header("ascii", "", terrain.triangles().len());
    for [x, y, z] in terrain.vertices() {
        put_line!(file, "{x} {y} {z}");
    }
    for [a, b, c] in terrain.triangles() {
        put_line!(file, "3 {a} {b} {c}");
    }
    file
}

pub fn binary_ply(count: usize) -> Vec<u8> {
    let terrain = Terrain::with_triangles(count);
    let mut file = terrain.ply_header("binary_little_endian", "", terrain.triangles().len());
    terrain.vertices().for_each(|vertex| put(&mut file, vertex));
    for corners in terrain.triangles() {
        file.push(3);
        file.extend(corners.map(u32::to_le_bytes).as_flattened());
    }
    file
}

pub fn points_ply(count: usize) -> Vec<u8> {
    let terrain = Terrain::with_triangles(2 * count);
    let mut file = terrain.ply_header("binary_little_endian", "", 0);
    terrain.vertices().for_each(|vertex| put(&mut file, vertex));
    file
}

pub fn color_points_ply(count: usize) -> Vec<u8> {
    let terrain = Terrain::with_triangles(2 * count);
    let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let mut file = terrain.ply_header("binary_little_endian", colors, 0);
    for vertex in terrain.vertices() {
        put(&mut file, vertex);
        file.extend(&vertex[1].to_le_bytes()[..3]);
    }
    file
}

pub fn text_stl(count: usize) -> Vec<u8> {
    let (terrain, mut file) = (Terrain::with_triangles(count), b"solid terrain\n".to_vec());
    let vertex = |[x, y, z]: [f32; 3]| format!("   vertex {x:.6e} {y:.6e} {z:.6e}\n");
    let lines: Vec<_> = terrain.vertices().map(vertex).collect();
    for corners in terrain.triangles() {
        let [a, b, c] = corners.map(|index| &lines[index as usize]);
        put_line!(
            file,
            " facet normal 0.000000e0 1.000000e0 0.000000e0\n  outer loop\n{a}{b}{c}  endloop\n endfacet"
        );
    }
    put_line!(file, "endsolid terrain");
    file
}

pub fn binary_stl(count: usize) -> Vec<u8> {
    let (terrain, mut file) = (Terrain::with_triangles(count), vec![0; 80]);
    file.extend((terrain.triangles().len() as u32).to_le_bytes());
    for corners in terrain.triangles() {
        put(&mut file, [0.0, 1.0, 0.0]);
        corners
            .into_iter()
            .for_each(|index| put(&mut file, terrain.vertex(index)));
        file.extend([0, 0]);
    }
    file
}

pub fn glb(count: usize) -> Vec<u8> {
    let (terrain, mut buffer) = (Terrain::with_triangles(count), Vec::new());
    terrain
        .vertices()
        .for_each(|vertex| put(&mut buffer, vertex));
    let indices_start = buffer.len();
    buffer.extend(terrain.triangles().flatten().flat_map(u32::to_le_bytes));
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": terrain.vertices().len()},
            {"bufferView": 0, "byteOffset": indices_start, "type": "SCALAR", "componentType": 5125, "count": 3 * terrain.triangles().len()},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
        "buffers": [{"byteLength": buffer.len()}],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [
        *b"glTF",
        word(2),
        word(28 + text.len() + buffer.len()),
        word(text.len()),
        *b"JSON",
    ];
    [
        header.as_flattened(),
        &text,
        &word(buffer.len()),
        b"BIN\0",
        &buffer,
    ]
    .concat()
}
