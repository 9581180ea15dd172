//! From a scene that changes, or a camera that moves, to one frame after another.

mod flight;
mod footage;
mod pipeline;
mod range;

pub use flight::Flight;
pub use footage::Footage;
pub use pipeline::Lanes;
pub use range::FrameRange;
