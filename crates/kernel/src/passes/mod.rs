//! The compiler's passes, one a file.

pub(crate) mod contract;
pub(crate) mod differentiate;
pub(crate) mod factor;
pub(crate) mod inline;
pub(crate) mod narrow;
pub(crate) mod regroup;
pub(crate) mod schedule;
pub(crate) mod simplify;
pub(crate) mod stage;
