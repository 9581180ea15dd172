//! The kernels' fast reciprocal against this processor's division.

use std::sync::Arc;

use gridray_kernels::entry::probe::DigestReciprocals;
use rayon::prelude::*;

use super::Finding;
use crate::device::{Buffer, Device};

pub fn check(device: &Arc<dyn Device>) -> Finding {
    let (threads, run) = (DigestReciprocals::THREADS, DigestReciprocals::RUN);
    let mut digests = Buffer::empty(device);
    digests.prepare(threads)?;
    device.launch(
        &DigestReciprocals {
            digests: digests.slice_mut(),
        },
        threads,
    )?;
    let digests = digests.to_vec()?;
    let is_wrong =
        |&thread: &u32| digests[thread as usize] != DigestReciprocals::digest(thread, |x| 1.0 / x);
    match (0..threads).into_par_iter().find_first(is_wrong) {
        None => Ok(format!(
            "all {} mantissas equal IEEE division",
            threads * run
        )),
        Some(thread) => {
            let first = thread * run;
            Err(format!("1 / x is wrong for one of the {run} mantissas from {first:#x}").into())
        }
    }
}
