use super::terms::AVOGADRO;
use crate::models::prelude::*;

model! {
    /// A solution of weakly charged polymers, in the random phase approximation.
    ///
    /// `I = K C / (b²q²/12 − hC + 4π L α² C / (q² + κ²))`, with the screening
    /// `κ² = 4π L (2Cₛ + αC)` and both concentrations in 1/Å³. A positive `h` is an attraction.
    ///
    /// Borue and Erukhimovich, *Macromolecules* 21, 3240 (1988).
    BePolyelectrolyte("be_polyelectrolyte") {
        /// K, the squared excess scattering length of a monomer
        contrast_factor: Real = number(10.0).unit("barn"),
        /// L, the solvent's Bjerrum length
        bjerrum_length: Real = length(7.1),
        /// h, the virial coefficient
        virial_param: Real = number(12.0).unit("Å³"),
        /// b, the length of a monomer
        monomer_length: Real = length(10.0),
        /// Cₛ, of monovalent salt
        salt_concentration: Real = number(0.0).unit("mol/L"),
        /// α, the fraction of monomers that are charged
        ionization_degree: Real = positive(0.05),
        /// C, of monomers
        polymer_concentration: Real = positive(0.7).unit("mol/L"),
    }
}

/// One mol/L, in 1/Å³.
const MOLAR: f64 = 1e-3 * AVOGADRO;

impl Physics for BePolyelectrolyte {
    fn intensity(&self, q: Q) -> Real {
        let (monomers, salt) =
            (MOLAR * self.polymer_concentration, MOLAR * self.salt_concentration);
        let (coupling, charged) = (4.0 * PI * self.bjerrum_length, self.ionization_degree);
        let screened = q.norm.squared() + coupling * (2.0 * salt + charged * monomers);
        let repulsion = screened.equals(0.0).select(0.0, coupling * charged.squared() / screened);
        let chain = (q.norm * self.monomer_length).squared() / 12.0;
        self.contrast_factor * monomers / (chain + monomers * (repulsion - self.virial_param))
    }

    fn extent(&self) -> Extent {
        // The peak is where the chain's term meets the repulsion, at q⁴ = 48π L α² C / b² or below.
        let charges = self.ionization_degree.squared() * MOLAR * self.polymer_concentration;
        let strength = 48.0 * PI * self.bjerrum_length * charges;
        let reach = (self.monomer_length.squared() / strength).sqrt().sqrt();
        Extent::ball(strength.gt(0.0).select(12.0 * reach, 0.0))
    }
}
