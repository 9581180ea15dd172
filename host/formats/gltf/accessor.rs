//! Typed arrays in buffers: packed, interleaved, quantised or sparse.

use super::buffers::Buffers;
use super::component::Component;
use super::document::{Attributes, Lookup, invalid};
use super::sparse::{self, Replaced};
use crate::Result;
use crate::text::quote;

/// An accessor whose every element is known to lie within its buffer.
#[derive(Clone, Copy)]
pub struct Accessor<'a> {
    /// Its place in the document.
    pub id: usize,
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    component: Component,
    normalized: bool,
    bytes: &'a [u8],
    stride: usize,
    replaced: Option<Replaced<'a>>,
}

impl<'a> Accessor<'a> {
    /// `shapes` are the types, such as `VEC3`, that suit its use.
    pub fn open(buffers: &'a Buffers, id: usize, shapes: &[&str]) -> Result<Self> {
        let accessor = buffers.document.accessors.item("accessors", id)?;
        let fault = |fault: String| invalid(format!("accessors[{id}] {fault}"));
        if !shapes.contains(&accessor.shape.as_str()) {
            let (found, wanted) = (quote(accessor.shape.as_bytes()), shapes.join(" or "));
            return Err(fault(format!(
                "has the type {found} where {wanted} belongs"
            )));
        }
        let width = match accessor.shape.as_str() {
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            _ => 1,
        };
        let (code, count) = (accessor.component_type, accessor.count);
        let component = Component::from_code(code)
            .ok_or_else(|| fault(format!("has the unknown componentType {code}")))?;
        let size = width * component.size();

        let (bytes, stride, room) = match accessor.buffer_view {
            Some(view) => {
                let (bytes, stride) = buffers.view(view)?;
                let stride = if stride == 0 { size } else { stride };
                if stride < size {
                    return Err(fault(format!(
                        "has elements of {size} bytes, but a stride of {stride}"
                    )));
                }
                let bytes = bytes.get(accessor.byte_offset..).unwrap_or_default();
                let after_first = bytes.len().checked_sub(size);
                (
                    bytes,
                    stride,
                    after_first.map_or(0, |rest| rest / stride + 1),
                )
            }
            // All zeros. Such an accessor goes with others that are stored, so it is no longer.
            None => (&[0; 64][..], 0, buffers.total_size),
        };
        if count > room {
            return Err(fault(format!(
                "declares {count} elements, but the file has room for only {room}"
            )));
        }
        let replaced = (accessor.sparse.as_ref())
            .map(|sparse| sparse::open(buffers, sparse, size, count)?.map_err(|f| fault(f.into())));
        Ok(Self {
            id,
            count,
            width,
            component,
            normalized: accessor.normalized && component != Component::F32,
            bytes,
            stride,
            replaced: replaced.transpose()?,
        })
    }

    /// Opens an accessor of vertex indices.
    pub fn indices(buffers: &'a Buffers, id: usize) -> Result<Self> {
        let accessor = Self::open(buffers, id, &["SCALAR"])?;
        if accessor.component.is_index() {
            Ok(accessor)
        } else {
            Err(invalid(format!(
                "accessors[{id}] holds indices, but they are not unsigned integers"
            )))
        }
    }

    /// Opens the attribute called `name` if there is one. It must have at least `count` elements.
    pub fn attribute(
        buffers: &'a Buffers,
        attributes: &Attributes,
        name: &str,
        shapes: &[&str],
        count: usize,
    ) -> Result<Option<Self>> {
        let Some(&id) = attributes.get(name) else {
            return Ok(None);
        };
        let accessor = Self::open(buffers, id, shapes)?;
        if accessor.count < count {
            return Err(invalid(format!(
                "accessors[{id}] has {} values of {name} where {count} belong",
                accessor.count
            )));
        }
        Ok(Some(accessor))
    }

    /// The same accessor with its integers taken as fractions, which colours and weights always are.
    pub fn into_fractions(self) -> Self {
        Self {
            normalized: self.component != Component::F32,
            ..self
        }
    }

    /// The bytes from the start of an element on.
    #[inline(always)]
    fn element(&self, index: usize) -> &'a [u8] {
        if let Some(replaced) = &self.replaced
            && let Some(k) = replaced.find(index)
        {
            return &replaced.values[k * self.width * self.component.size()..];
        }
        &self.bytes[index * self.stride..]
    }

    /// The first `N` components of an element; `N` is at most the width.
    #[inline(always)]
    pub fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let (bytes, size) = (self.element(index), self.component.size());
        let mut values = [0.0; N];
        if self.component == Component::F32 {
            for (value, &word) in values.iter_mut().zip(bytes[..4 * N].as_chunks().0) {
                *value = f32::from_le_bytes(word).into();
            }
            return values;
        }
        for (k, value) in values.iter_mut().enumerate() {
            *value = self.component.number(&bytes[k * size..]);
            if self.normalized {
                *value = (*value / self.component.full_scale()).max(-1.0);
            }
        }
        values
    }

    /// The elements, if they lie side by side and each has `SIZE` bytes.
    pub fn packed<const SIZE: usize>(&self) -> Option<&'a [[u8; SIZE]]> {
        let size = self.width * self.component.size();
        (size == SIZE && self.stride == SIZE && self.replaced.is_none())
            .then(|| &self.bytes.as_chunks().0[..self.count])
    }

    /// An element of an accessor from [`Self::indices`].
    #[inline(always)]
    pub fn index(&self, index: usize) -> u32 {
        self.component.index(self.element(index))
    }
}
