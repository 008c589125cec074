//! The number of events of an extended model.

use hessia_kernel::math::Random;
use hessia_kernel::{Error, Int, Real, Result, Routine, trace};

/// More events than any memory holds.
const MOST: f64 = 1e13;

/// The Poisson number of this `mean` that belongs to `seed`, by inversion.
pub(super) fn poisson(mean: f64, seed: u64) -> Result<usize> {
    if !(0.0..=MOST).contains(&mean) {
        return Err(Error::Model(format!(
            "a sample cannot be drawn for a yield of {mean:e}. It must be from 0 to {MOST:e}."
        )));
    }
    let uniform = trace(|| {
        let key = [0, 1].map(|k| Real::argument(k).to_u32());
        Routine::new(&Random::new(key, Int::wide(0)).uniforms(0, 0)[..1])
    });
    Ok(quantile(mean, uniform.run(&Random::key(seed))[0]))
}

fn quantile(mean: f64, u: f64) -> usize {
    // Less than 1e-20 of the probability lies farther out.
    let reach = 10.0 * mean.sqrt() + 20.0;
    let (least, most) = ((mean - reach) as usize, (mean + reach) as usize);
    // The ratios of the probabilities suffice, and need no factorials.
    let sums = || {
        (least..=most).scan((1.0, 0.0), |(weight, sum): &mut (f64, f64), count| {
            *sum += *weight;
            *weight *= mean / (count + 1) as f64;
            Some(*sum)
        })
    };
    let target = u * sums().last().unwrap_or(1.0);
    least + sums().take_while(|&sum| sum < target).count()
}
