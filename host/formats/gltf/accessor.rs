//! Typed arrays in buffers: packed, interleaved, quantised or sparse.

use super::buffers::Buffers;
use super::document::{Attributes, Lookup, Sparse, invalid};
use crate::Result;
use crate::text::quote;

/// An accessor whose every element is known to lie within its buffer.
#[derive(Clone, Copy)]
pub struct Accessor<'a> {
    /// Its index in the document.
    pub id: usize,
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    component: Component,
    normalized: bool,
    bytes: &'a [u8],
    stride: usize,
    sparse: Option<SparseValues<'a>>,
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
        let sparse = (accessor.sparse.as_ref())
            .map(|sparse| SparseValues::open(buffers, id, sparse, size, count));
        Ok(Self {
            id,
            count,
            width,
            component,
            normalized: accessor.normalized && component != Component::F32,
            bytes,
            stride,
            sparse: sparse.transpose()?,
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
        if let Some(sparse) = &self.sparse
            && let Some(k) = sparse.find(index)
        {
            return &sparse.values[k * self.width * self.component.size()..];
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
        (size == SIZE && self.stride == SIZE && self.sparse.is_none())
            .then(|| &self.bytes.as_chunks().0[..self.count])
    }

    /// An element of an accessor from [`Self::indices`].
    #[inline(always)]
    pub fn index(&self, index: usize) -> u32 {
        self.component.index(self.element(index))
    }
}

/// The elements that a sparse accessor replaces.
#[derive(Clone, Copy)]
struct SparseValues<'a> {
    count: usize,
    index_type: Component,
    indices: &'a [u8],
    values: &'a [u8],
}

impl<'a> SparseValues<'a> {
    /// `sparse` belongs to accessor `id`, which has `count` elements of `size` bytes.
    fn open(
        buffers: &'a Buffers,
        id: usize,
        sparse: &Sparse,
        size: usize,
        count: usize,
    ) -> Result<Self> {
        let fault = |fault: &str| invalid(format!("accessors[{id}] {fault}"));
        let index_type = Component::from_code(sparse.indices.component_type)
            .filter(|component| component.is_index())
            .ok_or_else(|| fault("has sparse indices that are not unsigned integers"))?;
        let [indices, values] =
            [(&sparse.indices, index_type.size()), (&sparse.values, size)].map(|(array, size)| {
                let bytes = buffers.view(array.buffer_view)?.0.get(array.byte_offset..);
                bytes
                    .filter(|bytes| bytes.len() / size >= sparse.count)
                    .ok_or_else(|| {
                        fault("declares more sparse elements than the file has room for")
                    })
            });
        let opened = Self {
            count: sparse.count,
            index_type,
            indices: indices?,
            values: values?,
        };
        let indices = (0..sparse.count).map(|k| opened.index(k));
        if indices.chain([count]).is_sorted_by(|a, b| a < b) {
            Ok(opened)
        } else {
            Err(fault(
                "has sparse indices that do not increase or are out of range",
            ))
        }
    }

    fn index(&self, k: usize) -> usize {
        self.index_type
            .index(&self.indices[k * self.index_type.size()..]) as usize
    }

    /// The position of `index` among the indices, which increase.
    fn find(&self, index: usize) -> Option<usize> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            match self.index(middle).cmp(&index) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

/// The type of the numbers that an accessor holds.
#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: u32) -> Option<Self> {
        Some(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return None,
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The value that stands for 1 in a normalised accessor.
    fn full_scale(self) -> f64 {
        match self {
            Self::I8 => i8::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U32 => u32::MAX.into(),
            Self::F32 => 1.0,
        }
    }

    fn is_index(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    #[inline(always)]
    fn index(self, bytes: &[u8]) -> u32 {
        match self {
            Self::I8 | Self::U8 => bytes[0].into(),
            Self::I16 | Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U32 | Self::F32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    #[inline(always)]
    fn number(self, bytes: &[u8]) -> f64 {
        let bits = self.index(bytes);
        match self {
            Self::I8 => (bits as i8).into(),
            Self::I16 => (bits as i16).into(),
            Self::F32 => f32::from_bits(bits).into(),
            _ => bits.into(),
        }
    }
}
