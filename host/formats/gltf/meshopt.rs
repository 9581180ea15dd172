//! EXT_meshopt_compression and KHR_meshopt_compression, which compress buffer views.

use meshoptimizer_rs::{Error, Limits, Workspace, codec};
use rayon::prelude::*;

use super::buffers::Buffers;
use super::document::{Meshopt, invalid};
use crate::Result;

/// Replaces each compressed buffer view with a plain one.
pub fn decompress(buffers: &mut Buffers) -> Result<()> {
    let mut streams = Vec::new();
    for (index, view) in buffers.document.buffer_views.iter().enumerate() {
        if let Some(meshopt) = &view.extensions.meshopt {
            let stream = buffers.slice(
                index,
                meshopt.buffer,
                meshopt.byte_offset,
                meshopt.byte_length,
            )?;
            streams.push((index, meshopt, stream));
        }
    }
    buffers.check_streams(streams.iter().map(|&(.., stream)| stream))?;
    let decoded: Vec<_> = (streams.into_par_iter())
        .map(|(index, meshopt, stream)| (index, meshopt.count, decode(meshopt, stream)))
        .collect();
    for (index, count, bytes) in decoded {
        let bytes = bytes.map_err(|error| {
            invalid(format!("the meshopt data of bufferViews[{index}] does not decode to its {count} elements: {error}"))
        })?;
        let stride = buffers.document.buffer_views[index].byte_stride;
        buffers.document.buffer_views[index] = buffers.add(bytes, stride);
    }
    Ok(())
}

/// The decoders check that the stream is long enough for its count before they allocate.
fn decode(meshopt: &Meshopt, stream: &[u8]) -> std::result::Result<Vec<u8>, Error> {
    let workspace = &mut Workspace::new(Limits {
        max_bytes: usize::MAX,
        max_work: u64::MAX,
    });
    let (count, stride) = (meshopt.count, meshopt.byte_stride);
    let mut bytes = match meshopt.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, stream, workspace),
        "TRIANGLES" => codec::decode_index_buffer(count, stride, stream, workspace),
        "INDICES" => codec::decode_index_sequence(count, stride, stream, workspace),
        _ => Err(Error::InvalidParameter),
    }?;
    match meshopt.filter.as_deref() {
        None | Some("NONE") => Ok(()),
        Some("OCTAHEDRAL") => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
        Some("QUATERNION") => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
        Some("EXPONENTIAL") => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
        Some("COLOR") => codec::decode_filter_color(&mut bytes, count, stride, workspace),
        Some(_) => Err(Error::InvalidParameter),
    }?;
    Ok(bytes)
}
