//! Shell text in which file names and values stay text.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches};

/// Bytes, since a file name need not be UTF-8.
#[derive(Clone, Default)]
pub struct Script(pub Vec<u8>);

impl Script {
    /// Adds text that the shell interprets.
    pub fn code(mut self, code: &str) -> Self {
        self.0.extend(code.as_bytes());
        self
    }

    /// Adds text that the shell takes as it is.
    pub fn text(mut self, text: impl AsRef<OsStr>) -> Self {
        let bytes = text.as_ref().as_encoded_bytes();
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./=:,".contains(byte);
        if !bytes.is_empty() && bytes.iter().all(is_plain) {
            self.0.extend(bytes);
            return self;
        }
        self.0.push(b'\'');
        for &byte in bytes {
            match byte {
                b'\'' => self.0.extend(br"'\''"),
                // sbatch refuses a script with a DOS line end in it.
                b'\r' => self.0.extend(b"\r''"),
                _ => self.0.push(byte),
            }
        }
        self.code("'")
    }

    /// Adds words, each after a space.
    pub fn words(self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        words
            .into_iter()
            .fold(self, |script, word| script.code(" ").text(word))
    }
}

/// A flag and its value as one word, so that a value that starts with a dash is no flag.
pub fn flag(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    word
}

/// A log's path as Slurm takes it, with patterns such as `%a` only in `name`. A backslash turns all
/// patterns off, so under such a folder the tasks share one log.
pub fn log_pattern(folder: &Path, name: &str) -> OsString {
    let escaped = |text: &str| {
        if text.contains('\\') {
            text.replace('\\', r"\\")
        } else {
            text.replace('%', "%%")
        }
    };
    let folder = folder
        .to_str()
        .map_or_else(|| folder.to_owned(), |text| escaped(text).into());
    folder.join(name).into()
}

/// The words that give a flag the values it has on this command line; none if it is not there.
pub fn repeat_flag(arg: &Arg, matches: &ArgMatches) -> Vec<OsString> {
    let id = arg.get_id().as_str();
    let Some(name) = arg
        .get_long()
        .filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine))
    else {
        return Vec::new();
    };
    let values = matches
        .get_raw(id)
        .into_iter()
        .flatten()
        .filter(|_| arg.get_action().takes_values());
    let words: Vec<_> = values.map(|value| flag(name, value)).collect();
    if words.is_empty() {
        vec![format!("--{name}").into()]
    } else {
        words
    }
}
