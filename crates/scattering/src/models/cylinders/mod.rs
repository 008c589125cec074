//! Cylinders, discs and chains.

super::models! { cylinder }
