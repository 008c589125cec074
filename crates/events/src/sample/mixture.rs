//! Draws from a sum by picking a component for each event.

use hessia_kernel::{Error, Int, Kernel, Loaded, Real, Result, Routine, Sink, trace};

use super::batch::Batch;
use super::method::{Method, Verdict, as_a_whole, method};
use super::stage::{Place, Stage, stored};

pub(super) struct Mixture {
    stage: Stage,
    /// Stores the number of each event's component.
    pick: Loaded,
    /// Numbers with the signs of the shares that are the same for all events.
    signs: Routine,
    components: Vec<Box<dyn Method>>,
    /// What draws where a share or a component is negative. It is compiled when first needed.
    whole: Option<Box<dyn Method>>,
    picking: bool,
}

impl Mixture {
    /// The method for the shape at `place`, if that is a sum.
    pub(super) fn new(place: &Place, count: &mut u32) -> Result<Option<Self>> {
        let shape = &place.shape;
        let traced = trace(|| {
            let mut t = place.tracing()?;
            let Some(multipliers) = shape.shape().mixture(shape, &mut t)? else { return Ok(None) };
            let norm = shape.norm(&mut t)?;
            let (mut signs, mut shares) = (Vec::new(), Vec::new());
            for (child, by) in shape.children().iter().zip(multipliers) {
                let share = (child.shape().norm(child, &mut t)? * by).normalised(norm);
                signs.extend(Some(by.factor).filter(|sign| sign.is_uniform()));
                shares.push(share);
            }
            let u = place.uniforms(Int::item(), 0.into()).next().expect("there are uniforms");
            let (mut total, mut picked) = (Real::from(0.0), Real::from(0.0));
            for (share, k) in shares.into_iter().zip(0..) {
                let share = t.checked(share).value();
                picked = (total.le(u) & share.gt(0.0)).select(f64::from(k), picked);
                total = total + share.abs();
            }
            // A negative share carries the total above one.
            let pick = Kernel::new(&[Sink::Store(total.lt(1.0 + 1e-9).select(picked, f64::NAN))]);
            Ok(Some((Stage::new(place, t)?, pick, Routine::new(&signs))))
        })?;
        let Some((stage, pick, signs)) = traced else { return Ok(None) };
        let components = shape.children().iter().map(|child| method(child, place, count));
        Ok(Some(Self {
            stage,
            pick: pick.load(&*place.device)?,
            signs,
            components: components.collect::<Result<_>>()?,
            whole: None,
            picking: true,
        }))
    }
}

impl Method for Mixture {
    fn prepare(&mut self, values: &[f64], pilot: &Batch) -> Result<()> {
        self.stage.settle(values, pilot)?;
        self.picking = self.signs.run(self.stage.arguments()).iter().all(|&sign| sign >= 0.0);
        if self.picking {
            match self.components.iter_mut().try_for_each(|part| part.prepare(values, pilot)) {
                // Another component may make up for one that is negative.
                Err(Error::Model(_)) => self.picking = false,
                prepared => return prepared,
            }
        }
        let whole = self.whole.take().map_or_else(|| as_a_whole(&self.stage.place), Ok)?;
        self.whole.insert(whole).prepare(values, pilot)
    }

    fn draw(&mut self, batch: &mut Batch) -> Result<Verdict> {
        if let Some(whole) = self.whole.as_mut().filter(|_| !self.picking) {
            return whole.draw(batch);
        }
        let (place, device) = (&self.stage.place, &*self.stage.place.device);
        let outcome = self.stage.run((&self.pick, device), batch.count, batch, (&[], &[]))?;
        let picked = stored(outcome, device)?;
        place.refuse_undefined(batch, &picked)?;
        let mut rows = vec![Vec::new(); self.components.len()];
        picked.into_iter().zip(0..).for_each(|(k, row)| rows[k as usize].push(row));
        let own = place.columns(place.shape.observables());
        let mut drawn = vec![vec![0.0; batch.count]; own.len()];
        for (component, rows) in self.components.iter_mut().zip(rows).filter(|(_, r)| !r.is_empty())
        {
            let mut part = batch.part(&rows);
            if component.draw(&mut part)? == Verdict::Void {
                return Ok(Verdict::Void);
            }
            for (column, &k) in drawn.iter_mut().zip(&own) {
                rows.iter().zip(&part.columns[k]).for_each(|(&row, &x)| column[row as usize] = x);
            }
        }
        own.into_iter().zip(drawn).for_each(|(k, column)| batch.columns[k] = column);
        Ok(Verdict::Exact)
    }
}
