//! The readers, on small inputs of our own.

mod bitmaps;
mod claims;
mod corrupt;
mod environment_maps;
mod figures;
mod gltf;
mod images;
mod loading;
mod nff;
mod non_finite;
mod obj;
mod particles;
mod placing;
mod ply;
mod polygons;
mod scene_file;
mod sequences;
mod stl;
mod support;
mod textures;
mod trajectories;
