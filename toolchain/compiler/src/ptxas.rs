//! NVIDIA's assembler: whether it takes the PTX, what each kernel then costs, and the machine code.

use crate::error::{Context, Result, bail};
use crate::ptx::{Cubin, Module, Ptx};
use crate::tools::Tools;
use crate::{files, parallel};
use std::path::Path;
use std::process::Command;

/// The GPU generations from Pascal to Blackwell.
pub const ARCHITECTURES: [u32; 9] = [60, 70, 75, 80, 86, 89, 90, 100, 120];

/// The GPUs that get machine code beside the PTX: the A100, and the H100 and H200.
pub(crate) const ASSEMBLED_FOR: [u32; 2] = [80, 90];

/// A kernel's use of the GPU.
#[derive(Debug, Default, PartialEq)]
pub struct Resources {
    /// The kernel's name.
    pub kernel: String,
    /// Registers per thread.
    pub registers: u32,
    /// Local memory per thread, with that of the functions it calls.
    pub stack_bytes: u32,
    /// Bytes stored to local memory for want of registers.
    pub spill_bytes: u32,
    /// Shared memory per block.
    pub shared_bytes: u32,
}

/// Assembles the PTX of module `name` for an architecture such as `sm_90`.
/// The input stays in the folder `scratch`, and an error names it.
pub fn resources(
    ptxas: &Path,
    (name, ptx): (&str, &str),
    architecture: &str,
    scratch: &Path,
) -> Result<Vec<Resources>> {
    let input = scratch.join(format!("{name}.{architecture}.ptx"));
    files::write(&input, ptx)?;
    let mut command = Command::new(ptxas);
    command.args(["--verbose", "--gpu-name", architecture, "--output-file"]);
    command.arg(input.with_extension("cubin")).arg(&input);
    let output = command.output().context(ptxas.display())?;
    let report = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        let (input, status) = (input.display(), output.status);
        bail!("ptxas could not assemble {input} ({status}):\n{report}");
    }
    parse(&report)
}

/// The machine code of a module for `sm_architecture`.
pub(crate) fn assemble(
    tools: &Tools,
    module: &Module,
    architecture: u32,
    scratch: &Path,
) -> Result<Cubin> {
    let (ptxas, target) = (tools.new_ptxas()?, format!("sm_{architecture}"));
    resources(&ptxas, (&module.name, &module.text), &target, scratch)?;
    let mut cubin = Cubin {
        module: module.name.clone(),
        architecture,
        code: Vec::new(),
    };
    cubin.code = files::read(&scratch.join(cubin.file_name()))?;
    Ok(cubin)
}

/// Assembles every module for each of [`ARCHITECTURES`], on all cores. The error lists each failure.
pub fn assemble_everywhere(tools: &Tools, ptx: &Ptx, scratch: &Path) -> Result<()> {
    let mut jobs = Vec::new();
    for architecture in ARCHITECTURES {
        let ptxas = tools.ptxas_for(architecture)?;
        let job = |module| (ptxas.clone(), module, format!("sm_{architecture}"));
        jobs.extend(ptx.modules.iter().map(job));
    }
    let outcomes = parallel::map(jobs, |(ptxas, module, architecture)| {
        resources(&ptxas, (&module.name, &module.text), &architecture, scratch)
    });
    let failures = Vec::from_iter(
        outcomes
            .into_iter()
            .filter_map(Result::err)
            .map(|error| error.to_string()),
    );
    if !failures.is_empty() {
        bail!("{}", failures.join("\n"));
    }
    Ok(())
}

fn parse(report: &str) -> Result<Vec<Resources>> {
    let mut kernels = Vec::new();
    for section in report.split("Compiling entry function '").skip(1) {
        let kernel = section.split('\'').next().unwrap_or_default();
        let largest = |unit: &str| {
            let before = section.match_indices(unit).map(|(at, _)| &section[..at]);
            before
                .filter_map(|text| text.split_whitespace().next_back()?.parse().ok())
                .max()
        };
        let required = |unit| largest(unit).context(format!("ptxas gave no{unit} for {kernel}"));
        let cumulative = largest(" bytes cumulative stack size").unwrap_or(0);
        kernels.push(Resources {
            kernel: kernel.to_owned(),
            registers: required(" registers")?,
            stack_bytes: required(" bytes stack frame")?.max(cumulative),
            spill_bytes: required(" bytes spill stores")?,
            shared_bytes: largest(" bytes smem").unwrap_or(0),
        });
    }
    kernels.sort_by(|a, b| a.kernel.cmp(&b.kernel));
    Ok(kernels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_read_and_a_cut_one_refused() {
        let report = "ptxas info    : Compiling entry function 'path_trace' for 'sm_90'
ptxas info    : Function properties for path_trace
    24 bytes stack frame, 8 bytes spill stores, 4 bytes spill loads
ptxas info    : Used 40 registers, 512 bytes smem";
        let expected = Resources {
            kernel: "path_trace".to_owned(),
            registers: 40,
            stack_bytes: 24,
            spill_bytes: 8,
            shared_bytes: 512,
        };
        assert_eq!(parse(report).unwrap(), [expected]);
        assert!(parse(report.lines().next().unwrap()).is_err());
    }
}
