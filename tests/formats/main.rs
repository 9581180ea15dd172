//! The readers, on small inputs of our own.

mod corrupt;
mod loading;
mod nff;
mod obj;
mod particles;
mod placing;
mod ply;
mod polygons;
mod scene_file;
mod support;
