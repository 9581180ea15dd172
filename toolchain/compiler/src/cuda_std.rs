//! Adapts a copy of `cuda_std` 0.2.2, written for a 2021 nightly, to today's rustc.

use crate::error::{Context, Result, bail};
use crate::files::{self, Tree};
use std::path::Path;

pub(crate) const VERSION: &str = "0.2.2";

/// A file, text that it holds exactly once, and what takes that text's place.
const EDITS: [(&str, &str, &str); 7] = [
    // Features that rustc has since removed or made stable.
    ("src/lib.rs", "        register_attr,\n", ""),
    ("src/lib.rs", "        asm,\n", ""),
    (
        "src/lib.rs",
        "register_attr(nvvm_internal)",
        "allow(warnings)",
    ),
    // `asm!` has left the prelude.
    (
        "src/lib.rs",
        "extern crate alloc;",
        "extern crate alloc;\nmacro_rules! asm { ($($t:tt)*) => { core::arch::asm!($($t)*) } }",
    ),
    // A named import shadows the glob.
    (
        "src/lib.rs",
        "pub use cuda_std_macros::*;",
        "pub use cuda_std_macros::*;\npub use gridray_attribute::{address_space, kernel};",
    ),
    (
        "Cargo.toml",
        "[dependencies.half]",
        "[dependencies.gridray-attribute]\npath = \"../toolchain/attribute\"\n[dependencies.half]",
    ),
    // Dynamic shared memory is then an undefined symbol, which fails the build if used.
    ("src/shared.rs", "#[nvvm_internal(addrspace(3))]", ""),
];

/// The crate in the folder `published`, edited.
pub(crate) fn adapt(published: &Path) -> Result<Tree> {
    let mut tree = files::read_tree(published)?;
    for (file, old, new) in EDITS {
        let bytes = tree
            .get_mut(file)
            .context(format!("cuda_std lacks {file}"))?;
        let text = String::from_utf8_lossy(bytes).replace('\r', "");
        if text.matches(old).count() != 1 {
            bail!("cuda_std's {file} should hold `{old}` once, as in release {VERSION}");
        }
        *bytes = text.replace(old, new).into_bytes();
    }
    Ok(tree)
}
