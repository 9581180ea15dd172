//! Arithmetic, aggregates and control flow.

use super::attribute::flags;
use super::module::Lowering;
use super::token::Tokens;
use super::types::{Type, commas};
use crate::error::{Result, bail};

impl<'a> Lowering<'a> {
    /// Writes the instruction in `tokens`. `assignment` is `%name = ` or empty.
    pub(super) fn instruction(&mut self, tokens: &mut Tokens<'a>, assignment: &str) -> Result<()> {
        tokens.take_any(&["tail", "notail"]);
        let opcode = tokens.take()?;
        let text = match opcode {
            "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" => {
                return self.access(opcode, tokens, assignment);
            }
            "call" => return self.call(tokens, assignment),
            "alloca" => self.alloca(tokens)?,
            "getelementptr" => self.element_address(tokens)?,
            "br" | "switch" | "ret" | "unreachable" => self.terminator(opcode, tokens)?,
            _ => self.computation(opcode, tokens)?,
        };
        self.emit(&format!("{assignment}{text}"));
        tokens.finish()
    }

    fn computation(&mut self, opcode: &str, tokens: &mut Tokens<'a>) -> Result<String> {
        let kept: &[&str] = match opcode {
            "add" | "sub" | "mul" | "shl" => &["nuw", "nsw"],
            "udiv" | "sdiv" | "lshr" | "ashr" => &["exact"],
            _ => &[],
        };
        let flags = flags(tokens, kept);
        Ok(match opcode {
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr"
            | "and" | "or" | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" => {
                format!("{opcode}{flags} {}", self.pair(tokens)?)
            }
            "icmp" | "fcmp" => format!("{opcode} {} {}", tokens.take()?, self.pair(tokens)?),
            "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp"
            | "sitofp" | "ptrtoint" | "inttoptr" | "bitcast" => {
                format!("{opcode} {}", self.conversion(tokens)?)
            }
            "select" | "extractelement" | "insertelement" | "shufflevector" | "extractvalue"
            | "insertvalue" => format!("{opcode} {}", self.operands_and_indices(tokens)?),
            "phi" => self.phi(tokens)?,
            "fneg" => {
                let operand = self.operand(tokens)?;
                format!("fsub {} -0.0, {}", operand.ty, operand.value)
            }
            // PTX's remainder is inexact, and libdevice's is not.
            "frem" => {
                let left = self.operand(tokens)?;
                tokens.expect(",")?;
                let (ty, right) = (&left.ty, self.value(tokens)?);
                let function = self.libdevice("fmod", ty, 2)?;
                format!("call {ty} {function}({left}, {ty} {right})")
            }
            "freeze" => match self.operand(tokens)? {
                operand if operand.value == "undef" => {
                    format!("select i1 true, {0} zeroinitializer, {0} undef", operand.ty)
                }
                operand => format!("select i1 true, {operand}, {operand}"),
            },
            _ => bail!("unknown instruction `{opcode}`"),
        })
    }

    /// Reads `TYPE VALUE, VALUE`.
    fn pair(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let left = self.operand(tokens)?;
        tokens.expect(",")?;
        Ok(format!("{left}, {}", self.value(tokens)?))
    }

    fn operands_and_indices(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let mut items = vec![self.operand(tokens)?.to_string()];
        while tokens.accept(",") {
            items.push(if tokens.peek().starts_with(|c: char| c.is_ascii_digit()) {
                tokens.number()?.to_string()
            } else {
                self.operand(tokens)?.to_string()
            });
        }
        Ok(commas(items))
    }

    fn phi(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let ty = self.ty(tokens)?;
        let mut edges = Vec::new();
        while edges.is_empty() || tokens.accept(",") {
            tokens.expect("[")?;
            let value = self.value(tokens)?;
            tokens.expect(",")?;
            edges.push(format!("[ {value}, {} ]", self.local_reference(tokens)?));
            tokens.expect("]")?;
        }
        Ok(format!("phi {ty} {}", commas(edges)))
    }

    fn terminator(&mut self, opcode: &str, tokens: &mut Tokens<'a>) -> Result<String> {
        Ok(match opcode {
            "ret" => match self.ty(tokens)? {
                Type::Void => "ret void".to_owned(),
                ty => format!("ret {ty} {}", self.value(tokens)?),
            },
            "br" if tokens.accept("label") => format!("br label {}", self.local_reference(tokens)?),
            "br" => {
                let condition = self.operand(tokens)?;
                let (yes, no) = (self.destination(tokens)?, self.destination(tokens)?);
                format!("br {condition}, {yes}, {no}")
            }
            "switch" => {
                let mut text = format!("switch {} [", self.case(tokens)?);
                tokens.expect("[")?;
                while !tokens.accept("]") {
                    text += &format!(" {}", self.case(tokens)?);
                }
                text + " ]"
            }
            _ => opcode.to_owned(),
        })
    }

    /// Reads `TYPE VALUE, label BLOCK`.
    fn case(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let value = self.operand(tokens)?;
        Ok(format!("{value}, {}", self.destination(tokens)?))
    }

    /// Reads `, label BLOCK`.
    fn destination(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        tokens.expect(",")?;
        tokens.expect("label")?;
        Ok(format!("label {}", self.local_reference(tokens)?))
    }
}
