//! The files that hold unfinished work: checkpoints, and the parts that shards write.

mod encoding;
mod fingerprint;
mod format;
mod parts;
mod search;

pub use fingerprint::{Fingerprinter, ShapeDigest, movie_fingerprint};
pub use format::{Header, Identity, Movie, Saved, checksum_of_file};
pub use parts::{Part, frames_of_part, gather_parts, write_movie_part};
pub use search::{Checkpoint, Search, another_job};
