//! Hessia's kernel language and its compiler.

mod error;
pub mod watch;

pub use error::{Error, Result};
