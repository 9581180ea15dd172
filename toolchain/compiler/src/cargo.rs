//! Runs cargo for the device target in the generated workspace.

use crate::error::{Context, Result, bail};
use crate::files;
use crate::tools::{ARCHITECTURE, Tools};
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const TARGET: &str = "nvptx64-nvidia-cuda";

const RUSTFLAGS: [&str; 6] = [
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // No path of the building machine may reach the PTX.
    "-Zlocation-detail=none",
    // libNVVM makes these choices, and knows the GPU better.
    "-Cno-vectorize-loops",
    "-Cno-vectorize-slp",
    "-Cllvm-args=-unroll-runtime=false",
];

/// Given on the command line, so that the kernels' source builds as it is for the host.
const FEATURE_GATES: [&str; 4] = [
    "-Zcrate-attr=feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics)",
    "-Ainternal_features",
    "-Aunused_features",
    // `cuda_std`'s macros still test for the 32-bit target.
    "--check-cfg=cfg(target_arch, values(\"nvptx\"))",
];

/// Settings of an outer build that would change the inner one.
const CLEARED_PREFIXES: [&str; 8] = [
    "CARGO_BUILD_",
    "CARGO_INCREMENTAL",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
    "CLIPPY_",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
];

pub(crate) struct Cargo<'a> {
    pub(crate) tools: &'a Tools,
    pub(crate) workspace: PathBuf,
}

impl Cargo<'_> {
    /// Where the registry's source of a dependency is unpacked.
    pub(crate) fn source_folder(&self, name: &str, version: &str) -> Result<PathBuf> {
        let mut command = self.command("metadata");
        let output = run(command.args(["--format-version=1", "--filter-platform", TARGET]))?;
        let metadata: serde_json::Value =
            serde_json::from_str(&output).context("cargo metadata")?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        packages
            .find(|package| package["name"] == name && package["version"] == version)
            .and_then(|package| Path::new(package["manifest_path"].as_str()?).parent())
            .map(Path::to_owned)
            .context(format!("the kernels must depend on {name} {version}"))
    }

    /// The kernels and all that they use, as optimised LLVM IR.
    pub(crate) fn emit_ir(&self, features: &[String]) -> Result<String> {
        // Cargo skips a fresh build, so each set of features keeps a file of its own.
        let name = format!("kernels{}.ll", features.concat());
        let mut command = self.build_command("rustc", features);
        command.args(["--crate-type=staticlib", "--"]);
        run(command
            .args(FEATURE_GATES)
            .arg(format!("--emit=llvm-ir={name}")))?;
        files::read_text(&self.workspace.join(name))
    }

    pub(crate) fn clippy(&self, features: &[String]) -> Result<()> {
        let mut command = self.build_command("clippy", features);
        command.args(["--no-deps", "--", "-Dwarnings"]);
        run(command.args(FEATURE_GATES)).map(drop)
    }

    fn build_command(&self, verb: &str, features: &[String]) -> Command {
        let mut command = self.command(verb);
        command.args(["--package=gridray-kernels", "--lib", "--release"]);
        command.args(["-Zbuild-std=core,alloc", "--target-dir=target"]);
        command.args(["--target", TARGET, "--features", &features.join(",")]);
        command
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if CLEARED_PREFIXES.iter().any(|start| text.starts_with(start)) {
                command.env_remove(name);
            }
        }
        let flags = format!(
            "{}\x1f-Ctarget-cpu=sm_{ARCHITECTURE}",
            RUSTFLAGS.join("\x1f")
        );
        command.env("CARGO_ENCODED_RUSTFLAGS", flags);
        command.env("CUDA_ARCH", format!("{ARCHITECTURE}0"));
        command.env("RUSTC_BOOTSTRAP", "1");
        if let Some(library) = &self.tools.rust_library {
            command.env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        }
        command.current_dir(&self.workspace).arg(verb);
        command
    }
}

/// Returns the standard output; cargo's messages go straight to whoever is building.
fn run(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.context("could not run cargo")?;
    if !output.status.success() {
        bail!("cargo failed on the kernels for {TARGET}; its messages are above");
    }
    String::from_utf8(output.stdout).context("cargo's output")
}
