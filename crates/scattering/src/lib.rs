//! Small-angle scattering models and their fits.
//!
//! A model states the physics of one particle. The engine averages it over orientations and
//! sizes, combines it with others, smears it and differentiates it.

mod chi_square;
mod definition;
mod dimension;
mod distribution;
mod engine;
mod ensemble;
mod gauss;
mod jets;
mod model;
mod models;
mod physics;
mod plan;
mod recipe;
mod settings;
mod smearing;
mod term;
mod validity;

pub use chi_square::{ChiSquare, Measurement, Points};
pub use definition::{Definition, Slot};
pub use model::{Amplitudes, Intensity, Jacobian, Mean, Model, Options, Precision};
pub use models::categories;
pub use settings::Setting;
pub use smearing::Resolution;
