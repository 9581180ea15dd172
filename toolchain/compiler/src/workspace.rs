//! The generated workspace in which the kernels are built for the device.
//!
//! Cargo hashes a crate's path into its symbols, relative to the workspace if it lies inside.
//! So the kernels, the attribute macro and `cuda_std` are all copied in.

use crate::cargo::Cargo;
use crate::error::{Context, Result};
use crate::project::Project;
use crate::{cuda_std, files};
use toml::{Table, Value};

/// Fat LTO of one code unit leaves a single file of IR.
const MANIFEST: &str = r#"
[workspace]
members = ["kernels"]
exclude = ["cuda_std"]
resolver = "3"

[profile.release]
lto = "fat"
codegen-units = 1
"#;

const PATCH: &str = "\n[patch.crates-io]\ncuda_std = { path = \"cuda_std\" }\n";

/// Brings the workspace of `cargo` up to date, touching only files that changed.
pub(crate) fn generate(project: &Project, cargo: &Cargo) -> Result<()> {
    let folder = &cargo.workspace;
    for name in ["kernels", "toolchain/attribute"] {
        let sources = files::read_tree(&project.root.join(name).join("src"))?;
        files::write_tree(&folder.join(name).join("src"), &sources)?;
        let manifest = project.library_manifest(name)?.to_string();
        files::write(&folder.join(name).join("Cargo.toml"), manifest)?;
    }

    // Cargo drops what the kernels don't use from this copy, and keeps the other versions.
    let lock = files::read(&project.root.join("Cargo.lock"))?;
    let manifest = manifest(project)?;
    files::write(&folder.join("Cargo.lock"), &lock)?;
    files::write(&folder.join("Cargo.toml"), &manifest)?;
    let published = cargo.source_folder("cuda_std", cuda_std::VERSION)?;
    files::write_tree(&folder.join("cuda_std"), &cuda_std::adapt(&published)?)?;
    files::write(&folder.join("Cargo.lock"), &lock)?;
    files::write(&folder.join("Cargo.toml"), manifest + PATCH)
}

/// [`MANIFEST`], with all that the copied crates inherit from the project's workspace.
fn manifest(project: &Project) -> Result<String> {
    let mut manifest: Table = MANIFEST.parse().context("the generated manifest")?;
    let outer = project.toml("Cargo.toml")?;
    if let (Some(outer), Some(Value::Table(inner))) =
        (outer.get("workspace"), manifest.get_mut("workspace"))
    {
        for key in ["package", "lints", "dependencies"] {
            inner.extend(outer.get(key).map(|value| (key.to_owned(), value.clone())));
        }
    }
    Ok(manifest.to_string())
}
