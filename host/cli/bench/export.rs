//! Writing a workload out, so that a peer can trace the very same rays and check the answers.

use std::error::Error;
use std::path::Path;

use super::Workload;
use super::rays::narrow;
use crate::batch::{Query, TraceJob};
use crate::device::{DeviceError, ElementType};
use crate::engine::RayRecord;
use crate::formats::write::write_atomically;
use crate::formats::{npy, write_ply};

/// Writes `mesh.ply`, and `SET.npy` and `SET-answers.npy` for each set of rays.
pub fn export(workload: &mut Workload, folder: &Path) -> Result<(), Box<dyn Error>> {
    std::fs::create_dir_all(folder)?;
    write_atomically(&folder.join("mesh.ply"), |sink| {
        write_ply(sink, &workload.packed.source().geometry)
    })?;
    let sets = &workload.rays;
    for (name, rays, fields) in [
        ("primary", &sets.primary, Some(&[][..])),
        ("shadow", &sets.shadow, None),
        ("bounce", &sets.bounce, Some(&[])),
    ] {
        let (rays, record) = (
            narrow(rays),
            TraceJob::record(Query::ClosestHit, fields, ElementType::F32),
        );
        let mut answers = npy::header(&TraceJob::numpy_type(&record), &[rays.len()], false);
        workload.caster.stream_records(
            (&mut workload.scene, &workload.packed),
            (
                rays.len(),
                RayRecord {
                    element: ElementType::F32,
                    numbers: 8,
                },
                &record,
            ),
            None,
            |items, bytes| {
                bytes.copy_from_slice(bytemuck::cast_slice(&rays[items]));
                Ok::<_, DeviceError>(())
            },
            |bytes| {
                answers.extend_from_slice(bytes);
                Ok(())
            },
        )?;
        write_atomically(&folder.join(format!("{name}.npy")), |sink| {
            sink.write_all(&npy::header("'<f4'", &[rays.len(), 8], false))?;
            sink.write_all(bytemuck::cast_slice(&rays))
        })?;
        write_atomically(&folder.join(format!("{name}-answers.npy")), |sink| {
            sink.write_all(&answers)
        })?;
    }
    Ok(())
}
