//! The queue under simulated devices, on a simulated clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Task;
use super::queue::{Delivery, Next, Queue};
use crate::engine::{Frame, Overrides, PackedScene, Tally, Tile};
use crate::scene::Scene;

/// A device that traces so many samples of pixels a second, from some time on.
#[derive(Clone, Copy)]
struct Simulated {
    is_gpu: bool,
    speed: f64,
    ready: f64,
    hangs: f64,
}

fn gpu(speed: f64) -> Simulated {
    Simulated {
        is_gpu: true,
        speed,
        ready: 0.0,
        hangs: f64::INFINITY,
    }
}

fn cpu(speed: f64) -> Simulated {
    Simulated {
        is_gpu: false,
        ..gpu(speed)
    }
}

struct Run {
    seconds: f64,
    launches: u32,
    /// How often sums were copied to the host.
    copies: u32,
    spp: u32,
}

fn simulate(size: [u32; 2], spp: u32, limit: Option<f64>, devices: &[Simulated]) -> Run {
    let scene = Arc::new(PackedScene::new(Scene::default(), Default::default()));
    let mut frame = Frame::new(&scene, &Overrides::default()).unwrap();
    let settings = &mut frame.settings;
    (settings.size, settings.spp, settings.time_limit) =
        (size, spp, limit.map(Duration::from_secs_f64));
    let mut queue = Queue::new(&frame.settings, Task::whole(&frame), [devices.len(); 2]);
    let (start, mut run) = (
        Instant::now(),
        Run {
            seconds: 0.0,
            launches: 0,
            copies: 0,
            spp,
        },
    );
    // For each device: when it next acts, and its tiles, their samples and its last launch's time.
    let mut states: Vec<_> = devices.iter().map(|device| (device.ready, None)).collect();
    while !queue.is_finished() {
        let worker = (0..states.len())
            .min_by(|&a, &b| states[a].0.total_cmp(&states[b].0))
            .unwrap();
        let (device, (time, held)) = (devices[worker], &mut states[worker]);
        let now = start + Duration::from_secs_f64(*time);
        run.seconds = *time;
        assert!(run.seconds < 1e4, "the render does not end");
        if *time >= device.hangs {
            *time = f64::INFINITY;
            continue;
        }
        let Some((tiles, samples, elapsed)) = held.take() else {
            let most =
                (if device.is_gpu { 1 << 22 } else { 1 << 18 } / size[0] as usize / 8).max(1);
            *held = queue
                .claim(worker, most.div_ceil(64)..=most)
                .map(|tiles| (tiles.clone(), queue.tiles[tiles.start].samples, 0.0));
            *time += if held.is_some() { 0.0 } else { 0.002 };
            continue;
        };
        let pixels = f64::from(queue.film.region(tiles.clone()).pixels());
        match queue.report(worker, samples, Duration::from_secs_f64(elapsed), now) {
            Next::Trace(goal) => {
                let count = ((0.05 * device.speed / pixels) as u32).clamp(1, goal - samples);
                let elapsed = pixels * f64::from(count) / device.speed;
                (*time, *held) = (*time + elapsed, Some((tiles, samples + count, elapsed)));
                run.launches += 1;
            }
            Next::Resolve => queue.hand_in(worker, Delivery::Colors(Tally::default()), None),
            Next::Abandon => {}
            Next::Save | Next::Return => {
                let tiles = vec![
                    Tile {
                        samples,
                        sums: Arc::default()
                    };
                    tiles.len()
                ];
                queue.hand_in(
                    worker,
                    Delivery::Sums {
                        tiles,
                        keeps_lease: false,
                    },
                    None,
                );
                run.copies += 1;
            }
        }
    }
    run.spp = queue.passes.goal;
    assert!(queue.tiles.iter().all(|entry| entry.samples == run.spp));
    run
}

const SIZE: [u32; 2] = [2560, 1440];
const PIXELS: f64 = 2560.0 * 1440.0;

#[test]
fn one_gpu_traces_a_frame_in_one_launch_and_copies_no_sums() {
    let run = simulate(SIZE, 1, None, &[gpu(1e9)]);
    assert_eq!((run.launches, run.copies), (1, 0));
    assert_eq!(simulate(SIZE, 1000, None, &[gpu(1e9)]).copies, 0);
    // Over a minute of work is copied once, in case its picture cannot be saved.
    assert_eq!(simulate(SIZE, 20_000, None, &[gpu(1e9)]).copies, 1);
    assert_eq!(simulate([16384, 16384], 4, None, &[gpu(1e9)]).copies, 0);
}

#[test]
fn a_slow_or_late_device_does_not_hold_up_the_end() {
    for spp in [16, 256, 4096, 16_384] {
        let alone = PIXELS * f64::from(spp) / 1e9;
        for other in [
            cpu(1e5),
            cpu(5e6),
            cpu(1e8),
            gpu(1e8),
            gpu(5e8),
            Simulated {
                ready: 1e3,
                ..cpu(1e7)
            },
        ] {
            let seconds = simulate(SIZE, spp, None, &[other, gpu(1e9)]).seconds;
            assert!(
                seconds < 1.05 * alone,
                "{spp} spp beside {}: {seconds} s against {alone} s",
                other.speed
            );
        }
    }
}

#[test]
fn speeds_add_up() {
    for devices in [
        &[gpu(1e9); 2][..],
        &[gpu(1e9); 8],
        &[gpu(1e9), gpu(3e8), cpu(1e8)],
    ] {
        let ideal = PIXELS * 4096.0 / devices.iter().map(|device| device.speed).sum::<f64>();
        let seconds = simulate(SIZE, 4096, None, devices).seconds;
        assert!(
            seconds < 1.15 * ideal,
            "{} devices: {seconds} s against {ideal} s",
            devices.len()
        );
    }
}

#[test]
fn the_tiles_of_a_device_that_hangs_are_taken_over() {
    let seconds = simulate(
        SIZE,
        1024,
        None,
        &[
            Simulated {
                hangs: 0.3,
                ..gpu(1e9)
            },
            gpu(1e9),
        ],
    )
    .seconds;
    assert!(seconds < 2.0 * PIXELS * 1024.0 / 1e9, "{seconds} s");
}

#[test]
fn a_time_limit_is_used_but_kept() {
    for devices in [&[gpu(1e9)][..], &[gpu(1e9), gpu(5e8)], &[cpu(1e7)]] {
        let run = simulate(SIZE, 1 << 24, Some(30.0), devices);
        assert!(
            (28.5..30.1).contains(&run.seconds),
            "{} s for {} spp",
            run.seconds,
            run.spp
        );
    }
}
