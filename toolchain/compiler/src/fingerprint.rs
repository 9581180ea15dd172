//! A digest of all that decides the PTX, equal in every checkout and on every system.

use crate::compile::Options;
use crate::error::{Context, Result};
use crate::files;
use crate::project::Project;
use sha1_smol::Sha1;
use std::collections::BTreeSet;
use toml::{Table, Value};

/// The kernels, and the compiler too: its source holds the pinned versions and the flags.
const CRATES: [&str; 3] = ["kernels", "toolchain/attribute", "toolchain/compiler"];

/// Sixteen hexadecimal digits that change when any part does.
pub(crate) fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hash = Sha1::new();
    for part in parts {
        hash.update(&(part.as_ref().len() as u64).to_le_bytes());
        hash.update(part.as_ref());
    }
    hash.digest().to_string()[..16].to_owned()
}

pub(crate) fn fingerprint(project: &Project, options: &Options) -> Result<String> {
    let mut parts = vec![format!("{options:?}").into_bytes()];
    for folder in CRATES {
        for (name, mut bytes) in files::read_tree(&project.root.join(folder).join("src"))? {
            bytes.retain(|&byte| byte != b'\r');
            parts.extend([format!("{folder}/{name}").into_bytes(), bytes]);
        }
    }
    let manifest = project.library_manifest("kernels")?;
    parts.push(manifest.to_string().into_bytes());
    let direct = manifest.get("dependencies").and_then(Value::as_table);
    let direct = direct.into_iter().flatten().map(|(name, _)| name.as_str());
    let locked = locked_closure(&project.toml("Cargo.lock")?, direct.collect())?;
    parts.extend(locked.into_iter().map(String::into_bytes));
    Ok(digest(parts))
}

/// `name version` of the `wanted` packages and of all that they depend on.
fn locked_closure<'a>(lock: &'a Table, mut wanted: Vec<&'a str>) -> Result<BTreeSet<String>> {
    let packages = lock.get("package").and_then(Value::as_array);
    let packages = packages.context("Cargo.lock lists no packages")?;
    let mut found = BTreeSet::new();
    while let Some(entry) = wanted.pop() {
        // An entry has a version only where the lock file holds several.
        let mut words = entry.split(' ');
        let (name, version) = (words.next(), words.next());
        for package in packages {
            let field = |key| package.get(key).and_then(Value::as_str).unwrap_or_default();
            if name == Some(field("name"))
                && version.is_none_or(|version| version == field("version"))
                && found.insert(format!("{} {}", field("name"), field("version")))
            {
                let dependencies = package.get("dependencies").and_then(Value::as_array);
                wanted.extend(dependencies.into_iter().flatten().filter_map(Value::as_str));
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_kernels_dependencies_count() {
        let lock = r#"package = [
            { name = "vectors", version = "1.0.0", dependencies = ["numbers 2.0.0"] },
            { name = "numbers", version = "1.0.0" },
            { name = "numbers", version = "2.0.0" },
            { name = "images", version = "1.0.0", dependencies = ["numbers 1.0.0"] },
        ]"#;
        let found = locked_closure(&lock.parse().unwrap(), vec!["vectors"]).unwrap();
        assert_eq!(Vec::from_iter(found), ["numbers 2.0.0", "vectors 1.0.0"]);
    }

    #[test]
    fn the_border_between_parts_counts() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }
}
