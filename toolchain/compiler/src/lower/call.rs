//! Calls of functions, intrinsics and inline assembly.

use super::attribute::{flags, function_attributes, parameter_attributes, skip_linkage};
use super::intrinsic::{self, Intrinsic};
use super::module::{Lowering, readable};
use super::token::Tokens;
use super::types::{Type, commas};
use crate::error::{Result, bail};
use crate::ptx::DRIVER_SYMBOLS;

/// Calls that only inform the optimiser.
const HINTS: [&str; 4] = [
    "@llvm.assume",
    "@llvm.experimental.noalias.scope.decl",
    "@llvm.lifetime.",
    "@llvm.sideeffect",
];

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, tokens: &mut Tokens<'a>, assignment: &str) -> Result<()> {
        flags(tokens, &[]);
        skip_linkage(tokens);
        parameter_attributes(tokens)?;
        let result = self.ty(tokens)?;
        let callee = tokens.take()?;
        if HINTS.iter().any(|hint| callee.starts_with(hint)) {
            return Ok(());
        }
        let assembly = (callee == "asm").then(|| assembly(tokens)).transpose()?;

        // Alignment is what lets libNVVM copy memory in whole words.
        let keeps_alignment = callee.starts_with("@llvm.mem");
        let mut types = Vec::new();
        tokens.expect("(")?;
        let arguments = commas(tokens.list(")", |tokens| {
            let ty = self.ty(tokens)?;
            let argument = match parameter_attributes(tokens)?.alignment {
                Some(bytes) if keeps_alignment => format!("{ty} align {bytes}"),
                _ => ty.to_string(),
            };
            types.push(ty);
            Ok(format!("{argument} {}", self.value(tokens)?))
        })?);
        let attributes = function_attributes(tokens, self.source)?;

        let call = match assembly {
            Some((code, true)) => format!("{code}({arguments}) convergent nounwind"),
            Some((code, false)) => match super::load::read_only(&code, &result.to_string()) {
                Some((helper, text)) => {
                    self.support.insert(text);
                    format!("{helper}({arguments})")
                }
                None => format!("{code}({arguments}) nounwind{attributes}"),
            },
            None => format!("{}({arguments})", self.callee(callee, &result, &types)?),
        };
        self.emit(&format!("{assignment}call {result} {call}"));
        tokens.finish()
    }

    fn callee(&mut self, callee: &'a str, result: &Type, parameters: &[Type]) -> Result<String> {
        if self.source.functions.contains_key(callee) {
            return Ok(self.symbol(callee));
        }
        let Some(name) = callee.strip_prefix('@') else {
            bail!("function pointers and `dyn` are not supported in kernels");
        };
        if name.starts_with("__nv_") || DRIVER_SYMBOLS.contains(&name) {
            return Ok(self.declare(name, result, parameters));
        }
        match intrinsic::lower(name, result, parameters) {
            Some(Intrinsic::Native(name)) => Ok(self.declare(&name, result, parameters)),
            Some(Intrinsic::Libdevice(name)) => self.libdevice(name, result, parameters.len()),
            Some(Intrinsic::Helper { body, uses }) => {
                let helper = format!("@lowered_{}", name.replace('.', "_"));
                let named = parameters.iter().zip('a'..);
                let list = commas(named.map(|(ty, name)| format!("{ty} %{name}")));
                self.support.extend(uses.map(str::to_owned));
                self.support.insert(format!(
                    "define internal {result} {helper}({list}) alwaysinline convergent nounwind \
                     {{\n  {}\n  ret {result} %result\n}}",
                    body.join("\n  ")
                ));
                Ok(helper)
            }
            None if name.starts_with("llvm.") => bail!("unknown intrinsic `{name}`"),
            None => bail!("undefined symbol `{}`", readable(callee)),
        }
    }

    /// Declares a function that libNVVM, libdevice or the driver supplies.
    pub(super) fn declare(&mut self, name: &str, result: &Type, parameters: &[Type]) -> String {
        let declaration = format!("declare {result} @{name}({})", commas(parameters));
        self.support.insert(declaration);
        format!("@{name}")
    }

    /// Declares the libdevice function of `arity` floats of type `ty` that C calls `name`.
    pub(super) fn libdevice(&mut self, name: &str, ty: &Type, arity: usize) -> Result<String> {
        let name = match ty {
            Type::Float => format!("__nv_{name}f"),
            Type::Double => format!("__nv_{name}"),
            _ => bail!("libdevice has no {name} of {ty}"),
        };
        Ok(self.declare(&name, ty, &vec![ty.clone(); arity]))
    }
}

/// Reads what follows `asm`. Returns it lowered, and whether it has side effects.
fn assembly(tokens: &mut Tokens) -> Result<(String, bool)> {
    let has_effects = tokens.accept("sideeffect");
    tokens.accept("alignstack");
    let code = tokens.take()?;
    tokens.expect(",")?;
    // PTX registers are virtual and never overlap, so "early clobber" means nothing.
    let constraints = tokens.take()?.replace('&', "");
    let effects = if has_effects { " sideeffect" } else { "" };
    Ok((format!("asm{effects} {code}, {constraints}"), has_effects))
}
