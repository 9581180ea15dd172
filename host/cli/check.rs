//! `--check`: the same picture again on the CPU reference.

use std::sync::Arc;

use super::frame::{Frame, Traced};
use super::{Failure, compare, console};
use crate::device::cpu;
use crate::render::{Crew, CrewOptions, Job, Layers};
use crate::scene;

/// Builds and renders again on the CPU, and compares the pictures and all counts.
pub fn run(frame: &Frame, traced: &Traced, layers: Option<&Layers>) -> Result<(), Failure> {
    let rendered = &traced.rendered;
    let options = CrewOptions {
        counts: rendered.counters.is_some(),
        ..CrewOptions::default()
    };
    let mut crew = Crew::new(vec![cpu::open()], options);
    let job = Arc::new(Job {
        spp: rendered.spp,
        time_limit: None,
        ..Job::clone(frame.job)
    });
    let again = Frame {
        job: &job,
        label: Some("checking"),
        checkpoint: None,
        ..*frame
    }
    .render(&mut crew)?;
    if again.is_interrupted {
        return Err(Failure::Interrupted(
            "the picture is saved, but not checked".into(),
        ));
    }
    let reference = again.rendered;
    let difference = scene::compare(&rendered.image, &reference.image);
    if !difference.is_identical() {
        let difference = compare::describe(&difference);
        return Err(Failure::Job(format!(
            "check failed: against the CPU reference, {difference}"
        )));
    }
    let reference_layers = layers
        .map(|_| crew.layers(frame.model, &job, job.spp))
        .transpose()?;
    if rendered.alpha != reference.alpha || layers != reference_layers.as_ref() {
        return Err(Failure::Job(
            "check failed: the alpha channel or a layer differs from the CPU reference".into(),
        ));
    }
    let (ours, theirs) = (
        (rendered.rays, rendered.counters),
        (reference.rays, reference.counters),
    );
    // A resumed render has counted only its own samples.
    if ours != theirs && !traced.is_resumed {
        return Err(Failure::Job(format!(
            "check failed: the GPU counted {ours:?}, but the CPU {theirs:?}"
        )));
    }
    console::say(format_args!(
        "check: all {} pixels are identical to the CPU reference",
        reference.image.pixels.len()
    ))
}
