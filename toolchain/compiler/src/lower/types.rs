//! LLVM types, read in today's syntax and printed in that of LLVM 7.

use super::source::Source;
use super::token::Tokens;
use crate::error::{Context, Result, bail};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Void,
    Integer(u32),
    Float,
    Double,
    /// Opaque in the input and `i8*` in the output, where each access casts it.
    Pointer,
    Array(u64, Box<Type>),
    Vector(u64, Box<Type>),
    Struct {
        packed: bool,
        fields: Vec<Type>,
    },
}

impl Type {
    /// Named types are replaced by their definitions.
    pub(super) fn parse(tokens: &mut Tokens, source: &Source) -> Result<Self> {
        let structure = |tokens: &mut Tokens, packed| {
            let fields = tokens.list("}", |tokens| Self::parse(tokens, source))?;
            Ok(Self::Struct { packed, fields })
        };
        let sequence = |tokens: &mut Tokens, kind: fn(u64, Box<Self>) -> Self| {
            let length = tokens.number()?;
            tokens.expect("x")?;
            Ok(kind(length, Box::new(Self::parse(tokens, source)?)))
        };
        let closed = |ty: Result<Self>, tokens: &mut Tokens, close| {
            ty.and_then(|ty| tokens.expect(close).map(|()| ty))
        };
        match tokens.take()? {
            "void" => Ok(Self::Void),
            "float" => Ok(Self::Float),
            "double" => Ok(Self::Double),
            "ptr" if tokens.peek() == "addrspace" => bail!("only generic pointers are supported"),
            "ptr" => Ok(Self::Pointer),
            "{" => structure(tokens, false),
            "[" => closed(sequence(tokens, Self::Array), tokens, "]"),
            "<" if tokens.accept("{") => closed(structure(tokens, true), tokens, ">"),
            "<" => closed(sequence(tokens, Self::Vector), tokens, ">"),
            name if name.starts_with('%') => {
                let mut definition = source.definition(name)?;
                definition.expect("type")?;
                Self::parse(&mut definition, source)
            }
            word => match word.strip_prefix('i').map(str::parse) {
                Some(Ok(bits)) => Ok(Self::Integer(bits)),
                _ => bail!("unknown type or attribute `{word}`"),
            },
        }
    }

    /// The type of the part that `index` selects; a struct's index is a literal.
    pub(super) fn part(&self, index: &str) -> Result<&Self> {
        match self {
            Self::Array(_, element) | Self::Vector(_, element) => Some(&**element),
            Self::Struct { fields, .. } => index.parse().ok().and_then(|n: usize| fields.get(n)),
            _ => None,
        }
        .context(format_args!("{self} has no part {index}"))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Integer(bits) => write!(out, "i{bits}"),
            Self::Float => out.write_str("float"),
            Self::Double => out.write_str("double"),
            Self::Pointer => out.write_str("i8*"),
            Self::Array(length, element) => write!(out, "[{length} x {element}]"),
            Self::Vector(length, element) => write!(out, "<{length} x {element}>"),
            Self::Struct { packed, fields } if *packed => write!(out, "<{{ {} }}>", commas(fields)),
            Self::Struct { fields, .. } => write!(out, "{{ {} }}", commas(fields)),
        }
    }
}

/// The items with commas between them.
pub(super) fn commas(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
