//! Curves that assume no shape.

super::models! {}
