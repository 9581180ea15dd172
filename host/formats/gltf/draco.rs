//! KHR_draco_mesh_compression, which compresses a primitive's indices and attributes together.

use std::collections::{BTreeMap, HashMap};

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex,
};
use rayon::prelude::*;

use super::buffers::Buffers;
use super::document::{Accessor, Lookup, Primitive, invalid};
use crate::Result;
use gridray_scene::limits::MAX_PRIMITIVES;

/// The most faces or points that a byte may stand for. A flat, regular grid at the highest level
/// of compression reaches about 900.
const MAX_ELEMENTS_PER_BYTE: usize = 2048;
/// The most bytes of attributes for each of those.
const MAX_BYTES_PER_ELEMENT: u64 = 16;

/// An array that has been decoded, with the accessor's `componentType` and `type` for it.
#[derive(Clone, Copy)]
struct Array {
    view: usize,
    count: usize,
    component_type: u32,
    shape: &'static str,
    normalized: bool,
}

/// The arrays of one stream: the indices under `None`, and each attribute under its unique id.
type Arrays = HashMap<Option<u32>, Array>;

/// Gives each compressed primitive plain accessors. They are new ones, because the stream decides
/// their counts, and primitives with different streams may share the old ones.
pub fn decompress(buffers: &mut Buffers) -> Result<()> {
    let mut meshes = std::mem::take(&mut buffers.document.meshes);
    let mut streams = BTreeMap::new();
    for primitive in meshes.iter().flat_map(|mesh| &mesh.primitives) {
        if let Some(draco) = &primitive.extensions.draco {
            streams.insert(draco.buffer_view, buffers.view(draco.buffer_view)?.0);
        }
    }
    buffers.check_streams(streams.values().copied())?;
    let decoded: Vec<_> = (streams.into_par_iter())
        .map(|(view, stream)| (view, decode(stream)))
        .collect();

    let mut arrays = HashMap::new();
    for (view, mesh) in decoded {
        let mesh = mesh.map_err(|error| {
            invalid(format!(
                "the Draco data of bufferViews[{view}] cannot be decoded: {error}"
            ))
        })?;
        arrays.insert(view, store(buffers, &mesh));
    }
    for primitive in meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        redirect(primitive, &arrays, &mut buffers.document.accessors)?;
    }
    buffers.document.meshes = meshes;
    Ok(())
}

fn decode(stream: &[u8]) -> std::result::Result<Mesh, draco_core::DracoError> {
    let most = stream
        .len()
        .saturating_mul(MAX_ELEMENTS_PER_BYTE)
        .min(MAX_PRIMITIVES) as u64;
    let limits = DecodeLimits::default()
        .with_max_faces(most)
        .with_max_points(most)
        .with_max_decoded_bytes(most * MAX_BYTES_PER_ELEMENT);
    let mut mesh = Mesh::new();
    MeshDecoder::new().decode(
        &mut DecoderBuffer::new(stream).with_limits(limits),
        &mut mesh,
    )?;
    Ok(mesh)
}

/// Adds a buffer view for the indices, and for each attribute of a type that glTF has.
fn store(buffers: &mut Buffers, mesh: &Mesh) -> Arrays {
    let mut arrays = Arrays::new();
    let mut add = |key, bytes, count, data_type, width: u8, normalized| {
        let component_type = match data_type {
            DataType::Int8 => 5120,
            DataType::Uint8 => 5121,
            DataType::Int16 => 5122,
            DataType::Uint16 => 5123,
            DataType::Uint32 => 5125,
            DataType::Float32 => 5126,
            _ => return None,
        };
        let shape = *["SCALAR", "VEC2", "VEC3", "VEC4"].get(usize::from(width).checked_sub(1)?)?;
        let (plain, view) = (buffers.add(bytes, 0), buffers.document.buffer_views.len());
        buffers.document.buffer_views.push(plain);
        arrays.insert(
            key,
            Array {
                view,
                count,
                component_type,
                shape,
                normalized,
            },
        )
    };
    let indices = mesh.faces().as_flattened();
    if !indices.is_empty() {
        let bytes = Vec::from_iter(indices.iter().map(|index| index.0.to_le_bytes()));
        add(
            None,
            bytes.into_flattened(),
            indices.len(),
            DataType::Uint32,
            1,
            false,
        );
    }
    for attribute in (0..mesh.num_attributes()).map(|id| mesh.attribute(id)) {
        if let Some(bytes) = values(attribute, mesh.num_points()) {
            let (key, width) = (Some(attribute.unique_id()), attribute.num_components());
            add(
                key,
                bytes,
                mesh.num_points(),
                attribute.data_type(),
                width,
                attribute.normalized(),
            );
        }
    }
    arrays
}

/// The value of each point, side by side. Draco stores a value once for all points that share it.
fn values(attribute: &PointAttribute, points: usize) -> Option<Vec<u8>> {
    let size = usize::from(attribute.num_components()) * attribute.data_type().byte_length();
    let (stored, stride) = (attribute.buffer().data(), attribute.byte_stride() as usize);
    let mut bytes = Vec::new();
    for point in 0..points as u32 {
        let start = (attribute.mapped_index(PointIndex(point)).0 as usize).checked_mul(stride)?;
        bytes.extend_from_slice(stored.get(start..)?.get(..size)?);
    }
    Some(bytes)
}

fn redirect(
    primitive: &mut Primitive,
    streams: &HashMap<usize, Arrays>,
    accessors: &mut Vec<Accessor>,
) -> Result<()> {
    let Some(draco) = &primitive.extensions.draco else {
        return Ok(());
    };
    let (view, arrays) = (draco.buffer_view, &streams[&draco.buffer_view]);
    let mut add = |array: &Array, old: Option<usize>| -> Result<usize> {
        let mut normalized = array.normalized;
        if let Some(id) = old {
            let declared = accessors.item("accessors", id)?;
            // Encoders drop repeated points and empty faces, and some leave the counts as they were.
            if declared.count / MAX_ELEMENTS_PER_BYTE > array.count {
                return Err(invalid(format!(
                    "accessors[{id}] declares {} elements, but its Draco data has only {}",
                    declared.count, array.count
                )));
            }
            if declared.component_type == array.component_type {
                normalized = declared.normalized;
            }
        }
        accessors.push(Accessor {
            buffer_view: Some(array.view),
            byte_offset: 0,
            component_type: array.component_type,
            normalized,
            count: array.count,
            shape: array.shape.to_owned(),
            sparse: None,
        });
        Ok(accessors.len() - 1)
    };
    // The application's own attributes, which start with `_`, are never read.
    for (name, id) in primitive
        .attributes
        .iter_mut()
        .filter(|(name, _)| !name.starts_with('_'))
    {
        if let Some(&key) = draco.attributes.get(name) {
            let lacking = || {
                invalid(format!(
                    "the Draco data of bufferViews[{view}] lacks the attribute {name}"
                ))
            };
            *id = add(arrays.get(&Some(key)).ok_or_else(lacking)?, Some(*id))?;
        }
    }
    // The faces are a list of triangles, even where they were a strip. Without any, it is a cloud.
    (primitive.mode, primitive.indices) = match arrays.get(&None) {
        Some(indices) if primitive.mode != Some(0) => {
            (Some(4), Some(add(indices, primitive.indices)?))
        }
        _ => (Some(0), None),
    };
    Ok(())
}
