//! The compiler's passes, one a file.

pub(crate) mod contract;
pub(crate) mod inline;
pub(crate) mod schedule;
pub(crate) mod simplify;
pub(crate) mod stage;
