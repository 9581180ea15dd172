//! The view, the light and the integrator for a scene that does not give them. Each choice is a pure
//! function of the scene, and never depends on the device.

mod aiming;
mod framing;
mod integrator;
mod interior;
mod lighting;
mod survey;
mod walls;

pub use framing::{Layout, Margins, Motion, Reach, depth_range, fit_view};
pub use integrator::choose_integrator;
pub use lighting::Lighting;
pub use survey::{Facts, Survey};
