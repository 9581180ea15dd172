//! Attributes and flags. Those listed here only allow optimisations, so dropping them is safe.

use super::source::Source;
use super::token::Tokens;
use crate::error::Result;

/// Linkage and calling conventions: a module is closed, so these no longer matter.
const LINKAGE: &str = "private internal hidden weak weak_odr linkonce_odr dso_local \
    unnamed_addr local_unnamed_addr fastcc coldcc ptx_kernel";

const PARAMETER_HINTS: &str = "noundef nonnull noalias nofree readonly readnone writeonly \
    writable returned immarg signext zeroext dead_on_unwind dead_on_return captures range \
    initializes nofpclass sret dereferenceable_or_null allocptr allocalign";

const FLAGS: &str = "nuw nsw nusw exact inbounds disjoint nneg samesign \
    fast nnan ninf nsz arcp contract afn reassoc";

fn take_listed<'a>(tokens: &mut Tokens<'a>, list: &str) -> Option<&'a str> {
    let word = list.split(' ').find(|&word| word == tokens.peek())?;
    tokens.take_any(&[word])
}

pub(super) fn skip_linkage(tokens: &mut Tokens) {
    while take_listed(tokens, LINKAGE).is_some() {}
}

/// Reads an instruction's flags, and returns those among `kept`, each after a space.
pub(super) fn flags(tokens: &mut Tokens, kept: &[&str]) -> String {
    let all = std::iter::from_fn(|| take_listed(tokens, FLAGS));
    all.filter(|flag| kept.contains(flag))
        .flat_map(|flag| [" ", flag])
        .collect()
}

/// What is known of the memory behind a pointer.
#[derive(Default)]
pub(super) struct Pointee {
    pub(super) size: Option<u64>,
    pub(super) alignment: Option<u64>,
}

/// Reads the attributes of a parameter, argument or result.
pub(super) fn parameter_attributes(tokens: &mut Tokens) -> Result<Pointee> {
    let mut pointee = Pointee::default();
    loop {
        if tokens.accept("align") {
            pointee.alignment = Some(tokens.number()?);
        } else if tokens.accept("dereferenceable") {
            tokens.expect("(")?;
            pointee.size = Some(tokens.number()?);
            tokens.expect(")")?;
        } else if take_listed(tokens, PARAMETER_HINTS).is_some() {
            tokens.skip_group()?;
        } else {
            return Ok(pointee);
        }
    }
}

/// Reads a reference to a group of function attributes, if one is next, and returns those
/// that libNVVM should know, each after a space.
pub(super) fn function_attributes(tokens: &mut Tokens, source: &Source) -> Result<String> {
    let mut kept = String::new();
    if tokens.peek().starts_with('#') {
        let group = source.definition(tokens.take()?)?;
        for at in 0..group.rest().len() {
            kept += match group.rest()[at..] {
                ["noinline", ..] => " noinline",
                ["memory", "(", "none", ")", ..] => " readnone",
                ["memory", "(", "read", ")", ..] => " readonly",
                ["alwaysinline", ..] => " alwaysinline",
                _ => "",
            };
        }
    }
    Ok(kept)
}
