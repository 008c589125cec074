//! Small-angle scattering models and their fits.
//!
//! A model states the physics of one particle. The engine averages it over orientations and
//! sizes, combines it with others, smears it and differentiates it.

mod definition;
mod gauss;
mod models;
mod physics;

pub use definition::{Definition, Slot};
pub use models::categories;
