//! Writing triangles.

use std::io::{self, Write};

use gridray_scene::Geometry;

/// Writes the geometry's own triangles as a binary PLY file, with corners in f32.
pub fn write_ply(sink: &mut dyn Write, geometry: &Geometry) -> io::Result<()> {
    writeln!(sink, "ply\nformat binary_little_endian 1.0")?;
    writeln!(sink, "element vertex {}", geometry.positions.len())?;
    writeln!(sink, "property float x\nproperty float y\nproperty float z")?;
    writeln!(sink, "element face {}", geometry.triangles.len())?;
    writeln!(sink, "property list uchar int vertex_indices\nend_header")?;
    for position in &geometry.positions {
        sink.write_all(
            [position.x, position.y, position.z]
                .map(|value| (value as f32).to_le_bytes())
                .as_flattened(),
        )?;
    }
    for triangle in &geometry.triangles {
        sink.write_all(&[3])?;
        sink.write_all(triangle.corners.map(u32::to_le_bytes).as_flattened())?;
    }
    Ok(())
}
