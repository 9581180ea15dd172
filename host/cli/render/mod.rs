//! `gridray render`, for a still picture.

mod flags;

pub use flags::Args;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::frame::{Frame, Traced};
use super::outputs::check_outputs;
use super::{Failure, check, console, debug_pixel, movie, signals, view};
use crate::checkpoint::{Header, Identity};
use crate::cli::stats::{Stats, Times};
use crate::formats::image::Picture;
use crate::render::{Crew, CrewOptions};
use crate::scene::{Channel, Tone};

pub fn run(args: &Args) -> Result<(), Failure> {
    let start = Instant::now();
    signals::exit_on_signal();
    if args.is_movie() && args.debug_pixel.is_none() {
        return movie::run(args, start);
    }
    let (path, output) = (args.scene(), args.output());
    args.check_shard(&output)?;
    let outputs = [&output].into_iter().chain(&args.stats);
    check_outputs(args.inputs(), outputs.chain(&args.long.checkpoint))?;

    let (mut loaded, devices) = args.grid.load(path, &args.particles, &args.devices()?)?;
    loaded.print_warnings();
    args.overrides.apply(&mut loaded.scene)?;
    let job = args
        .job(&loaded.scene, &loaded.packed)
        .map_err(|error| Failure::Job(format!("{}: {error}", console::path(path))))?;
    if let Some(pixel) = args.debug_pixel {
        return debug_pixel::run(&loaded, &job, &devices, pixel, args.check);
    }
    let output = args.output_beside_textures(&loaded.scene)?;
    let frame = Frame {
        scene: &loaded.scene,
        model: &loaded.model(),
        job: &Arc::new(job),
        shard: args.long.shard,
        label: Some("rendering"),
        checkpoint: Some(args.long.checkpoint_for(&output)),
    };
    let mut crew = Crew::new(
        devices,
        CrewOptions {
            counts: args.stats.is_some(),
            ..CrewOptions::default()
        },
    );
    let traced = frame.render(&mut crew)?;
    if traced.is_interrupted {
        return Err(save_unfinished(&frame, &traced, &output));
    }
    let rendered = &traced.rendered;
    // Layers take few samples, so the first shard traces all of them.
    let mut wanted = args.layers();
    wanted.retain(|_| frame.shard.is_none_or(|shard| shard.index == 0));
    let (layers, channels) = frame.layers(&mut crew, &wanted, rendered.spp)?;
    save(&frame, &traced, &channels, &output)?;
    traced.spent_checkpoint.remove();
    if frame.shard.is_none() {
        view::warn_if_empty(rendered);
    }

    let times = Times {
        load: loaded.time,
        build: rendered.build_time,
        trace: rendered.trace_time,
        total: start.elapsed(),
    };
    if let (Some(path), Some(counters)) = (&args.stats, rendered.counters) {
        let grid = crew.with_world(frame.model, |world| world.grid().summary())?;
        Stats {
            device: &rendered.devices,
            times,
            spp: Some(rendered.spp),
            counters,
            grid,
        }
        .write(path)?;
    }
    console::say(format_args!(
        "{}: {}{}x{}, {} spp on {}; {}",
        console::path(&output),
        frame
            .shard
            .map(|shard| format!("shard {shard} of "))
            .unwrap_or_default(),
        rendered.image.width,
        rendered.image.height,
        rendered.spp,
        rendered.devices,
        console::summary(&times, rendered.rays),
    ))?;
    if args.check {
        check::run(&frame, &traced, layers.as_ref())
    } else {
        Ok(())
    }
}

/// Writes the picture, or a shard's part.
fn save(
    frame: &Frame,
    traced: &Traced,
    channels: &[Channel],
    output: &Path,
) -> Result<(), Failure> {
    if let Some(shard) = frame.shard {
        let header = Header::new(Identity::new(frame.scene, frame.job), shard);
        return Ok(header.write(output, &traced.film.tiles, channels)?);
    }
    let (image, alpha) = (&traced.rendered.image, traced.rendered.alpha.as_deref());
    Ok(Picture {
        image,
        alpha,
        channels,
        tone: Tone::of(&frame.scene.settings),
    }
    .write(output)?)
}

/// Saves the picture so far, if there is one, and says how to go on.
fn save_unfinished(frame: &Frame, traced: &Traced, output: &Path) -> Failure {
    let checkpoint = frame
        .checkpoint
        .as_ref()
        .filter(|_| traced.film.most_samples() > 0);
    let mut message = match checkpoint {
        Some(checkpoint) => format!(
            "--resume carries on from {}",
            console::path(&checkpoint.path)
        ),
        None => "too little was traced for a checkpoint".to_owned(),
    };
    // Quick tiles are in the picture, though not in the film.
    if frame.shard.is_none() && (checkpoint.is_some() || traced.rendered.rays > 0) {
        if let Err(failure) = save(frame, traced, &[], output) {
            return failure;
        }
        message = format!(
            "{} holds the picture so far; {message}",
            console::path(output)
        );
    }
    Failure::Interrupted(message)
}
