//! Every struct that some kernel's parameters reach, as a table that a kernel can report.

use bytemuck::{Pod, Zeroable};

use super::{DeviceLayout, Layout, mix_text};
use crate::entry::{LAYOUTS, Step, probe};
use crate::slice::SliceMut;

/// A struct, or one of its fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Row {
    /// A digest of its name and its type's, so that swapping two fields of one size shows.
    pub names: u32,
    pub offset: u32,
    pub size: u16,
    pub alignment: u16,
}

/// Copies the device's own [`ROWS`], one for each thread, and zeros after them.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct ReportLayouts<'a> {
    pub rows: SliceMut<'a, Row>,
}

impl Step for ReportLayouts<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let row = ROWS.get(index as usize).copied();
        self.rows.set(index, row.unwrap_or(Row::zeroed()));
    }
}

/// Each struct comes after those inside it.
pub const STRUCTS: &[&Layout] = FOUND.structs.split_at(FOUND.count).0;

/// For each of [`STRUCTS`] in turn, a row for each field and then one for the whole.
pub static ROWS: [Row; FOUND.rows] = {
    let mut rows = [Row::new("", 0, u8::LAYOUT); FOUND.rows];
    let (mut structs, mut index) = (STRUCTS, 0);
    while let [layout, rest @ ..] = structs {
        let mut fields = layout.fields;
        while let [field, rest @ ..] = fields {
            rows[index] = Row::new(field.name, field.offset, field.layout);
            (fields, index) = (rest, index + 1);
        }
        rows[index] = Row::new("", 0, layout);
        (structs, index) = (rest, index + 1);
    }
    rows
};

impl Row {
    const fn new(name: &str, offset: usize, layout: &Layout) -> Self {
        Self {
            names: (mix_text(mix_text(0, name), layout.name) >> 32) as u32,
            offset: offset as u32,
            // CUDA limits a kernel's parameters to 4096 bytes.
            size: layout.size as u16,
            alignment: layout.alignment as u16,
        }
    }
}

const FOUND: &Found = &{
    let mut found = Found {
        structs: [u8::LAYOUT; 512],
        count: 0,
        rows: 0,
    };
    found.add_each(LAYOUTS);
    found.add(probe::Params::LAYOUT);
    found
};

struct Found {
    structs: [&'static Layout; 512],
    count: usize,
    rows: usize,
}

impl Found {
    const fn add_each(&mut self, mut layouts: &[&'static Layout]) {
        while let [first, rest @ ..] = layouts {
            self.add(first);
            layouts = rest;
        }
    }

    const fn add(&mut self, layout: &'static Layout) {
        if let Some(element) = layout.element {
            self.add(element);
        }
        if layout.fields.is_empty() || self.has(layout) {
            return;
        }
        let mut fields = layout.fields;
        while let [field, rest @ ..] = fields {
            self.add(field.layout);
            fields = rest;
        }
        self.structs[self.count] = layout;
        self.count += 1;
        self.rows += layout.fields.len() + 1;
    }

    const fn has(&self, layout: &Layout) -> bool {
        let mut index = 0;
        while index < self.count && self.structs[index].digest != layout.digest {
            index += 1;
        }
        index < self.count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_reaches_parameters_fields_and_elements_once() {
        for name in [
            "SceneView",
            "Grid",
            "Cell",
            "Quadric",
            "TraverseInfo",
            "Operands",
        ] {
            let found = STRUCTS.iter().filter(|layout| layout.name == name);
            assert_eq!(found.count(), 1, "{name}");
        }
    }
}
