//! A counting sort that reads nothing back. Its buckets get their places in any order.

use crate::entry::Step;
use crate::grid::ReferenceList;
use crate::slice::SliceMut;

/// Items are added twice: first to count them, and after [`PlaceBuckets`] to store them.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Buckets<'a> {
    /// Zero at the start. In the end, each bucket's first place in `items`, or zero if it is empty.
    pub starts: SliceMut<'a, u32>,
    /// Empty while counting. Place 0 is never used.
    pub items: SliceMut<'a, u32>,
    /// Whether the last item of each bucket gets [`ReferenceList::LAST`].
    pub marks_ends: bool,
}

impl Buckets<'_> {
    #[inline(always)]
    pub fn add(&self, bucket: u32, item: u32) {
        if self.items.is_empty() {
            self.starts.fetch_add(bucket, 1);
            return;
        }
        let place = self.starts.fetch_add(bucket, u32::MAX) - 1;
        let mark = if self.marks_ends {
            self.items.get(place)
        } else {
            0
        };
        self.items.set(place, item | mark);
    }
}

/// Turns each bucket's count into the place after its last. If ends are marked, `items` must be zero.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct PlaceBuckets<'a> {
    pub buckets: Buckets<'a>,
    /// One word, zero at the start.
    pub taken: SliceMut<'a, u32>,
}

impl PlaceBuckets<'_> {
    /// The number of buckets must be a multiple of this.
    pub const PER_THREAD: u32 = 16;
}

impl Step for PlaceBuckets<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (
            Buckets {
                starts,
                items,
                marks_ends,
            },
            first,
        ) = (self.buckets, thread * Self::PER_THREAD);
        let mut total = 0;
        for offset in 0..Self::PER_THREAD {
            total += starts.get(first + offset);
        }
        if total == 0 {
            return;
        }
        let mut end = 1 + self.taken.fetch_add(0, total);
        for bucket in first..first + Self::PER_THREAD {
            let count = starts.get(bucket);
            if count > 0 {
                end += count;
                starts.set(bucket, end);
                if marks_ends {
                    items.set(end - 1, ReferenceList::LAST);
                }
            }
        }
    }
}
