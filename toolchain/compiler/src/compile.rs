//! The pipeline from Rust to PTX, and its caches.

use crate::cargo::Cargo;
use crate::error::{Context, Result};
use crate::fingerprint::{digest, fingerprint};
use crate::nvvm::Nvvm;
use crate::project::Project;
use crate::ptx::{Cubin, Module, Ptx};
use crate::ptxas::{ASSEMBLED_FOR, assemble};
use crate::tools::{ARCHITECTURE, NVCC_VERSION, Tools};
use crate::{files, lower, parallel, workspace};
use std::path::{Path, PathBuf};

/// How hard libNVVM optimises. It has only these two levels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum NvvmLevel {
    /// Level 0.
    Unoptimised = 0,
    /// Level 3.
    #[default]
    Optimised = 3,
}

/// A variant of the kernels. The default is the one that gridray embeds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// libNVVM's optimisation level.
    pub nvvm_level: NvvmLevel,
    /// Cargo features of the kernels crate.
    pub features: Vec<String>,
}

impl Options {
    /// Arithmetic is IEEE's and fuses only where the source says so, as on the CPU.
    fn nvvm_flags(&self) -> Vec<String> {
        let mut flags = ["-fma=0", "-ftz=0", "-prec-div=1", "-prec-sqrt=1"]
            .map(str::to_owned)
            .to_vec();
        flags.push(format!("-arch=compute_{ARCHITECTURE}"));
        flags.push(format!("-opt={}", self.nvvm_level as u8));
        flags
    }
}

/// Compiles a project's kernels. All builds that share a target folder share its work.
pub struct Compiler<'a> {
    project: &'a Project,
    tools: &'a Tools,
    folder: PathBuf,
}

impl<'a> Compiler<'a> {
    /// A compiler that works in `nvptx` below cargo's target folder.
    pub fn new(project: &'a Project, tools: &'a Tools, target_folder: &Path) -> Self {
        let folder = target_folder.join("nvptx");
        Self {
            project,
            tools,
            folder,
        }
    }

    /// Compiles the kernels, or as few stages and modules as changed since the last time.
    pub fn compile(&self, options: &Options) -> Result<Ptx> {
        let _lock = files::lock(&self.folder)?;
        let level = options.nvvm_level as u8;
        let variant = format!("opt{level}{}", options.features.concat());
        let variant = self.folder.join(variant);
        let fingerprint = fingerprint(self.project, options)?;
        match Ptx::read(&variant) {
            Ok(ptx) if ptx.fingerprint == fingerprint => return Ok(ptx),
            _ => {}
        }

        let ir = self.cargo()?.emit_ir(&options.features)?;
        let input = variant.join("rustc.ll");
        files::write(&input, &ir)?;
        let lowered = lower::lower(&ir, &self.project.limits()?)
            .context(format!("could not lower {}", input.display()))?;
        let mut modules = Vec::new();
        for (name, ir) in lowered {
            modules.push(compile_module(self.tools, (name, &ir), options, &variant)?);
        }
        // Only the embedded kernels are ever loaded as machine code.
        let cubins = if *options == Options::default() {
            self.assemble(&modules)?
        } else {
            Vec::new()
        };
        let ptx = Ptx {
            fingerprint,
            modules,
            cubins,
        };
        ptx.write(&variant)?;
        Ok(ptx)
    }

    /// The machine code of the modules that the kernels' manifest names.
    fn assemble(&self, modules: &[Module]) -> Result<Vec<Cubin>> {
        let (mut jobs, scratch) = (Vec::new(), self.folder.join("cubins"));
        for name in self.project.assembled_modules()? {
            let module = modules.iter().find(|module| module.name == name);
            let module = module.context(format!("there is no module `{name}` to assemble"))?;
            jobs.extend(ASSEMBLED_FOR.map(|architecture| (module, architecture)));
        }
        let cubins = parallel::map(jobs, |(module, architecture)| {
            assemble(self.tools, module, architecture, &scratch)
        });
        cubins.into_iter().collect()
    }

    /// Runs clippy on the kernels as the device sees them, with warnings denied.
    pub fn clippy(&self, options: &Options) -> Result<()> {
        let _lock = files::lock(&self.folder)?;
        self.cargo()?.clippy(&options.features)
    }

    fn cargo(&self) -> Result<Cargo<'a>> {
        let cargo = Cargo {
            tools: self.tools,
            workspace: self.folder.join("workspace"),
        };
        workspace::generate(self.project, &cargo)?;
        Ok(cargo)
    }
}

/// Compiles one module's NVVM IR, unless `folder` has the result. The input stays in `folder`.
pub fn compile_module(
    tools: &Tools,
    (name, ir): (String, &str),
    options: &Options,
    folder: &Path,
) -> Result<Module> {
    let flags = options.nvvm_flags();
    let key = digest([ir, &flags.join(" "), NVCC_VERSION]);
    let cache = folder.join(format!("{name}.cache"));
    if let Ok(cached) = files::read_text(&cache)
        && let Some(text) = cached.strip_prefix(&key).map(str::to_owned)
    {
        return Ok(Module { name, text });
    }

    // Written and named first, because a crash in libNVVM ends this process.
    let input = folder.join(format!("{name}.nvvm.ll"));
    files::write(&input, ir)?;
    eprintln!("     libNVVM {}", input.display());
    let failure = format!("libNVVM could not compile {}", input.display());
    let text = Nvvm::open(tools)?.compile(ir, &flags);
    let text = text.context(&failure)?;
    let module = Module { name, text };
    module.check_symbols().context(&failure)?;
    files::write(&cache, key + &module.text)?;
    Ok(module)
}
