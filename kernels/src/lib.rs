//! All that gridray runs per ray or per primitive, on the GPU and the CPU alike.
//!
//! Both give the same bits, because arithmetic is fused only where the source says [`math::fma`]
//! and no result depends on a library's transcendental functions or on the sign of a zero.
//! Hot functions are `#[inline(always)]` so that they land in the CPU's FMA build of each kernel
//! and leave no stack frame on the GPU.

#![no_std]

#[macro_use(DeviceLayout)]
extern crate gridray_attribute;
#[cfg(not(target_os = "cuda"))]
extern crate std;

pub mod aggregate;
pub mod camera;
pub mod entry;
pub mod film;
pub mod grid;
pub mod instance;
pub mod integrators;
pub mod layout;
pub mod lights;
pub mod material;
pub mod math;
pub mod mesh;
pub mod observer;
pub mod query;
pub mod ray;
pub mod recorder;
pub mod sampling;
pub mod scene_view;
pub mod shading;
pub mod shapes;
pub mod slice;
pub mod trace;
pub mod tree;
