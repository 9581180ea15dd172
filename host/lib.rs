//! A grid ray tracer whose CUDA kernels are written in Rust, with a CPU reference that gives the
//! same bits.
//!
//! Load or build a [`Scene`], pick a [`Device`], and join the two in a [`Tracer`]. That renders an
//! [`Image`], answers each [`Ray`] with a [`Hit`], and moves spheres between frames. It also
//! takes whole arrays of [`Rays`], on the host or on the device. A [`Job`] renders from file to file,
//! with checkpoints, shards and movies.
//!
//! ```
//! use gridray::nalgebra::Point3;
//! use gridray::{Device, Material, RenderOptions, Scene, Tracer};
//!
//! let mut scene = Scene::new();
//! scene.add_sphere(Point3::origin(), 1.0, &Material::matt([0.8, 0.3, 0.2]))?;
//! let mut tracer = Tracer::new(&Device::auto(), scene)?;
//! let image = tracer.render(&RenderOptions::new().size(64, 48))?;
//! let [red, green, _] = image.pixels()[24 * 64 + 32];
//! assert!(red > green);
//! # Ok::<(), gridray::Error>(())
//! ```
//!
//! Nothing here prints, and bad input gives an [`Error`], not a panic. A crate that depends on this
//! one needs two `[patch]` lines, which `docs/library.md` gives.

// Without the program, what only it calls is left unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod accel;
mod api;
mod batch;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod denoise;
mod device;
mod engine;
#[doc(hidden)]
pub mod internals;

use gridray_formats as formats;
use gridray_scene as scene;

pub use api::{
    Buffer, Dataset, Device, Error, ErrorKind, Event, Hit, Image, Job, JobSummary, LoadOptions,
    Material, Mesh, Placement, Ray, RenderOptions, Scene, Stream, Tracer,
};
pub use batch::Progress;
pub use batch::dataset::{DatasetSummary, Layer, Normalize};
pub use device::{Array, ArrayMut, ElementType, Location, Number};
pub use engine::{Aov, Axes, Field, HitsMut, Points, Poses, Rays, Sensor, Sky, Values, Views};
pub use formats::{Colormap, Style};
/// The version of `nalgebra` whose points and vectors this library takes.
pub use nalgebra;
pub use scene::{Integrator, Origin, Preset, Side, ToneMapping};
