//! The manual's links lead somewhere, and its flags exist.

use std::collections::BTreeSet;

use clap::Command;

use crate::interface::program;
use crate::pages::{self, Page, gridray_arguments};
use crate::support::harness::Test;
use crate::tests;

pub fn tests() -> Vec<Test> {
    tests![
        every_link_and_anchor_resolves,
        every_command_line_parses,
        every_flag_in_the_text_exists
    ]
}

/// The flags of other programs that the text names by themselves.
const FOREIGN_FLAGS: [&str; 6] = [
    "--requeue",    // sbatch
    "--nvvm-level", // gridray-ptx
    "--features",   // gridray-ptx
    "--memory",     // benches/devices.py
    "--binary",     // packaging/archive
    "--profile",    // packaging/archive
];

#[track_caller]
fn assert_none(problems: &[String], checked: usize) {
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(checked > 10, "only {checked} were found to check");
}

fn every_link_and_anchor_resolves() {
    let (mut problems, mut checked) = (Vec::new(), 0);
    for page in pages::all() {
        for target in page.targets.iter().filter(|it| !it.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = match file {
                "" => page.path.clone(),
                file => page.path.with_file_name(file),
            };
            let has_anchor = || Page::read(&path).anchors.iter().any(|it| it == anchor);
            if !(path.exists() && (anchor.is_empty() || has_anchor())) {
                problems.push(format!("{}: {target} leads nowhere", page.name));
            }
            checked += 1;
        }
    }
    assert_none(&problems, checked);
}

fn every_command_line_parses() {
    let (mut problems, mut checked) = (Vec::new(), 0);
    for page in pages::all() {
        for command in page.commands() {
            let Some(arguments) = gridray_arguments(&command) else {
                continue;
            };
            let is_own = |word: &&str| ![">", ">>", "|", "&&"].contains(word);
            let arguments = arguments.iter().map(String::as_str).take_while(is_own);
            // This flag's value must be a folder that exists.
            let program =
                gridray::cli::command_for(&Vec::from_iter(arguments.clone().map(Into::into)))
                    .mut_arg("ptx", |flag| flag.value_parser(clap::value_parser!(String)));
            let parsed = program.try_get_matches_from(["gridray"].into_iter().chain(arguments));
            if let Some(error) = parsed.err().filter(clap::Error::use_stderr) {
                problems.push(format!("{}: {}: {error}", page.name, command.join(" ")));
            }
            checked += 1;
        }
    }
    assert_none(&problems, checked);
}

fn flags_of(command: &Command) -> BTreeSet<String> {
    let names = command.get_arguments().filter_map(clap::Arg::get_long);
    names.map(|name| format!("--{name}")).collect()
}

/// Such text starts with the program's name, a command's, or a flag.
fn every_flag_in_the_text_exists() {
    let program = program();
    let mut of_any = flags_of(&program);
    of_any.extend(program.get_subcommands().flat_map(flags_of));
    of_any.extend(FOREIGN_FLAGS.map(str::to_owned));
    let (mut problems, mut checked) = (Vec::new(), 0);
    for page in pages::all() {
        for span in &page.spans {
            let words: Vec<_> = span.split([' ', '[', ']']).collect();
            let of_command = |name| program.find_subcommand(name).map(flags_of);
            let known = match words[..] {
                ["gridray", name, ..] => of_command(name).unwrap_or_else(|| flags_of(&program)),
                [first, ..] if first.starts_with('-') => of_any.clone(),
                [first, ..] if let Some(known) = of_command(first) => known,
                _ => continue,
            };
            let flags = words.iter().filter_map(|word| word.split('=').next());
            for flag in flags.filter(|word| word.len() > 2 && word.starts_with("--")) {
                if !known.contains(flag) {
                    problems.push(format!("{}: `{span}`: there is no {flag}", page.name));
                }
                checked += 1;
            }
        }
    }
    assert_none(&problems, checked);
}
