//! Sparse accessors, which replace some elements of an array.

use super::buffers::Buffers;
use super::component::Component;
use super::document::Sparse;
use crate::Result;

/// The elements that a sparse accessor replaces.
#[derive(Clone, Copy)]
pub struct Replaced<'a> {
    count: usize,
    index_type: Component,
    indices: &'a [u8],
    pub values: &'a [u8],
}

impl Replaced<'_> {
    fn index(&self, k: usize) -> usize {
        self.index_type
            .index(&self.indices[k * self.index_type.size()..]) as usize
    }

    /// The place of `index` among the indices, which increase.
    pub fn find(&self, index: usize) -> Option<usize> {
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

/// The inner error completes a sentence about the accessor, which has `count` elements of `size`.
pub fn open<'a>(
    buffers: &'a Buffers,
    sparse: &Sparse,
    size: usize,
    count: usize,
) -> Result<std::result::Result<Replaced<'a>, &'static str>> {
    let index_type = Component::from_code(sparse.indices.component_type);
    let Some(index_type) = index_type.filter(|component| component.is_index()) else {
        return Ok(Err("has sparse indices that are not unsigned integers"));
    };
    let [indices, values] =
        [(&sparse.indices, index_type.size()), (&sparse.values, size)].map(|(array, size)| {
            let bytes = buffers.view(array.buffer_view)?.0.get(array.byte_offset..);
            Ok(bytes.filter(|bytes| bytes.len() / size >= sparse.count))
        });
    let (Some(indices), Some(values)) = (indices?, values?) else {
        return Ok(Err(
            "declares more sparse elements than the file has room for",
        ));
    };
    let replaced = Replaced {
        count: sparse.count,
        index_type,
        indices,
        values,
    };
    let indices = (0..sparse.count).map(|k| replaced.index(k));
    Ok(if indices.chain([count]).is_sorted_by(|a, b| a < b) {
        Ok(replaced)
    } else {
        Err("has sparse indices that do not increase or are out of range")
    })
}
