//! `gridray man`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::{Failure, console};
use crate::batch::shown;
use crate::formats::write::write_atomically;

#[derive(clap::Args)]
pub struct Args {
    /// Write gridray.1 and a page for each command into this folder, such as ~/.local/share/man/man1 [default: print gridray.1]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

const EXIT_STATUSES: [(&str, &str); 4] = [
    ("0", "Done"),
    ("1", "The job or a check failed"),
    ("2", "Wrong usage"),
    ("130", "Interrupted"),
];

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut program = super::command()
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true);
    program.build();
    let Some(folder) = &args.output else {
        let mut text = Vec::new();
        render(&page(&program), &mut text)?;
        return console::say(String::from_utf8_lossy(&text).trim_end());
    };
    let name = shown(folder);
    std::fs::create_dir_all(folder)
        .map_err(|error| Failure::Job(format!("cannot make the folder {name}: {error}")))?;
    let commands = std::iter::once(&program).chain(program.get_subcommands());
    let pages: Vec<_> = commands.map(page).collect();
    for page in &pages {
        write_atomically(&folder.join(page.get_filename()), |file| render(page, file))?;
    }
    console::say(format_args!("{name}: {} pages", pages.len()))
}

fn page(command: &Command) -> Man {
    // An empty date would be left out, and the later fields would move up.
    Man::new(command.clone())
        .date(" ")
        .source(concat!("gridray ", env!("CARGO_PKG_VERSION")))
}

fn render(page: &Man, sink: &mut dyn Write) -> io::Result<()> {
    page.render(sink)?;
    let mut ending = Roff::new();
    ending.control("SH", ["EXIT STATUS"]);
    for (status, meaning) in EXIT_STATUSES {
        ending.control("TP", []);
        ending.text([bold(status)]).text([roman(meaning)]);
    }
    ending.to_writer(sink)
}
