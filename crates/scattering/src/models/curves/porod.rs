use crate::models::prelude::*;

model! {
    /// Porod's law for sharp interfaces at large `q`.
    ///
    /// `I = q⁻⁴`, so `scale` stands for `2π Δρ²` times the interface's area per volume.
    ///
    /// Porod, *Kolloid-Z.* 124, 83 (1951).
    Porod("porod") {}
}

impl Physics for Porod {
    fn intensity(&self, q: Q) -> Real {
        q.norm.powi(-4)
    }
}
