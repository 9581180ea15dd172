//! Gathers one module: its kernels, and every function and variable that they reach.

use super::Limit;
use super::attribute::skip_linkage;
use super::source::{Source, quoting};
use super::token::Tokens;
use super::types::{Type, commas};
use crate::error::{Result, bail};
use std::collections::{BTreeSet, HashMap, VecDeque};

const HEADER: &str = "target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-\
    i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-\
    n16:32:64\"\ntarget triple = \"nvptx64-nvidia-cuda\"\n";

/// A `#[no_mangle]` static whose name starts so keeps it, and the host may set its value.
const SET_BY_HOST: &str = "@GRIDRAY_";

/// The state of the pass while it writes one module.
pub(super) struct Lowering<'a> {
    pub(super) source: &'a Source<'a>,
    /// The output so far.
    pub(super) text: String,
    /// Declarations and helper functions that the output uses.
    pub(super) support: BTreeSet<String>,
    /// The new number of each value and block in the current function.
    pub(super) locals: HashMap<String, usize>,
    pub(super) temporaries: usize,
    symbols: HashMap<&'a str, String>,
    pending: VecDeque<&'a str>,
}

/// A global variable's definition, read up to its initial value.
struct Variable<'a> {
    kind: &'a str,
    ty: Type,
    shared: bool,
    rest: Tokens<'a>,
}

pub(super) fn lower<'a>(
    source: &'a Source<'a>,
    kernels: &[&'a str],
    limits: &[Limit],
) -> Result<String> {
    let mut lowering = Lowering {
        source,
        text: HEADER.to_owned(),
        support: BTreeSet::new(),
        locals: HashMap::new(),
        temporaries: 0,
        symbols: kernels.iter().map(|&k| (k, k.to_owned())).collect(),
        pending: kernels.iter().copied().collect(),
    };
    let mut annotations = Vec::new();
    while let Some(name) = lowering.pending.pop_front() {
        if !source.functions.contains_key(name) {
            let variable = lowering.define_variable(name);
            variable.map_err(quoting(source.lines[name]))?;
            continue;
        }
        let ty = lowering.define_function(name)?;
        if kernels.contains(&name) {
            let own = limits.iter().filter(|limit| limit.kernel == name[1..]);
            let own = own.map(|limit| (limit.annotation, limit.value));
            for (key, value) in own.chain([("kernel", 1)]) {
                annotations.push(format!("!{{{ty}* {name}, !\"{key}\", i32 {value}}}"));
            }
        }
    }

    let mut text = lowering.text;
    text.extend(lowering.support.iter().flat_map(|item| ["\n", item, "\n"]));
    let numbers = commas((1..=annotations.len()).map(|number| format!("!{number}")));
    text += &format!("\n!nvvmir.version = !{{!0}}\n!nvvm.annotations = !{{{numbers}}}\n");
    text += "!0 = !{i32 2, i32 0}\n";
    for (number, annotation) in (1..).zip(annotations) {
        text += &format!("!{number} = {annotation}\n");
    }
    Ok(text)
}

impl<'a> Lowering<'a> {
    /// The new name of a function or variable, which is then sure to be in the module.
    pub(super) fn symbol(&mut self, name: &'a str) -> String {
        let number = self.symbols.len();
        let new = self.symbols.entry(name).or_insert_with(|| {
            self.pending.push_back(name);
            if name.starts_with(SET_BY_HOST) {
                return name.to_owned();
            }
            if !self.source.functions.contains_key(name) {
                return format!("@data{number}");
            }
            let path = readable(name);
            let words = path.split(|c: char| !c.is_ascii_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            format!("@f{number}_{}", words.join("_"))
        });
        new.clone()
    }

    /// A variable's address as a constant `i8*`.
    pub(super) fn address_of(&mut self, name: &'a str) -> Result<String> {
        if self.source.functions.contains_key(name) {
            bail!("function pointers and `dyn` are not supported in kernels");
        }
        let variable = self.variable(name)?;
        let (ty, space, symbol) = (&variable.ty, variable.address_space(), self.symbol(name));
        let generic = format!("addrspacecast ({ty} {space}* {symbol} to {ty}*)");
        Ok(format!("bitcast ({ty}* {generic} to i8*)"))
    }

    fn variable(&self, name: &str) -> Result<Variable<'a>> {
        let mut rest = self.source.definition(name)?;
        skip_linkage(&mut rest);
        let kind = match rest.take()? {
            kind @ ("constant" | "global") => kind,
            "external" => bail!("undefined symbol {}", readable(name)),
            other => bail!("unknown kind of variable `{other}`"),
        };
        Ok(Variable {
            kind,
            ty: Type::parse(&mut rest, self.source)?,
            shared: rest.rest().contains(&"\".shared\""),
            rest,
        })
    }

    fn define_variable(&mut self, name: &'a str) -> Result<()> {
        let mut variable = self.variable(name)?;
        let tokens = &mut variable.rest;
        let value = self.value(tokens)?;
        if variable.shared {
            for token in [",", "section", "\".shared\""] {
                tokens.expect(token)?;
            }
            if value != "undef" {
                bail!("shared memory cannot have an initial value");
            }
        }
        let alignment = tokens.alignment()?;
        tokens.finish()?;
        let (symbol, space) = (self.symbol(name), variable.address_space());
        let Variable { kind, ty, .. } = variable;
        let linkage = if name.starts_with(SET_BY_HOST) {
            format!("{space} externally_initialized")
        } else {
            format!("internal {space}")
        };
        self.text += &format!("\n{symbol} = {linkage} {kind} {ty} {value}{alignment}\n");
        Ok(())
    }
}

impl Variable<'_> {
    fn address_space(&self) -> &'static str {
        if self.shared {
            "addrspace(3)"
        } else {
            "addrspace(1)"
        }
    }
}

/// A symbol's Rust path, without its hash.
pub(super) fn readable(symbol: &str) -> String {
    let mangled = symbol[1..].trim_matches('"');
    format!("{:#}", rustc_demangle::demangle(mangled))
}
