//! Operands: names, literals and constant expressions.

use super::attribute::flags;
use super::module::Lowering;
use super::token::Tokens;
use super::types::{Type, commas};
use crate::error::{Result, bail};
use std::fmt;

/// A lowered value and its type.
pub(super) struct Operand {
    pub(super) ty: Type,
    pub(super) value: String,
}

impl fmt::Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.value)
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn ty(&self, tokens: &mut Tokens) -> Result<Type> {
        Type::parse(tokens, self.source)
    }

    /// Reads `TYPE VALUE`.
    pub(super) fn operand(&mut self, tokens: &mut Tokens<'a>) -> Result<Operand> {
        let ty = self.ty(tokens)?;
        let value = self.value(tokens)?;
        Ok(Operand { ty, value })
    }

    /// Reads `, TYPE VALUE`.
    pub(super) fn next_operand(&mut self, tokens: &mut Tokens<'a>) -> Result<Operand> {
        tokens.expect(",")?;
        self.operand(tokens)
    }

    pub(super) fn value(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let token = tokens.take()?;
        let is_literal = token.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        Ok(match token {
            "poison" => "undef".to_owned(),
            "undef" | "null" | "true" | "false" | "zeroinitializer" => token.to_owned(),
            _ if is_literal || token.starts_with("c\"") => token.to_owned(),
            _ if token.starts_with('%') => self.local(&token[1..]),
            _ if token.starts_with('@') => self.address_of(token)?,
            "{" => format!("{{ {} }}", self.elements(tokens, "}")?),
            "[" => format!("[{}]", self.elements(tokens, "]")?),
            "<" if tokens.peek() == "{" => {
                let fields = self.value(tokens)?;
                tokens.expect(">")?;
                format!("<{fields}>")
            }
            "<" => format!("<{}>", self.elements(tokens, ">")?),
            "inttoptr" | "ptrtoint" => {
                tokens.expect("(")?;
                let cast = self.conversion(tokens)?;
                tokens.expect(")")?;
                format!("{token} ({cast})")
            }
            "getelementptr" => self.constant_offset(tokens)?,
            _ => bail!("unknown value or attribute `{token}`"),
        })
    }

    /// Reads `TYPE VALUE to TYPE`.
    pub(super) fn conversion(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let from = self.operand(tokens)?;
        tokens.expect("to")?;
        Ok(format!("{from} to {}", self.ty(tokens)?))
    }

    fn elements(&mut self, tokens: &mut Tokens<'a>, close: &str) -> Result<String> {
        Ok(commas(tokens.list(close, |tokens| self.operand(tokens))?))
    }

    /// LLVM writes every constant address as an offset in bytes.
    fn constant_offset(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let flags = flags(tokens, &["inbounds"]);
        tokens.expect("(")?;
        tokens.expect("i8")?;
        let (base, offset) = (self.next_operand(tokens)?, self.next_operand(tokens)?);
        tokens.expect(")")?;
        Ok(format!("getelementptr{flags} (i8, {base}, {offset})"))
    }
}
