//! The frames of XYZ files and LAMMPS dumps, which declare their numbers of atoms.

use super::{Cuts, Mark, Scanner};
use crate::particles::{lammps, xyz};

pub(super) fn xyz(scanner: &mut Scanner) -> Option<Cuts> {
    cut(scanner, |scanner| {
        scanner.advance_filled(1)?;
        let count = xyz::count(scanner.span())?;
        // The comment may be blank.
        scanner.advance()?;
        scanner.advance_filled(count)
    })
}

pub(super) fn lammps(scanner: &mut Scanner) -> Option<Cuts> {
    cut(scanner, |scanner| {
        let mut count = None;
        loop {
            scanner.advance_filled(1)?;
            let item = lammps::item(scanner.span()).unwrap_or_default();
            if item.starts_with(b"ATOMS") {
                return scanner.advance_filled(count?);
            } else if item.starts_with(b"NUMBER OF ATOMS") {
                scanner.advance_filled(1)?;
                let number = scanner.span().columns(1, usize::MAX).integer()?;
                count = number.try_into().ok();
            }
        }
    })
}

fn cut(scanner: &mut Scanner, skip_frame: impl Fn(&mut Scanner) -> Option<()>) -> Option<Cuts> {
    let mut marks = vec![Mark::default()];
    while skip_frame(scanner).is_some() {
        marks.push(scanner.end);
    }
    // One frame is not worth cutting, nor the rest of a point cloud worth reading.
    (marks.len() > 2).then_some(())?;
    while scanner.advance().is_some() {}
    *marks.last_mut()? = scanner.end;
    Some(Cuts {
        marks,
        ..Cuts::default()
    })
}
