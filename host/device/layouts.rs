//! Comparing the layouts that a device's kernels were compiled with against this program's.

use std::sync::Arc;

use bytemuck::Zeroable;
use gridray_kernels::layout::{ROWS, ReportLayouts, Row, STRUCTS};

use super::{Buffer, Device, DeviceError};

/// The first struct or field that lies otherwise on the device, if any does.
pub fn layout_difference(device: &Arc<dyn Device>) -> Result<Option<String>, DeviceError> {
    // One more, to see that the device's table ends where ours does.
    let count = ROWS.len() as u32 + 1;
    let mut rows = Buffer::empty(device);
    rows.prepare(count)?;
    device.launch(
        &ReportLayouts {
            rows: rows.slice_mut(),
        },
        count,
    )?;
    Ok(difference(&rows.to_vec()?))
}

fn difference(reported: &[Row]) -> Option<String> {
    let names = STRUCTS.iter().flat_map(|layout| {
        let fields = layout.fields.iter();
        let fields = fields.map(|field| format!("{}.{}", layout.name, field.name));
        fields.chain([layout.name.to_owned()])
    });
    let place = |row: &Row| {
        let Row {
            offset,
            size,
            alignment,
            ..
        } = row;
        format!("{size} bytes at {offset}, aligned to {alignment}")
    };
    let mut rows = names.zip(ROWS.iter().zip(reported));
    match rows.find(|(_, (ours, theirs))| ours != theirs) {
        Some((name, (ours, theirs))) if ours.names == theirs.names => Some(format!(
            "{name} is {} in the kernels, but {} here",
            place(theirs),
            place(ours)
        )),
        Some((name, _)) => Some(format!(
            "the kernels have something else in place of {name}"
        )),
        None if reported[ROWS.len()] == Row::zeroed() => None,
        None => Some("the kernels have structs that this program lacks".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_swapped_or_added_field_is_named() {
        let changed = |change: &dyn Fn(&mut [Row])| {
            let mut rows = [&ROWS[..], &[Row::zeroed()]].concat();
            change(&mut rows);
            difference(&rows)
        };
        let earlier = STRUCTS.iter().take_while(|it| it.name != "TraverseInfo");
        let delta: usize = earlier.map(|layout| layout.fields.len() + 1).sum();
        assert_eq!(changed(&|_| {}), None);
        assert_eq!(
            changed(&|rows| rows[delta + 1].offset = 16).unwrap(),
            "TraverseInfo.d is 12 bytes at 16, aligned to 4 in the kernels, \
             but 12 bytes at 12, aligned to 4 here"
        );
        let swapped = changed(&|rows| rows[delta].names = rows[delta + 1].names);
        assert!(swapped.unwrap().ends_with("in place of TraverseInfo.delta"));
        assert!(changed(&|rows| rows[ROWS.len()] = rows[0]).is_some());
    }
}
