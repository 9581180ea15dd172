//! A view as a shell command, and as lines of a scene file. In both, names stay text.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::Arg;
use toml::Value;

use super::flags::{CommandLine, Grammar};
use crate::batch::Job;
use crate::cli::submit::script::Script;
use crate::formats::{is_scene_file, table_of_key};
use crate::scene::printable;

pub fn command(line: &CommandLine) -> String {
    let words: Vec<_> = line.words().iter().map(|word| quoted(word)).collect();
    format!("gridray render {}", words.join(" "))
}

/// A terminal acts on control characters that are pasted into it, even between quotes, and a
/// clipboard holds only Unicode. So such a word gets the `$'…'` quotes of bash and zsh.
pub fn quoted(word: &OsStr) -> String {
    match word.to_str().filter(|text| printable(text) == *text) {
        Some(text) => String::from_utf8_lossy(&Script::default().text(text).0).into_owned(),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}

/// For a scene file, the keys to set in it. For any other scene, a whole file that has it as its model.
pub fn scene_file(grammar: &Grammar, line: &CommandLine, job: &Job) -> String {
    let mut tables = BTreeMap::<&str, String>::new();
    let mut add = |table, key: &str, value: Value| {
        *tables.entry(table).or_default() += &format!("{key} = {value}\n");
    };
    let is_own_file = is_scene_file(&job.scene, &job.load);
    if !is_own_file {
        add("model", "file", path(job.scene.as_os_str()));
    }
    for (name, values) in &line.flags {
        let arg = grammar.arg(name).expect("the line has been parsed");
        let (key, value) = (name.replace('-', "_"), value_of(arg, values));
        match (key.as_str(), table_of_key(&key)) {
            ("orthographic", _) => add("camera", "height", value),
            ("environment", _) => add("environment", "image", value),
            ("format", _) if is_own_file => {}
            (key, Some(table)) => add(table, key, value),
            // It tells how a job runs, not what its picture shows.
            (_, None) => {}
        }
    }
    let section = |(table, keys): (&str, String)| match table {
        "model" if is_own_file => format!("# In each [[model]]:\n{keys}"),
        "model" => format!("[[model]]\n{keys}"),
        _ => format!("[{table}]\n{keys}"),
    };
    Vec::from_iter(tables.into_iter().map(section)).join("\n")
}

/// What a flag's key takes, going by what its parser makes.
fn value_of(arg: &Arg, values: &[OsString]) -> Value {
    let parser = arg.get_value_parser().type_id();
    let one = |value: &OsString| {
        let text = value.to_string_lossy();
        match text.parse() {
            _ if parser == TypeId::of::<PathBuf>() => path(value),
            _ if parser == TypeId::of::<String>() => text.as_ref().into(),
            Ok(is_on) => Value::Boolean(is_on),
            Err(_) => numbers(&text).unwrap_or(text.as_ref().into()),
        }
    };
    match values {
        [] => true.into(),
        [only] => one(only),
        several => Value::Array(several.iter().map(one).collect()),
    }
}

/// A number, a list such as `1,2,3`, or a size.
fn numbers(text: &str) -> Option<Value> {
    let number = |part: &str| {
        let whole = part.trim().parse().map(Value::Integer).ok();
        whole.or(part.trim().parse().map(Value::Float).ok())
    };
    let mut all: Vec<_> = text
        .split([',', 'x', 'X', '×'])
        .map(number)
        .collect::<Option<_>>()?;
    Some(if all.len() == 1 {
        all.remove(0)
    } else {
        all.into()
    })
}

/// A scene file's paths start from its own folder, which may be any.
fn path(name: &OsStr) -> Value {
    let path = std::path::absolute(name).unwrap_or(Path::new(name).to_owned());
    path.to_string_lossy().as_ref().into()
}
