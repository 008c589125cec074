//! Spheres, plain and layered.

super::models! { sphere }
