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
        if word.eq_ignore_ascii_case(b"facet") {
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
        } else if word.eq_ignore_ascii_case(b"solid") {
            next_name = Some(read_name(&mut tokens, text));
        } else if starts_with(word, b"endsolid") || word.eq_ignore_ascii_case(b"end") {
            read_name(&mut tokens, text);
            is_open = false;
        } else if word.eq_ignore_ascii_case(b"color") {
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

fn starts_with(word: &[u8], keyword: &[u8]) -> bool {
    word.get(..keyword.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(keyword))
}

#[inline]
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
        let is_normal = |word: &[u8]| word.eq_ignore_ascii_case(b"normal");
        if word.eq_ignore_ascii_case(b"facet") && rest.clone().word().is_some_and(is_normal) {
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
    corners.clear();
    loop {
        let word = next_word(tokens);
        let is = |keyword: &[u8]| {
            word.is_some_and(|word| word == keyword || word.eq_ignore_ascii_case(keyword))
        };
        if is(b"vertex") {
            let mut coordinate = || {
                tokens.seek_word();
                let value = tokens.any_number("a coordinate")?;
                non_finite.admit(value, |cause| tokens.error(cause))
            };
            let point = [coordinate()?, coordinate()?, coordinate()?];
            corners.push(Corner::flat(welder.index(point)));
        } else if is(b"normal") {
            // Not even parsed, since degenerate facets have every spelling of NaN here.
            for _ in 0..3 {
                tokens.word();
            }
        } else if is(b"endfacet") {
            return Ok(());
        } else if is(b"end") {
            match next_word(tokens) {
                Some(word) if word.eq_ignore_ascii_case(b"facet") => return Ok(()),
                Some(word) if word.eq_ignore_ascii_case(b"loop") => {}
                other => return Err(tokens.unexpected(other, "`loop` or `facet` after `end`")),
            }
        } else if !(is(b"outer") || is(b"loop") || is(b"endloop") || is(b"outerloop")) {
            return Err(tokens.unexpected(word, "`vertex`, `endloop` or `endfacet`"));
        }
    }
}
