//! Runs a tape on the items of a launch.
//!
//! The items are cut into shares that depend on the launch alone. Each thread takes one share
//! after another through its own `machine`, and `collect` joins their results in order. So no
//! result depends on the threads.

mod collect;
mod machine;
mod memory;
mod walk;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hessia_kernel::{Array, Error, Executable, Launch, Outcome, Result, watch};

use super::prefetch::Upcoming;
use super::tape::{Block, Instruction, Tape};
use super::{array, pool};
use collect::Collector;
use machine::Machine;
use memory::Memory;

/// The work in a share, in additions: some 25 µs, against which handing it over costs little.
const SHARE_WORK: f64 = 3e5;
/// The further work that is worth the emptying and joining of one sum.
const WORK_A_SUM: f64 = 400.0;
/// The shares that make it worth waking a thread.
const SHARES_A_THREAD: usize = 2;
/// The rounds that a loop is taken to have when only running it would tell.
const GUESSED_ROUNDS: f64 = 100.0;
/// The most memory that the sums of all shares may need, should they all wait for the first.
const WAITING_BYTES: usize = 32 << 20;

impl Executable for Tape {
    fn run(&self, launch: &Launch<'_>) -> Result<Outcome> {
        watch::check()?;
        let arrays = launch.buffers.iter().map(|b| array(b)).collect::<Result<Vec<_>>>()?;
        self.check(launch, &arrays)?;
        let length = self.share_length(launch);
        let shares = launch.items.div_ceil(length);
        let collector = Collector::new(&self.sinks, launch);
        let next = AtomicUsize::new(0);
        pool::share(shares / SHARES_A_THREAD, &|role| {
            let upcoming = Upcoming::new(self, &arrays);
            let memory = Memory::new(self, launch.uniforms, &arrays, &upcoming);
            let mut machine = Machine::new(memory, &collector, role);
            loop {
                let share = next.fetch_add(1, Relaxed);
                if share >= shares {
                    machine.finish();
                    return Ok(());
                }
                let items = share * length..launch.items.min((share + 1) * length);
                collector.join(share, machine.run(items)?);
            }
        })?;
        Ok(collector.outcome())
    }
}

impl Tape {
    /// Makes sure that the launch has all that the tape will read.
    fn check(&self, launch: &Launch<'_>, arrays: &[&Array]) -> Result<()> {
        let columns = self.columns.iter().map(|column| (column.buffer, column.ty, launch.items));
        let tables = self.tables.iter().map(|&(buffer, ty)| (buffer, ty, launch.items.min(1)));
        for (buffer, ty, least) in columns.chain(tables) {
            if !arrays.get(buffer).is_some_and(|array| array.ty() == ty && array.len() >= least) {
                let message = format!("buffer {buffer} must hold at least {least} of {ty:?}");
                return Err(Error::Device(message));
            }
        }
        let needed = (self.uniforms.len(), self.sinks.bins);
        if launch.uniforms.len() < needed.0 || launch.bins.len() < needed.1 {
            let (uniforms, bins) = needed;
            let message = format!("the kernel needs {uniforms} uniforms and {bins} arrays of bins");
            return Err(Error::Device(message));
        }
        Ok(())
    }

    /// Roughly the additions that a block takes for each item.
    fn work(&self, block: &Block, launch: &Launch<'_>) -> f64 {
        let nested = block.instructions.iter().map(|instruction| match instruction {
            Instruction::When { body, .. } => self.work(body, launch),
            Instruction::Loop { count, body, .. } => {
                let known = match self.uniforms.iter().position(|place| place == count) {
                    Some(uniform) => launch.uniforms[uniform],
                    None if count.is_tile() => 0,
                    None => self.words[count.number()],
                };
                self.work(body, launch) * if known > 0 { known as f64 } else { GUESSED_ROUNDS }
            }
            _ => 0.0,
        });
        (block.weight + self.columns.len() + 1) as f64 + nested.sum::<f64>()
    }

    fn share_length(&self, launch: &Launch<'_>) -> usize {
        let steps = self.walk.as_ref().map_or(0.0, |walk| self.work(&walk.step, launch));
        let wanted = SHARE_WORK + WORK_A_SUM * self.sinks.sums as f64;
        let worthwhile = wanted / (self.work(&self.body, launch) + GUESSED_ROUNDS * steps);
        let most_shares = (WAITING_BYTES / (16 * self.sinks.sums.max(1))).clamp(64, 1024);
        // A share ends by emptying the sums, or by walking with ever fewer lanes. That is spread
        // over several tiles, unless it would leave too few shares for the threads.
        let tiles = if self.walk.is_some() { 32 } else { 4 };
        let efficient = (tiles * self.tile).min(launch.items / 16);
        let length = (worthwhile as usize).max(efficient).max(launch.items.div_ceil(most_shares));
        let unit = if length > self.tile { self.tile } else { self.granule };
        length.max(1).next_multiple_of(unit)
    }
}
