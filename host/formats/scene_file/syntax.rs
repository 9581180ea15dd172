//! TOML as people save it.

use toml::de::DeTable;

use crate::text::{self, DECIMAL_COMMA_ADVICE, has_decimal_comma, line_at, quote};
use crate::{LoadError, Place, Result};

/// The keys whose values are paths.
const PATH_KEYS: &[&str] = &["file"];

/// Decodes a scene file and mends what TOML would refuse or misread, keeping every line in place.
pub fn prepare(bytes: &[u8]) -> String {
    let text = text::to_text(bytes)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let mut bytes = text.clone().into_bytes();
    for (start, key) in PATH_KEYS.iter().flat_map(|key| text.match_indices(key)) {
        let after_key = text[start + key.len()..].trim_start_matches([' ', '\t', '"']);
        let value = after_key
            .strip_prefix('=')
            .and_then(|rest| rest.trim_start_matches([' ', '\t']).strip_prefix('"'));
        if let Some(value) = value {
            mend_path(&mut bytes[text.len() - value.len()..]);
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// In `"parts\teapot.obj"` the backslash separates folders, though TOML would read a tab.
fn mend_path(mut rest: &mut [u8]) {
    let is_hex = |digits: &[u8], count| {
        digits
            .get(..count)
            .is_some_and(|digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit))
    };
    loop {
        let step = match rest {
            [] | [b'"' | b'\n', ..] => return,
            [b'\\', b'\\' | b'"', ..] => 2,
            [b'\\', b'u', digits @ ..] if is_hex(digits, 4) => 2,
            [b'\\', b'U', digits @ ..] if is_hex(digits, 8) => 2,
            [byte @ b'\\', ..] => {
                *byte = b'/';
                1
            }
            _ => 1,
        };
        rest = &mut rest[step..];
    }
}

pub fn parse(text: &str) -> Result<DeTable<'_>> {
    DeTable::parse(text)
        .map(toml::Spanned::into_inner)
        .map_err(|error| {
            let Some(span) = error.span() else {
                return LoadError::malformed(error.message());
            };
            let number = line_at(text.as_bytes(), span.start);
            let line = text.lines().nth(number - 1).unwrap_or_default().trim();
            let error =
                LoadError::malformed(format!("{} in {}", error.message(), quote(line.as_bytes())))
                    .at(Place::Line(number));
            // Inside a list, a comma between digits is an ordinary separator.
            if line
                .split('[')
                .next()
                .is_some_and(|start| has_decimal_comma(start.as_bytes()))
            {
                error.advise(DECIMAL_COMMA_ADVICE)
            } else if line.contains(['\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) {
                error.advise("Use straight quotes (\") instead of curly ones")
            } else {
                error
            }
        })
}
