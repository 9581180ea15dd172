//! An index of rustc's output. Only the items that a kernel reaches are parsed further.

use super::token::Tokens;
use crate::error::{Context, Error, Result, bail};
use std::collections::{BTreeSet, HashMap};

/// Top-level lines that say nothing that libNVVM needs.
const IGNORED: [&str; 6] = [";", "!", "$", "declare ", "source_filename ", "target "];

pub(super) struct Function<'a> {
    pub(super) header: &'a str,
    /// Labels and instructions.
    pub(super) body: Vec<&'a str>,
}

/// Items by name, with its sigil.
#[derive(Default)]
pub(super) struct Source<'a> {
    pub(super) functions: HashMap<&'a str, Function<'a>>,
    pub(super) kernels: BTreeSet<&'a str>,
    /// The line that defines each global variable (`@`), type (`%`) and attribute group (`#`).
    pub(super) lines: HashMap<&'a str, &'a str>,
}

impl<'a> Source<'a> {
    pub(super) fn parse(ir: &'a str) -> Result<Self> {
        let mut source = Self::default();
        let mut rest = ir;
        while let Some(line) = next_statement(&mut rest) {
            source.add(line, &mut rest).map_err(quoting(line))?;
        }
        Ok(source)
    }

    fn add(&mut self, line: &'a str, rest: &mut &'a str) -> Result<()> {
        if IGNORED.iter().any(|start| line.starts_with(start)) {
            return Ok(());
        }
        let tokens = Tokens::new(line)?;
        match *tokens.rest() {
            ["define", ref header @ ..] => {
                let name = header.iter().find(|token| token.starts_with('@'));
                let name = name.context("the function has no name")?;
                if header.contains(&"ptx_kernel") {
                    self.kernels.insert(name);
                }
                let mut body = Vec::new();
                loop {
                    match next_statement(rest).context("the function is not closed")? {
                        "}" => break,
                        statement => body.push(statement),
                    }
                }
                self.functions.insert(name, Function { header: line, body });
            }
            [name, "=", ..] | ["attributes", name, "=", ..] => {
                self.lines.insert(name, line);
            }
            _ => bail!("unknown item"),
        }
        Ok(())
    }

    /// The tokens after the `=` in the definition of `name`.
    pub(super) fn definition(&self, name: &str) -> Result<Tokens<'a>> {
        let line = self.lines.get(name);
        let mut tokens = Tokens::new(line.context(format_args!("{name} is undefined"))?)?;
        while tokens.take()? != "=" {}
        Ok(tokens)
    }
}

/// Takes one line that is neither blank nor a comment, or all the lines of a `switch`.
fn next_statement<'a>(rest: &mut &'a str) -> Option<&'a str> {
    loop {
        let text = rest.trim_start();
        let search_from = if text.starts_with("switch ") {
            text.find("\n  ]").map_or(0, |at| at + 1)
        } else {
            0
        };
        let end = text[search_from..].find('\n');
        let (statement, after) = text.split_at(end.map_or(text.len(), |at| search_from + at));
        *rest = after;
        if !statement.starts_with(';') {
            return Some(statement.trim_end()).filter(|statement| !statement.is_empty());
        }
    }
}

/// Adds the offending line to an error.
pub(super) fn quoting(line: &str) -> impl Fn(Error) -> Error {
    move |error| Error::new(format!("{error}\n    {line}"))
}
