//! A GPU as a [`Device`]: its buffers, its queues and its compiled programs.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::{cast_slice, cast_slice_mut};
use hessia_kernel::{
    Array, Buffer, Device, Error, Executable, Launch, Outcome, Program, Result, Type,
};

use super::cache::DiskCache;
use super::check_process;
use super::driver::{Driver, Place};
use super::generate::{Layout, generate, size_of_type};
use super::launch::{self, Lane};
use super::pace::Work;

/// How many compiled programs are kept when nothing else holds them.
const REMEMBERED: usize = 128;

pub(super) struct Gpu<D: Driver> {
    card: Arc<Card<D>>,
    disk: DiskCache,
    /// The most recently used comes last.
    remembered: Mutex<Vec<Arc<Compiled<D>>>>,
}

/// What a device shares with its buffers and executables.
pub(super) struct Card<D: Driver> {
    name: String,
    idle: Mutex<Vec<Lane<D>>>,
    pub(super) driver: D,
}

/// The storage of a [`Buffer`].
struct Stored<D: Driver> {
    memory: D::Memory,
    card: Arc<Card<D>>,
}

pub(super) struct Compiled<D: Driver> {
    program: Program,
    pub(super) layout: Layout,
    pub(super) work: Work,
    pub(super) module: D::Module,
    pub(super) card: Arc<Card<D>>,
}

struct Handle<D: Driver>(Arc<Compiled<D>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<D: Driver> Card<D> {
    /// Runs `work` on a lane that no other thread has. A lane on which work fails is not reused.
    fn on_lane<T>(&self, work: impl FnOnce(&mut Lane<D>) -> Result<T>) -> Result<T> {
        check_process()?;
        let idle = lock(&self.idle).pop();
        let mut lane = idle.map_or_else(|| Lane::new(&self.driver), Ok)?;
        let result = work(&mut lane)?;
        lane.trim();
        lock(&self.idle).push(lane);
        Ok(result)
    }

    /// A buffer that holds anything.
    pub(super) fn buffer(self: &Arc<Self>, ty: Type, len: usize) -> Result<Buffer> {
        let bytes = len.max(1).saturating_mul(size_of_type(ty));
        let memory = self.driver.allocate(bytes, Place::Device)?;
        Ok(Buffer::new(ty, len, Stored { memory, card: self.clone() }))
    }

    pub(super) fn memory<'a>(&self, buffer: &'a Buffer) -> Result<&'a D::Memory> {
        match buffer.storage::<Stored<D>>() {
            Some(stored) if std::ptr::eq(&*stored.card, self) => Ok(&stored.memory),
            _ => Err(Error::Device(format!("a buffer is on another device than {}", self.name))),
        }
    }
}

impl<D: Driver> Gpu<D> {
    pub(super) fn new(name: String, driver: D) -> Self {
        let card = Arc::new(Card { name, driver, idle: Mutex::default() });
        Self { card, disk: DiskCache::new(), remembered: Mutex::default() }
    }

    fn recall(&self, program: &Program) -> Option<Arc<Compiled<D>>> {
        let mut remembered = lock(&self.remembered);
        let position = remembered.iter().rposition(|compiled| compiled.program == *program)?;
        remembered[position..].rotate_left(1);
        remembered.last().cloned()
    }

    fn module(&self, source: &str) -> Result<D::Module> {
        let driver = &self.card.driver;
        let key = format!("{}\n{source}", driver.traits().identity);
        // SAFETY: the binary was stored below, under a key that holds the device's identity, and
        // the cache has checked both the key and a checksum.
        let cached = self.disk.get(&key).and_then(|binary| unsafe { driver.load(&binary) }.ok());
        if let Some(module) = cached {
            return Ok(module);
        }
        let (module, binary) = driver.build(source)?;
        if let Some(binary) = binary {
            self.disk.put(&key, &binary);
        }
        Ok(module)
    }
}

impl<D: Driver> Device for Gpu<D> {
    fn name(&self) -> String {
        self.card.name.clone()
    }

    fn upload(&self, array: Array) -> Result<Buffer> {
        let bytes: &[u8] = match &array {
            Array::F64(values) => cast_slice(values),
            Array::F32(values) => cast_slice(values),
            Array::U32(values) => cast_slice(values),
            Array::U64(values) => cast_slice(values),
        };
        let card = &self.card;
        card.on_lane(|lane| {
            let buffer = card.buffer(array.ty(), array.len())?;
            if !bytes.is_empty() {
                card.driver.write(&lane.queue, card.memory(&buffer)?, bytes)?;
                card.driver.wait(&lane.queue)?;
            }
            Ok(buffer)
        })
    }

    fn download<'a>(&self, buffer: &'a Buffer) -> Result<Cow<'a, Array>> {
        let (memory, len) = (self.card.memory(buffer)?, buffer.len());
        let mut array = match buffer.ty() {
            Type::F64 => Array::F64(vec![0.0; len]),
            Type::F32 => Array::F32(vec![0.0; len]),
            Type::U32 => Array::U32(vec![0; len]),
            Type::U64 | Type::Bool => Array::U64(vec![0; len]),
        };
        let bytes: &mut [u8] = match &mut array {
            Array::F64(values) => cast_slice_mut(values),
            Array::F32(values) => cast_slice_mut(values),
            Array::U32(values) => cast_slice_mut(values),
            Array::U64(values) => cast_slice_mut(values),
        };
        if len > 0 {
            self.card.on_lane(|lane| self.card.driver.read(&lane.queue, memory, bytes))?;
        }
        Ok(Cow::Owned(array))
    }

    fn compile(&self, program: &Program) -> Result<Box<dyn Executable>> {
        check_process()?;
        if let Some(compiled) = self.recall(program) {
            return Ok(Box::new(Handle(compiled)));
        }
        let (source, layout) = generate(program, self.card.driver.traits().target)?;
        let compiled = Arc::new(Compiled {
            program: program.clone(),
            layout,
            work: Work::of(program),
            module: self.module(&source)?,
            card: self.card.clone(),
        });
        let mut remembered = lock(&self.remembered);
        if remembered.len() == REMEMBERED {
            remembered.remove(0);
        }
        remembered.push(compiled.clone());
        Ok(Box::new(Handle(compiled)))
    }

    fn load_cost(&self) -> f64 {
        self.card.driver.traits().load_cost
    }
}

impl<D: Driver> Executable for Handle<D> {
    fn run(&self, launch: &Launch<'_>) -> Result<Outcome> {
        self.0.card.on_lane(|lane| launch::run(&self.0, lane, launch))
    }
}
