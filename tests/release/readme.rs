//! Each command in the README and the gallery, run at a small size.

use crate::pages::{self, gridray_arguments};
use crate::support::harness::Test;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{copy_folder, stand_ins, support};

pub fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for command in commands() {
        let Some(arguments) = gridray_arguments(&command).map(<[_]>::to_vec) else {
            continue;
        };
        let needs_gpu = |word: &String| word == "--check" || word.starts_with("gpu");
        let needs_gpu = arguments.iter().any(needs_gpu);
        let name = format!("readme::{}", arguments.join("_"));
        let test = Test::new(name, move || run(arguments));
        tests.push(if needs_gpu { test.needs_gpu() } else { test });
    }
    assert!(!tests.is_empty(), "the README never runs gridray");
    tests
}

fn commands() -> Vec<Vec<String>> {
    let readme = pages::all()
        .into_iter()
        .filter(|it| ["README.md", "docs/gallery.md"].contains(&&*it.name));
    readme.flat_map(|page| page.commands()).collect()
}

/// Replaces a flag's value, or adds the flag.
fn set(arguments: &mut Vec<String>, flag: &str, value: &str) {
    match arguments.iter().position(|word| word == flag) {
        Some(at) => arguments[at + 1] = value.to_owned(),
        None => arguments.extend([flag, value].map(str::to_owned)),
    }
}

fn run(mut arguments: Vec<String>) {
    let sandbox = Sandbox::new();
    copy_folder(&support::scenes(), &sandbox.path("scenes"));
    let matches = gridray::cli::command()
        .try_get_matches_from(["gridray".to_owned()].iter().chain(&arguments))
        .unwrap_or_else(|error| panic!("{error}"));
    let (command, matches) = matches.subcommand().unwrap_or(("render", &matches));
    let path = |id| matches.try_get_one::<std::path::PathBuf>(id).ok().flatten();
    let name = |id| Some(path(id)?.to_str()?.to_owned());
    let mut output = name("output");
    // The project's own files must really be there.
    let is_users = |word: &&String| !word.starts_with("scenes/") && Some(*word) != output.as_ref();
    for word in arguments.iter().filter(is_users) {
        stand_ins::provide(&sandbox, word);
    }
    match command {
        "render" => {
            set(&mut arguments, "--size", "32x18");
            set(&mut arguments, "--spp", "1");
            let default = gridray_formats::stem(path("scene").unwrap())
                .display()
                .to_string();
            output.get_or_insert(default + ".png");
        }
        "bench" => {
            set(&mut arguments, "--size", "32x18");
            arguments.push("cornell".to_owned());
        }
        "submit" => {
            arguments.push("--dry-run".to_owned());
            output = None;
        }
        "dataset" => {
            set(&mut arguments, "--size", "8x8");
            std::fs::create_dir(sandbox.path("objects")).unwrap();
            stand_ins::provide(&sandbox, "objects/chair.glb");
            set(&mut arguments, "--views", "1");
            output = output.map(|folder| folder + "report.jsonl");
        }
        "info" | "trace" | "doctor" => {}
        other => panic!("this test does not know how to run `gridray {other}`"),
    }
    let outcome = Outcome::of(&mut sandbox.command(&arguments)).succeeds();
    assert!(!outcome.stdout.is_empty(), "{outcome:#?}");
    if let Some(output) = output {
        assert!(!sandbox.read(&output.replace('#', "0")).is_empty());
    }
}
