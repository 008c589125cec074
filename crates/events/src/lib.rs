//! Probability densities and likelihoods of events.
