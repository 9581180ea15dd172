//! Packing a caller's meshes and spheres on the device.

mod copy;
mod pack;
mod pair;

pub use copy::{CopyFaces, CopyVertices, Vertex};
pub use pack::{FitPrototype, MeasurePieces, PackPieces, Piece, Pieces, SamplePieces};
pub use pair::{CollectPairs, OfferEdges, Pairing, ProposePairs};
