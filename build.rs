//! Embeds the kernels' PTX: compiled now if the tools are here, else from the snapshot.

fn main() -> Result<(), gridray_ptx::Error> {
    gridray_ptx::embed()
}
