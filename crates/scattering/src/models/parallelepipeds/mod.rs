//! Boxes.

super::models! {}
