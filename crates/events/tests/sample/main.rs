//! Samples against distribution functions that are known in closed form.

mod conditional;
mod joint;
mod quantiles;
mod requests;
mod support;
