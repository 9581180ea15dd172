//! Text encodings, line numbers, and making a file's text safe to show.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// Drops a byte order mark, and turns the UTF-16 that one announces into UTF-8. Other bytes pass as
/// they are: numbers and keywords are ASCII, so only names need [`to_text`].
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => Cow::Borrowed(bytes),
        Some((encoding, mark)) if encoding == UTF_8 => Cow::Borrowed(&bytes[mark..]),
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
    }
}

/// Reads UTF-8 if that is what the bytes are, and else Latin-1 as Windows extends it.
pub fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(
        |_| WINDOWS_1252.decode_without_bom_handling(bytes).0,
        Cow::Borrowed,
    )
}

/// The line, from 1, that holds the byte at `offset`. A line ends in LF, CRLF or CR.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    let ends_line =
        |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
    1 + (0..offset.min(text.len())).filter(ends_line).count()
}

/// A piece of a file between backticks, cut short if it is long.
pub fn quote(bytes: &[u8]) -> String {
    const LONGEST: usize = 120;
    let text = to_text(bytes);
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The first few distinct ones among `names`, for a message.
pub fn listing(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    const MOST: usize = 30;
    let mut shown: Vec<String> = Vec::new();
    for name in names {
        let name = name.as_ref();
        if !name.is_empty() && !shown.iter().any(|other| other == name) {
            if shown.len() == MOST {
                shown.push("...".to_owned());
                break;
            }
            shown.push(name.to_owned());
        }
    }
    shown.join(", ")
}

/// Advice for an unknown name: the nearest known one, or else all of them.
pub fn suggest(name: &str, known: &[&str]) -> String {
    let name = name.to_lowercase();
    let likeness =
        |known: &&&str| (1000.0 * strsim::jaro_winkler(&name, &known.to_lowercase())) as u32;
    match known.iter().max_by_key(likeness) {
        Some(nearest) if likeness(&nearest) >= 700 => {
            format!("Did you mean {}?", quote(nearest.as_bytes()))
        }
        _ => format!("The choices are {}", known.join(", ")),
    }
}

/// Whether a comma stands between two digits, as in `0,5`.
pub fn has_decimal_comma(text: &[u8]) -> bool {
    text.windows(3)
        .any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// What to do about a decimal comma.
pub const DECIMAL_COMMA_ADVICE: &str =
    "This looks like a decimal comma: write numbers with a decimal point, such as 0.5";
