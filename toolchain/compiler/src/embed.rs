//! The build script: chooses between compiling and the snapshot, and hands the host a table.

use crate::compile::{Compiler, Options};
use crate::error::{Context, Error, Result, bail};
use crate::files;
use crate::fingerprint::fingerprint;
use crate::project::Project;
use crate::ptx::Ptx;
use crate::tools::Tools;
use std::env;
use std::path::PathBuf;

/// Writes the PTX, and `ptx.rs` to include it, into `OUT_DIR`.
pub fn embed() -> Result<()> {
    for path in ["kernels", "toolchain", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={path}");
    }
    for name in ["GRIDRAY_KERNELS", "GRIDRAY_TOOLS"] {
        println!("cargo::rerun-if-env-changed={name}");
    }
    let project = Project::current()?;
    let out = PathBuf::from(env::var_os("OUT_DIR").context("cargo did not set OUT_DIR")?);
    let tools = match env::var("GRIDRAY_KERNELS").unwrap_or_default().as_str() {
        "" => Tools::find(&project),
        "snapshot" => Err(Error::new("GRIDRAY_KERNELS=snapshot hides the tools")),
        other => bail!("GRIDRAY_KERNELS is `{other}`; set it to `snapshot` or unset it"),
    };
    let ptx = match tools {
        Ok(tools) => {
            // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out.
            let target = out.ancestors().nth(4).unwrap_or(&out);
            Compiler::new(&project, &tools, target).compile(&Options::default())?
        }
        Err(missing) => snapshot(&project, &missing)?,
    };
    ptx.write(&out)?;
    files::write(&out.join("ptx.rs"), table(&ptx)?)
}

/// The snapshot, if it was made from exactly this source.
fn snapshot(project: &Project, missing: &Error) -> Result<Ptx> {
    let wanted = fingerprint(project, &Options::default())?;
    let problem = match Ptx::read(&project.snapshot_folder()) {
        Ok(ptx) if ptx.fingerprint == wanted => return Ok(ptx),
        Ok(_) => "the kernels, their dependencies or their compiler have changed".to_owned(),
        Err(error) => error.to_string(),
    };
    bail!(
        "the PTX snapshot does not fit ({problem}), and the kernels cannot be compiled \
         ({missing}).\nRun toolchain/setup, then build again."
    )
}

fn table(ptx: &Ptx) -> Result<String> {
    let first = ptx.modules.first().context("there is no #[kernel]")?;
    let mut source = String::new();
    let facts = [
        (
            "FINGERPRINT",
            "A digest of all that produced the PTX",
            &*ptx.fingerprint,
        ),
        (
            "TARGET",
            "The oldest architecture that runs it",
            first.header("\n.target ")?,
        ),
        (
            "ISA_VERSION",
            "The version of the PTX language",
            first.header("\n.version ")?,
        ),
        (
            "NVVM_VERSION",
            "The release of libNVVM",
            first.header(", V")?,
        ),
    ];
    for (name, meaning, value) in facts {
        source += &format!("/// {meaning}.\npub const {name}: &str = {value:?};\n");
    }
    source += "/// Each module's name and PTX.\npub static MODULES: &[(&str, &str)] = &[\n";
    for module in &ptx.modules {
        source += &format!("    (\"{0}\", include_str!(\"{0}.ptx\")),\n", module.name);
    }
    source += "];\n/// The machine code of some modules, each for one architecture.\n";
    source += "pub static CUBINS: &[(&str, u32, &[u8])] = &[\n";
    for cubin in &ptx.cubins {
        let (module, architecture, file) = (&cubin.module, cubin.architecture, cubin.file_name());
        source += &format!("    ({module:?}, {architecture}, include_bytes!({file:?})),\n");
    }
    Ok(source + "];\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_snapshot_serves_until_a_source_changes() {
        let root = env::temp_dir().join(format!("gridray-snapshot-{}", std::process::id()));
        let write = |path: &str, text: &str| files::write(&root.join(path), text).unwrap();
        for folder in ["kernels", "toolchain/attribute", "toolchain/compiler"] {
            write(&format!("{folder}/src/lib.rs"), "fn a() {}\n");
        }
        write("kernels/Cargo.toml", "dependencies.vectors = '1'");
        let lock = "package = [{ name = 'vectors', version = '1.0.0' }]";
        write("Cargo.lock", lock);
        let project = Project::new(&root);
        let attempt = || snapshot(&project, &Error::new("no tools"));
        let refused = || attempt().is_err_and(|e| e.to_string().contains("toolchain/setup"));
        assert!(refused());

        let ptx = Ptx {
            fingerprint: fingerprint(&project, &Options::default()).unwrap(),
            modules: Vec::new(),
            cubins: Vec::new(),
        };
        ptx.write(&project.snapshot_folder()).unwrap();
        write("kernels/src/lib.rs", "fn a() {}\r\n");
        assert_eq!(attempt().unwrap(), ptx);

        write("Cargo.lock", &lock.replace("1.0.0", "1.0.1"));
        assert!(refused());
        write("Cargo.lock", lock);
        write("kernels/src/lib.rs", "fn b() {}\n");
        assert!(refused());
        std::fs::remove_dir_all(root).unwrap();
    }
}
