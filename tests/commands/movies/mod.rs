//! Movies: each frame is checked against a still picture of the same thing.

mod cameras;
mod jobs;
mod motion;
mod video;

use crate::support::harness::{On, Test};
use crate::support::picture::Picture;
use crate::support::random::Random;
use crate::support::sandbox::Sandbox;

pub fn tests() -> Vec<Test> {
    let groups = [
        cameras::tests(),
        jobs::tests(),
        motion::tests(),
        video::tests(),
    ];
    groups.into_iter().flatten().collect()
}

const SMALL: &str = "--size 48x32 --spp 2";

type Frames = Vec<Vec<[f32; 3]>>;

/// Atoms that wander about, at places that both f32 and a short decimal hold exactly.
fn wander(atoms: usize, frames: usize) -> Frames {
    let mut random = Random::new(3);
    let mut atom = |_| [(); 3].map(|()| random.below(64) as f32 / 8.0);
    (0..frames)
        .map(|_| (0..atoms).map(&mut atom).collect())
        .collect()
}

fn xyz(frames: &[Vec<[f32; 3]>]) -> String {
    let mut text = String::new();
    for atoms in frames {
        text += &format!("{}\n\n", atoms.len());
        for ([x, y, z], element) in atoms.iter().zip(["C", "O", "N"].iter().cycle()) {
            text += &format!("{element} {x} {y} {z}\n");
        }
    }
    text
}

/// A sandbox with `run.xyz`, of five frames.
fn five_frames() -> Sandbox {
    Sandbox::with("run.xyz", xyz(&wander(12, 5)))
}

/// Renders a movie, and takes its pictures out of the sandbox.
#[track_caller]
fn movie(sandbox: &Sandbox, on: On, words: &str) -> Vec<Picture> {
    let device = on.name();
    (sandbox.run(&format!("{words} {SMALL} --device {device} -o f####.pfm"))).succeeds();
    take_frames(sandbox)
}

fn take_frames(sandbox: &Sandbox) -> Vec<Picture> {
    let take = |name: String| {
        let picture = sandbox.picture(&name);
        std::fs::remove_file(sandbox.path(&name)).unwrap();
        picture
    };
    let names = sandbox.files().into_iter();
    names
        .filter(|name| name.starts_with("f0"))
        .map(take)
        .collect()
}

#[track_caller]
fn assert_looks_like(frame: &Picture, sandbox: &Sandbox, on: On, words: &str) {
    let still = sandbox.render(on, &format!("{words} {SMALL}"));
    assert_eq!(frame.differing_pixels(&still, 1e-3), 0, "{words}");
}
