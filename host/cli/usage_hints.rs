//! Hints for common mistakes. Since the first word may be a scene, clap takes a stray word for a command.

use std::path::Path;

use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::scene::printable;

/// What to tell the user in place of `error`, if it is about a stray word among `words`.
pub fn stray_word(error: &clap::Error, words: &[String]) -> Option<String> {
    let context = match error.kind() {
        ErrorKind::ArgumentConflict => ContextKind::InvalidSubcommand,
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        _ => return None,
    };
    let ContextValue::String(stray) = error.get(context)? else {
        return None;
    };
    if stray.starts_with('-') {
        return None;
    }
    let command = super::command();
    let needs_equals = |word: &String| {
        let mut flags = command.get_arguments();
        flags.any(|flag| flag.is_require_equals_set() && flag.get_long() == word.strip_prefix("--"))
    };
    let is_command = |word: &&String| command.find_subcommand(word).is_some();
    let is_value = |pair: &&[String]| {
        needs_equals(&pair[0]) && !pair[1].starts_with('-') && !Path::new(&pair[1]).exists()
    };
    let first = words.first()?;
    let message = if let Some([flag, value]) = words.windows(2).find(is_value) {
        format!("the value of {flag} needs an equals sign: write {flag}={value}")
    } else if is_command(&first) {
        return None;
    } else if let Some(name) = words.iter().find(is_command) {
        format!("the command comes before its flags: start with `gridray {name}`")
    } else if let Some(message) = misspelt_command(first.as_ref()) {
        message
    } else {
        format!("`{stray}` is a second scene, and gridray takes one; a scene file can join several")
    };
    Some(printable(&message))
}

/// A suggestion, if `scene` is no file but nearly the name of a command.
pub fn misspelt_command(scene: &Path) -> Option<String> {
    let word = scene.to_str().filter(|_| !scene.exists())?;
    let command = super::command();
    let names = command.get_subcommands().map(clap::Command::get_name);
    let (distance, name) = names
        .map(|name| (strsim::damerau_levenshtein(word, name), name))
        .min()?;
    (distance <= name.len() / 3).then(|| {
        let word = printable(word);
        format!("`{word}` is neither a file nor a command. Did you mean `{name}`?")
    })
}
