//! One run of a compiled program: its memory, its slices, and what they leave.

#![allow(unsafe_code)]

use std::ops::Range;
use std::time::Instant;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use hessia_kernel::{Array, Error, Launch, Outcome, Result, watch};

use super::device::Compiled;
use super::driver::{Call, Driver, Entry, Place};
use super::generate::{Layout, TEAM, row_length};
use super::lists;
use super::pace::Pace;

/// The most bytes of the host's memory that a lane keeps between runs.
const KEPT_HOST_BYTES: usize = 32 << 20;
/// The most bytes that a piece of scratch memory takes unasked. Up to twice that is kept.
const SCRATCH_BYTES: usize = 256 << 20;
/// The most items in a slice that appends. It bounds the memory, and fits a row's key.
const LIST_ITEMS: usize = 1 << 24;

/// Memory that grows on demand.
struct Scratch<D: Driver> {
    memory: Option<D::Memory>,
    bytes: usize,
}

impl<D: Driver> Scratch<D> {
    const EMPTY: Self = Self { memory: None, bytes: 0 };

    /// Makes room for `bytes`. What was there may be lost.
    fn reserve(&mut self, driver: &D, bytes: usize, place: Place) -> Result<()> {
        if self.memory.is_none() || self.bytes < bytes {
            *self = Self::EMPTY;
            let bytes = bytes.saturating_add(bytes / 8).max(4096);
            *self = Self { memory: Some(driver.allocate(bytes, place)?), bytes };
        }
        Ok(())
    }

    fn memory(&self) -> &D::Memory {
        self.memory.as_ref().expect("it has been reserved")
    }
}

/// A queue with its scratch memory, which outlives a run so that the next allocates nothing.
/// The kernel's parameters of the same names say what each piece holds.
pub(super) struct Lane<D: Driver> {
    pub(super) queue: D::Queue,
    ticket: D::Memory,
    far: Scratch<D>,
    counters: Scratch<D>,
    stage: Scratch<D>,
    partials: Scratch<D>,
    sums: Scratch<D>,
    lists: Vec<Scratch<D>>,
    /// Receives the rows of a list. Copying into fresh pages would take five times as long.
    rows: Vec<u32>,
}

impl<D: Driver> Lane<D> {
    pub(super) fn new(driver: &D) -> Result<Self> {
        let (queue, ticket) = (driver.queue()?, driver.allocate(4, Place::Device)?);
        driver.clear(&queue, &ticket, 4)?;
        let [far, counters, stage, partials, sums] = [(); 5].map(|()| Scratch::EMPTY);
        Ok(Self {
            queue,
            ticket,
            far,
            counters,
            stage,
            partials,
            sums,
            lists: Vec::new(),
            rows: Vec::new(),
        })
    }

    /// Gives back the memory that an unusual run needed.
    pub(super) fn trim(&mut self) {
        if 4 * self.rows.len() > KEPT_HOST_BYTES {
            self.rows = Vec::new();
        }
        let fixed = [&mut self.counters, &mut self.stage, &mut self.partials];
        for scratch in fixed.into_iter().chain(&mut self.lists) {
            if scratch.bytes > 2 * SCRATCH_BYTES {
                *scratch = Scratch::EMPTY;
            }
        }
    }
}

/// A sum, and the rounding error that it has shed.
#[derive(Clone, Copy, Default)]
struct Compensated(f64, f64);

impl Compensated {
    fn add(&mut self, term: f64) {
        let total = self.0 + term;
        if total.is_finite() {
            let kept = total - self.0;
            self.1 += (self.0 - (total - kept)) + (term - kept);
        }
        self.0 = total;
    }
}

struct Run<'a, D: Driver> {
    compiled: &'a Compiled<D>,
    driver: &'a D,
    layout: &'a Layout,
    lane: &'a mut Lane<D>,
    launch: &'a Launch<'a>,
    /// The buffers that the kernel reads, then those that it stores to.
    buffers: Vec<&'a D::Memory>,
    /// The blocks of a full grid.
    blocks: usize,
}

pub(super) fn run<D: Driver>(
    compiled: &Compiled<D>,
    lane: &mut Lane<D>,
    launch: &Launch<'_>,
) -> Result<Outcome> {
    let (card, layout) = (&compiled.card, &compiled.layout);
    if launch.uniforms.len() < layout.uniforms || launch.bins.len() < layout.bins {
        return Err(Error::Device("a launch lacks uniforms, or the lengths of its bins".into()));
    }
    let mut buffers = Vec::new();
    for input in &layout.inputs {
        let least = if input.is_column { launch.items } else { launch.items.min(1) };
        let buffer = launch.buffers.get(input.number);
        let buffer = buffer.filter(|buffer| buffer.ty() == input.ty && buffer.len() >= least);
        let misfit = || format!("buffer {} is missing or does not fit the kernel", input.number);
        buffers.push(card.memory(buffer.ok_or_else(|| Error::Device(misfit()))?)?);
    }
    let stores = layout.stores.iter().map(|&ty| card.buffer(ty, launch.items));
    let stores = stores.collect::<Result<Vec<_>>>()?;
    for store in &stores {
        buffers.push(card.memory(store)?);
    }
    let (driver, traits) = (&card.driver, card.driver.traits());
    let scratch = 8 * (layout.sums.staged * traits.target.block).max(layout.sums.slots());
    let resident = traits.units * driver.occupancy(&compiled.module);
    let blocks = resident.min(SCRATCH_BYTES / scratch.max(1)).max(1);
    let outcome = Run { compiled, driver, layout, lane, launch, buffers, blocks }.collect()?;
    Ok(Outcome { stores, ..outcome })
}

impl<D: Driver> Run<'_, D> {
    fn collect(mut self) -> Result<Outcome> {
        let (layout, items) = (self.layout, self.launch.items);
        self.reserve()?;
        let mut sums = vec![Compensated::default(); layout.sums.places.len()];
        let empty = |&ty| Array::from_words(ty, std::iter::empty());
        let mut lists: Vec<Vec<_>> =
            layout.lists.iter().map(|types| types.iter().map(empty).collect()).collect();
        let (mut pace, mut first) = (self.pace(), 0);
        while first < items {
            watch::check()?;
            let (slice, begun) = (first..items.min(first + pace.items()), Instant::now());
            first = slice.end;
            self.start(&slice, true)?;
            if sums.is_empty() {
                self.driver.wait(&self.lane.queue)?;
                pace.took(begun.elapsed().as_secs_f64());
            } else {
                let slots: Vec<f64> = self.read(&self.lane.sums, layout.sums.slots())?;
                sums.iter_mut().zip(&layout.sums.places).for_each(|(sum, &k)| sum.add(slots[k]));
                if let Some(slot) = layout.sums.work {
                    pace.counted(slots[slot]);
                }
            }
            self.append(&slice, &mut lists)?;
        }
        let sums = sums.iter().map(|sum| sum.0 + sum.1).collect();
        Ok(Outcome { sums, stores: Vec::new(), bins: self.bins()?, lists })
    }

    fn pace(&self) -> Pace {
        let traits = self.driver.traits();
        let threads = self.blocks * traits.target.block;
        let mut most = threads.saturating_mul(self.layout.sums.most_rounds());
        if !self.layout.lists.is_empty() {
            most = most.min(LIST_ITEMS);
        }
        let mut pace = Pace::new(traits.units, traits.is_cpu, threads, most);
        pace.expect(&self.compiled.work, self.launch.uniforms);
        pace
    }

    fn bin_lengths(&self) -> &[usize] {
        &self.launch.bins[..self.layout.bins]
    }

    /// The length of `counters`.
    fn counters(&self) -> usize {
        self.bin_lengths().iter().fold(self.layout.lists.len(), |sum, &n| sum.saturating_add(n))
    }

    fn grid(&self, items: usize) -> usize {
        self.blocks.min(items.div_ceil(self.driver.traits().target.block))
    }

    fn reserve(&mut self) -> Result<()> {
        let (driver, layout, items) = (self.driver, self.layout, self.launch.items);
        let (blocks, counters) = (self.grid(items), self.counters().saturating_mul(8));
        let (lane, threads) = (&mut *self.lane, blocks * driver.traits().target.block);
        lane.far.reserve(driver, 8 * (layout.words() - layout.near), Place::Device)?;
        lane.counters.reserve(driver, counters, Place::Device)?;
        lane.stage.reserve(driver, 8 * threads * layout.sums.staged, Place::Device)?;
        lane.partials.reserve(driver, 8 * blocks * layout.sums.slots(), Place::Device)?;
        lane.sums.reserve(driver, 8 * layout.sums.slots(), Place::Host)?;
        lane.lists.resize_with(lane.lists.len().max(layout.lists.len()), || Scratch::EMPTY);
        for (list, types) in lane.lists.iter_mut().zip(&layout.lists) {
            let one_each = 4 * row_length(types) * items.min(LIST_ITEMS);
            list.reserve(driver, one_each.min(SCRATCH_BYTES), Place::Device)?;
        }
        if layout.bins > 0 {
            driver.clear(&lane.queue, lane.counters.memory(), counters)?;
        }
        Ok(())
    }

    /// The rows that each list has room for.
    fn capacities(&self) -> impl Iterator<Item = usize> {
        let lists = self.lane.lists.iter().zip(&self.layout.lists);
        lists.map(|(list, types)| list.bytes / (4 * row_length(types)))
    }

    /// Queues the kernel for `slice`. Unless `binning`, the arrays of bins seem empty to it.
    fn start(&self, slice: &Range<usize>, binning: bool) -> Result<()> {
        let (driver, layout, lane) = (self.driver, self.layout, &*self.lane);
        let words = layout.pack(slice, self.launch, binning, self.capacities());
        let (near, far) = words.split_at(layout.near);
        if !far.is_empty() {
            driver.write(&lane.queue, lane.far.memory(), cast_slice(far))?;
        }
        if !layout.lists.is_empty() {
            driver.clear(&lane.queue, lane.counters.memory(), 8 * layout.lists.len())?;
        }
        let scratch = [&lane.far, &lane.counters, &lane.stage, &lane.partials, &lane.sums];
        let memories: Vec<&D::Memory> = (scratch.into_iter().map(Scratch::memory))
            .chain([&lane.ticket])
            .chain(self.buffers.iter().copied())
            .chain(lane.lists[..layout.lists.len()].iter().map(Scratch::memory))
            .collect();
        let (module, blocks) = (&self.compiled.module, self.grid(slice.len()));
        let call = Call { entry: Entry::Run, blocks, words: near, memories: &memories };
        // SAFETY: the parameters are in the order of `Layout::parameters`. `run` has checked each
        // input's type and length and made the stores, `reserve` has sized the scratch memory for
        // a grid at least as large, and the kernel bounds every other index by `words`. Drivers
        // put off freeing memory until the work queued on it has ended.
        unsafe { driver.start(&lane.queue, module, &call)? };
        if layout.sums.needs_finish() {
            let call = Call {
                entry: Entry::Finish,
                blocks: layout.sums.slots() / TEAM,
                words: &[blocks as u64],
                memories: &[lane.partials.memory(), lane.sums.memory()],
            };
            // SAFETY: it reads the slots of `blocks` blocks, and writes one group a block.
            unsafe { driver.start(&lane.queue, module, &call)? };
        }
        Ok(())
    }

    fn read<T: Pod>(&self, scratch: &Scratch<D>, count: usize) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(count);
        self.driver.read(&self.lane.queue, scratch.memory(), cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// Adds the rows of the slice that has just run. If some did not fit, it runs again first.
    fn append(&mut self, slice: &Range<usize>, lists: &mut [Vec<Array>]) -> Result<()> {
        if lists.is_empty() {
            return Ok(());
        }
        let (driver, layout) = (self.driver, self.layout);
        let cursors: Vec<u64> = self.read(&self.lane.counters, layout.lists.len())?;
        let counts = || cursors.iter().map(|&count| count as usize);
        if counts().any(|count| u32::try_from(count).is_err()) {
            return Err(Error::Device("a list has too many rows. Run fewer items at once.".into()));
        }
        if counts().zip(self.capacities()).any(|(count, capacity)| count > capacity) {
            for ((list, types), count) in
                self.lane.lists.iter_mut().zip(&layout.lists).zip(counts())
            {
                list.reserve(driver, 4 * row_length(types) * count, Place::Device)?;
            }
            watch::check()?;
            self.start(slice, false)?;
        }
        for (k, (types, count)) in layout.lists.iter().zip(counts()).enumerate() {
            let (lane, length) = (&mut *self.lane, count * row_length(types));
            if lane.rows.len() < length {
                lane.rows = vec![0; length + length / 8];
            }
            if count > 0 {
                let rows = &mut lane.rows[..length];
                driver.read(&lane.queue, lane.lists[k].memory(), cast_slice_mut(rows))?;
                lists::extend(&mut lists[k], types, rows, slice.len());
            }
        }
        Ok(())
    }

    fn bins(&self) -> Result<Vec<Vec<u64>>> {
        if self.layout.bins == 0 {
            return Ok(Vec::new());
        }
        let counters: Vec<u64> = self.read(&self.lane.counters, self.counters())?;
        let mut rest = counters.into_iter().skip(self.layout.lists.len());
        Ok(self.bin_lengths().iter().map(|&n| rest.by_ref().take(n).collect()).collect())
    }
}
