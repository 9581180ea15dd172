//! Writing a workload out, so that a peer can trace the very same rays and check the answers.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

use super::Workload;
use crate::formats::write::write_atomically;
use crate::query::npy::{Record, write_header, write_records};
use crate::scene::Geometry;

/// Writes `mesh.ply`, and `SET.npy` and `SET-answers.npy` for each set of rays.
pub fn export(workload: &Workload, folder: &Path) -> Result<(), Box<dyn Error>> {
    std::fs::create_dir_all(folder)?;
    write_atomically(&folder.join("mesh.ply"), |sink| {
        write_ply(sink, &workload.scene.geometry)
    })?;
    let (rays, mut tracer) = (&workload.rays, workload.tracer(false)?);
    write_array(folder, "primary", &rays.primary)?;
    write_array(folder, "shadow", &rays.shadow)?;
    write_array(folder, "bounce", &rays.bounce)?;
    write_array(
        folder,
        "primary-answers",
        &tracer.closest_hits(&rays.primary)?,
    )?;
    write_array(folder, "shadow-answers", &tracer.occluded(&rays.shadow)?)?;
    write_array(
        folder,
        "bounce-answers",
        &tracer.closest_hits(&rays.bounce)?,
    )
}

fn write_array<R: Record>(folder: &Path, name: &str, records: &[R]) -> Result<(), Box<dyn Error>> {
    let write = |sink: &mut dyn Write| {
        write_header::<R>(sink, records.len() as u64)?;
        write_records(sink, records)
    };
    Ok(write_atomically(
        &folder.join(name).with_extension("npy"),
        write,
    )?)
}

fn write_ply(sink: &mut dyn Write, geometry: &Geometry) -> io::Result<()> {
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
