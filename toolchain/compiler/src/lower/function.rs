//! Function definitions: parameters, blocks and the naming of values.

use super::attribute::{function_attributes, parameter_attributes, skip_linkage};
use super::module::{Lowering, readable};
use super::source::{Function, quoting};
use super::token::Tokens;
use super::types::{Type, commas};
use crate::error::{Context, Result, bail};

struct Parameter {
    ty: String,
    /// What follows the type.
    rest: String,
    /// An instruction for the top of the function.
    prologue: Option<String>,
}

impl<'a> Lowering<'a> {
    /// Writes a function and returns its type.
    pub(super) fn define_function(&mut self, name: &'a str) -> Result<String> {
        self.locals.clear();
        self.temporaries = 0;
        let function = &self.source.functions[name];
        let place = format!("in {}", readable(name));
        let ty = self.header(function).map_err(quoting(function.header));
        let ty = ty.context(&place)?;
        for (index, line) in function.body.iter().enumerate() {
            let statement = self.statement(line, index == 0).map_err(quoting(line));
            statement.context(&place)?;
        }
        self.text += "}\n";
        Ok(ty)
    }

    /// Writes all up to the first instruction, and returns the function's type.
    fn header(&mut self, function: &Function<'a>) -> Result<String> {
        let tokens = &mut Tokens::new(function.header)?;
        tokens.expect("define")?;
        skip_linkage(tokens);
        parameter_attributes(tokens)?;
        let result = self.ty(tokens)?;
        let name = tokens.take()?;
        let is_kernel = self.source.kernels.contains(name);
        tokens.expect("(")?;
        let parameters = tokens.list(")", |tokens| self.parameter(tokens, is_kernel))?;
        skip_linkage(tokens);
        let attributes = function_attributes(tokens, self.source)?;
        // Nothing unwinds, so a personality routine is never called.
        if tokens.accept("personality") {
            self.ty(tokens)?;
            tokens.take()?;
        }
        tokens.expect("{")?;

        // An entry block without a label has the number after the numbered parameters.
        let is_numbered = |name: &&String| name.bytes().all(|byte| byte.is_ascii_digit());
        let implicit = self.locals.keys().filter(is_numbered).count().to_string();
        let first = Tokens::new(function.body.first().context("the body is empty")?)?;
        let entry = self.local(label(&first).unwrap_or(&implicit));

        let linkage = if is_kernel { "" } else { "internal " };
        let symbol = self.symbol(name);
        let list = commas(parameters.iter().map(|p| format!("{} {}", p.ty, p.rest)));
        // As in CUDA C++, every function counts as convergent until libNVVM proves otherwise.
        self.text += &format!(
            "\ndefine {linkage}{result} {symbol}({list}) convergent nounwind{attributes} {{\n{}:\n",
            &entry[1..]
        );
        for prologue in parameters.iter().filter_map(|p| p.prologue.as_ref()) {
            self.emit(prologue);
        }
        let types = commas(parameters.iter().map(|parameter| &parameter.ty));
        Ok(format!("{result} ({types})"))
    }

    fn parameter(&mut self, tokens: &mut Tokens<'a>, of_kernel: bool) -> Result<Parameter> {
        let ty = self.ty(tokens)?;
        let pointee = parameter_attributes(tokens)?;
        let name = self.local_reference(tokens)?;
        if !of_kernel {
            return Ok(Parameter {
                ty: ty.to_string(),
                rest: name,
                prologue: None,
            });
        }
        // `#[kernel]` made a reference of each parameter. `byval` is the same to the body,
        // and by value to the host.
        let (Type::Pointer, Some(size)) = (ty, pointee.size) else {
            bail!("a kernel needs #[kernel], and no parameter may be empty");
        };
        // When libNVVM copies it to the stack, it aligns the copy by its type and ignores `align`.
        let alignment = pointee.alignment.unwrap_or(1);
        let piece = match alignment {
            ..=8 => Type::Integer(8 * alignment as u32),
            16 => Type::Vector(4, Box::new(Type::Integer(32))),
            _ => bail!("a kernel's parameter may be aligned to 16 bytes at most"),
        };
        let ty = format!("[{} x {piece}]*", size / alignment);
        let bytes = self.temporary();
        Ok(Parameter {
            rest: format!("byval align {alignment} {bytes}"),
            prologue: Some(format!("{name} = bitcast {ty} {bytes} to i8*")),
            ty,
        })
    }

    fn statement(&mut self, line: &'a str, is_first: bool) -> Result<()> {
        let tokens = &mut Tokens::new(line)?;
        if let Some(label) = label(tokens) {
            if !is_first {
                let block = self.local(label);
                self.text += &format!("{}:\n", &block[1..]);
            }
            return Ok(());
        }
        let mut assignment = String::new();
        if tokens.peek().starts_with('%') {
            assignment = self.local_reference(tokens)? + " = ";
            tokens.expect("=")?;
        }
        self.instruction(tokens, &assignment)
    }

    /// Reads the name of a value or block.
    pub(super) fn local_reference(&mut self, tokens: &mut Tokens) -> Result<String> {
        let token = tokens.take()?;
        let name = token.strip_prefix('%');
        Ok(self.local(name.context(format_args!("unexpected `{token}`"))?))
    }

    /// The new name of a value or block. Names, unlike numbers, let instructions be added.
    pub(super) fn local(&mut self, name: &str) -> String {
        let next = self.locals.len();
        format!("%v{}", self.locals.entry(name.to_owned()).or_insert(next))
    }

    pub(super) fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("%t{}", self.temporaries)
    }

    pub(super) fn emit(&mut self, instruction: &str) {
        self.text.extend(["  ", instruction, "\n"]);
    }

    /// Writes an added instruction and returns the name of its result.
    pub(super) fn compute(&mut self, instruction: &str) -> String {
        let name = self.temporary();
        self.emit(&format!("{name} = {instruction}"));
        name
    }
}

fn label<'a>(tokens: &Tokens<'a>) -> Option<&'a str> {
    match tokens.rest() {
        [name, ":"] => Some(name),
        _ => None,
    }
}
