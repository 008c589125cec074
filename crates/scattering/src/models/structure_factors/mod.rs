//! Structure factors.

super::models! {}
