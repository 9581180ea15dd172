//! The flags and JSON keys that scripts rely on.

use std::collections::BTreeSet;

use clap::{Arg, Command};
use gridray::cli;

use crate::support::harness::{On, Test};

use crate::{device_tests, fixtures, in_checkout, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![a_bare_scene_takes_the_flags_of_render];
    tests.extend(device_tests![documented_json_keys_exist]);
    tests
}

/// The program's definition, with the flags that clap adds or hands down.
pub fn program() -> Command {
    let mut program = cli::command().disable_help_subcommand(true);
    program.build();
    program
}

fn flags_of(command: &Command) -> impl Iterator<Item = String> {
    command.get_arguments().map(Arg::to_string)
}

fn a_bare_scene_takes_the_flags_of_render() {
    let program = program();
    let mut expected = BTreeSet::from_iter(flags_of(program.find_subcommand("render").unwrap()));
    expected.insert("--version".to_owned());
    assert_eq!(BTreeSet::from_iter(flags_of(&program)), expected);
}

/// The keys in the first column of the table under a heading of the page. A key that starts with a
/// dot shares the rest of its path with the key before it.
fn documented_keys(page: &str, heading: &str) -> Vec<String> {
    let section = page.split_once(&format!("## `{heading}`")).unwrap().1;
    let rows = section.lines().take_while(|line| !line.starts_with("## "));
    let mut keys: Vec<String> = Vec::new();
    for cell in rows.filter_map(|row| row.strip_prefix('|')?.split('|').next()) {
        for key in cell.split('`').skip(1).step_by(2) {
            let parent = keys.last().and_then(|last| last.rsplit_once('.'));
            let parent = parent.filter(|_| key.starts_with('.')).unwrap_or_default();
            keys.push(format!("{}{key}", parent.0));
        }
    }
    keys
}

fn documented_json_keys_exist(on: On) {
    let sandbox = fixtures();
    let run = |words: &str| match on {
        On::Cpu => sandbox.run_without_gpu(words).succeeds(),
        On::Gpu => sandbox.run(words).succeeds(),
    };
    let stats = |words: &str| {
        run(&format!(
            "{words} --device {} --stats stats.json",
            on.name()
        ));
        sandbox.json("stats.json")
    };
    let bench = format!("bench cornell --json --size 8x8 --device {}", on.name());
    let page = std::fs::read_to_string(in_checkout("docs/command-line.md")).unwrap();
    for (heading, report) in [
        ("info --json", run("info flag.toml --json").json()),
        ("--stats", stats("flag.toml --spp 1")),
        ("doctor --json", run("doctor --json").json()),
        ("bench --json", run(&bench).json()),
    ] {
        let keys = documented_keys(&page, heading);
        assert!(keys.len() > 3, "{heading} has only {keys:?}");
        for key in keys {
            let pointer = format!("/{}", key.replace("[]", ".0").replace('.', "/"));
            assert!(report.pointer(&pointer).is_some(), "{heading} lacks {key}");
        }
    }
}
