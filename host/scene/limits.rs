//! Upper limits on what a file or a flag may ask for, all set well above real use.

// cargo-fuzz sets `fuzzing`.
#![allow(unexpected_cfgs)]

/// Triangles, spheres and cones in a scene, together. Vertices and normals have the same limit.
/// It is low for the fuzzer, which would take a valid scene of that size for a fault.
pub const MAX_PRIMITIVES: usize = if cfg!(fuzzing) { 50_000 } else { 1_000_000_000 };
/// Instances in a scene, each of which may have any number of shapes.
pub const MAX_INSTANCES: usize = if cfg!(fuzzing) { 50_000 } else { 1 << 26 };
/// Lights in a scene.
pub const MAX_LIGHTS: usize = 65_536;
/// The magnitude of a coordinate or a radius.
pub const MAX_COORDINATE: f64 = 1e30;
/// Pixels along one side of an image.
pub const MAX_IMAGE_SIDE: u32 = 65_536;
/// Pixels in an image.
pub const MAX_IMAGE_PIXELS: u64 = 1 << 30;
/// Pixels in a texture.
pub const MAX_TEXTURE_PIXELS: u64 = 1 << 28;
/// Pixels in all the textures of one model.
pub const MAX_MODEL_TEXELS: u64 = 1 << 31;
/// Further appearances of the nodes of a glTF file that have several parents.
pub const MAX_REPEATED_NODES: usize = 1_000_000;
/// Samples per pixel.
pub const MAX_SAMPLES: u32 = 1 << 24;
/// Surface hits along a path.
pub const MAX_DEPTH: u32 = 64;
/// Stops of exposure, up or down.
pub const MAX_EXPOSURE: f64 = 100.0;
/// Frames of a turntable or of a camera's keys.
pub const MAX_FRAMES: usize = 10_000_000;
/// Files in a chain of models that include models.
pub const MAX_NESTING: usize = 32;
/// Copies in all the biological assemblies of one mmCIF file.
pub const MAX_ASSEMBLY_COPIES: usize = 100_000;
/// Samples in a volume.
pub const MAX_VOXELS: usize = 1 << 32;
/// Symmetry operations of a crystal. A space group has at most 192, and a supercell of one more.
pub const MAX_SYMMETRY_OPERATIONS: usize = 1536;
/// Levels of brackets and operators in a selection.
pub const MAX_SELECTION_DEPTH: usize = 64;
/// The factor by which a picture is magnified, or reduced.
pub const MAX_ZOOM: f64 = 1e6;
/// Bytes that one gzipped file may expand to.
pub const MAX_DECOMPRESSED_BYTES: u64 = 32 << 30;

/// Checks an image's width and height.
///
/// # Errors
/// Says which limit the size breaks.
pub fn check_image_size([width, height]: [u32; 2]) -> Result<(), String> {
    let sides = 1..=MAX_IMAGE_SIDE;
    if !sides.contains(&width) || !sides.contains(&height) {
        Err(format!(
            "the size is {width}x{height}, but each side must be 1 to {MAX_IMAGE_SIDE} pixels"
        ))
    } else if u64::from(width) * u64::from(height) > MAX_IMAGE_PIXELS {
        Err(format!(
            "the size is {width}x{height}, but an image may have at most {MAX_IMAGE_PIXELS} pixels"
        ))
    } else {
        Ok(())
    }
}
