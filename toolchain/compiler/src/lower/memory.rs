//! Instructions that use a pointer. LLVM 7 wants it to have the type of what it points to.

use super::attribute::flags;
use super::module::Lowering;
use super::token::Tokens;
use super::types::Type;
use super::value::Operand;
use crate::error::{Context, Result, bail};

const ORDERINGS: [&str; 6] = [
    "unordered",
    "monotonic",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
];

const ATOMIC_OPERATIONS: [&str; 10] = [
    "xchg", "add", "sub", "and", "or", "xor", "max", "min", "umax", "umin",
];

impl<'a> Lowering<'a> {
    pub(super) fn alloca(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let ty = self.ty(tokens)?;
        let slot = self.compute(&format!("alloca {ty}{}", tokens.alignment()?));
        Ok(format!("bitcast {ty}* {slot} to i8*"))
    }

    pub(super) fn element_address(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let flags = flags(tokens, &["inbounds"]);
        let ty = self.ty(tokens)?;
        let base = self.next_operand(tokens)?;
        let base = self.typed(&base, &ty);
        // The first index steps over whole values; the others go inside.
        let mut indices = self.next_operand(tokens)?.to_string();
        let mut element = &ty;
        while tokens.peek() == "," {
            let index = self.next_operand(tokens)?;
            element = element.part(&index.value)?;
            indices += &format!(", {index}");
        }
        let address = self.compute(&format!("getelementptr{flags} {ty}, {base}, {indices}"));
        Ok(format!("bitcast {element}* {address} to i8*"))
    }

    /// Writes a load, store, atomic or fence.
    ///
    /// NVVM's atomics are all relaxed, and its atomic loads and stores are the volatile ones.
    /// A stronger ordering becomes a fence on either side.
    pub(super) fn access(
        &mut self,
        opcode: &str,
        tokens: &mut Tokens<'a>,
        assignment: &str,
    ) -> Result<()> {
        let mut volatile = "";
        while tokens.take_any(&["atomic", "volatile"]).is_some() {
            volatile = " volatile";
        }
        let mut text = match opcode {
            "load" => {
                let (ty, pointer) = (self.ty(tokens)?, self.next_operand(tokens)?);
                format!("load{volatile} {ty}, {}", self.typed(&pointer, &ty))
            }
            "store" => {
                let (value, pointer) = (self.operand(tokens)?, self.next_operand(tokens)?);
                let pointer = self.typed(&pointer, &value.ty);
                format!("store{volatile} {value}, {pointer}")
            }
            "atomicrmw" => {
                let operation = tokens.take_any(&ATOMIC_OPERATIONS);
                let operation = operation.context("unknown atomic operation")?;
                let operands = self.atomic_operands(tokens)?;
                format!("atomicrmw {operation} {operands} monotonic")
            }
            "cmpxchg" => {
                tokens.accept("weak");
                let (operands, new) = (self.atomic_operands(tokens)?, self.next_operand(tokens)?);
                format!("cmpxchg {operands}, {new} monotonic monotonic")
            }
            _ => String::new(),
        };
        let mut fenced = false;
        while let Some(ordering) = tokens.take_any(&ORDERINGS) {
            fenced |= !matches!(ordering, "unordered" | "monotonic");
        }
        let alignment = tokens.alignment()?;
        if matches!(opcode, "load" | "store") {
            text += &alignment;
        }

        self.fence_if(fenced);
        if opcode != "fence" {
            self.emit(&format!("{assignment}{text}"));
            self.fence_if(fenced);
        }
        tokens.finish()
    }

    fn atomic_operands(&mut self, tokens: &mut Tokens<'a>) -> Result<String> {
        let (pointer, value) = (self.operand(tokens)?, self.next_operand(tokens)?);
        if !matches!(value.ty, Type::Integer(32 | 64)) {
            bail!("a GPU's atomics have 32 or 64 bits");
        }
        Ok(format!("{}, {value}", self.typed(&pointer, &value.ty)))
    }

    fn fence_if(&mut self, needed: bool) {
        if needed {
            let fence = self.declare("llvm.nvvm.membar.gl", &Type::Void, &[]);
            self.emit(&format!("call void {fence}()"));
        }
    }

    /// `pointer` as an operand that points to a `ty`.
    fn typed(&mut self, pointer: &Operand, ty: &Type) -> String {
        let cast = self.compute(&format!("bitcast {pointer} to {ty}*"));
        format!("{ty}* {cast}")
    }
}
