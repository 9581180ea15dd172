//! Text STL. It is read by words, in any letter case, so only a solid's name depends on lines.
//! Writers differ on the spaces in `outer loop`, `endloop`, `endfacet` and `endsolid`.

use super::weld::Welder;
use crate::Result;
use crate::range::NonFinite;
use crate::text::to_text;
use crate::tokens::Tokens;
use crate::warnings::Warnings;
use gridray_scene::Geometry;
use gridray_scene::polygon::{self, Corner, Label};

/// Each solid that has facets is an object.
pub fn read(text: &[u8], default_name: String, warnings: &mut Warnings) -> Result<Geometry> {
    let mut tokens = Tokens::new(text);
    let mut geometry = Geometry::default();
    let mut welder = Welder::new();
    let mut corners = Vec::new();
    let mut non_finite = NonFinite::default();
    let mut label = Label::default();
    // The name of a solid that has no facet yet.
    let mut next_name = Some(String::new());
    let (mut is_open, mut has_polygons) = (false, false);
    while let Some(word) = next_word(&mut tokens) {
        if is(word, b"facet") {
            if let Some(name) = next_name.take() {
                (label.object, label.face) = (geometry.objects.len() as u32, 0);
                geometry.objects.push(if name.is_empty() {
                    default_name.clone()
                } else {
                    name
                });
            }
            read_facet(&mut tokens, &mut welder, &mut corners, &mut non_finite)?;
            if corners.len() < 3 {
                warnings.add("facets with fewer than three corners are ignored");
            }
            has_polygons |= corners.len() > 3;
            polygon::push_fan(&mut geometry.triangles, &corners, label);
            label.face += 1;
            is_open = true;
        } else if is(word, b"solid") {
            next_name = Some(read_name(&mut tokens, text));
        } else if starts_with(word, b"endsolid") || is(word, b"end") {
            read_name(&mut tokens, text);
            is_open = false;
        } else if is(word, b"color") {
            warnings.add("`color` lines are ignored");
            tokens.skip_line();
        } else {
            return Err(tokens.unexpected(Some(word), "`solid`, `facet` or `endsolid`"));
        }
    }
    if is_open {
        warnings.add("the file ends without `endsolid`, so it may have been cut short");
    }
    geometry.positions = welder.positions;
    non_finite.remove_from(&mut geometry, warnings)?;
    if has_polygons {
        polygon::split_concave(&mut geometry);
    }
    Ok(geometry)
}

/// Nearly all files are in lower case, which is the faster to compare.
#[inline(always)]
fn is(word: &[u8], keyword: &[u8]) -> bool {
    word.len() == keyword.len() && (word == keyword || word.eq_ignore_ascii_case(keyword))
}

fn starts_with(word: &[u8], keyword: &[u8]) -> bool {
    word.get(..keyword.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(keyword))
}

#[inline(always)]
fn next_word<'a>(tokens: &mut Tokens<'a>) -> Option<&'a [u8]> {
    tokens.seek_word();
    tokens.word()
}

/// The rest of the line, or as much of it as comes before a facet.
fn read_name(tokens: &mut Tokens, text: &[u8]) -> String {
    let start = tokens.offset();
    loop {
        let mut rest = tokens.clone();
        let Some(word) = rest.word() else {
            // A `#` here is part of the name.
            tokens.skip_to_line_end();
            break;
        };
        let is_normal = |word: &[u8]| is(word, b"normal");
        if is(word, b"facet") && rest.clone().word().is_some_and(is_normal) {
            break;
        }
        *tokens = rest;
    }
    to_text(text[start..tokens.offset()].trim_ascii()).into_owned()
}

/// Reads what follows `facet`, up to and with `endfacet`.
fn read_facet(
    tokens: &mut Tokens,
    welder: &mut Welder,
    corners: &mut Vec<Corner>,
    non_finite: &mut NonFinite,
) -> Result<()> {
    const EXPECTED: &str = "`vertex`, `endloop` or `endfacet`";
    corners.clear();
    let mut previous = &b""[..];
    loop {
        let Some(word) = next_word(tokens) else {
            return Err(tokens.unexpected(None, EXPECTED));
        };
        if is(word, b"vertex") {
            let mut coordinate = || {
                tokens.seek_word();
                let value = tokens.any_number("a coordinate")?;
                non_finite.admit(value, |cause| tokens.error(cause))
            };
            let point = [coordinate()?, coordinate()?, coordinate()?];
            corners.push(Corner::flat(welder.index(point)));
        } else if is(word, b"normal") {
            // Not even parsed, since degenerate facets have every spelling of NaN here.
            for _ in 0..3 {
                tokens.word();
            }
        } else if is(word, b"endfacet") || is(word, b"facet") && is(previous, b"end") {
            return Ok(());
        } else if !(is(word, b"outer")
            || is(word, b"loop")
            || is(word, b"endloop")
            || is(word, b"end")
            || is(word, b"outerloop"))
        {
            return Err(tokens.unexpected(Some(word), EXPECTED));
        }
        previous = word;
    }
}
