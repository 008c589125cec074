//! Ellipsoids.

mod spheroid;

super::models! {
    core_shell_ellipsoid,
    ellipsoid,
    triaxial_ellipsoid,
}
