//! The time that the CPU takes for single operations and for typical passes.
//!
//! `cargo bench -p hessia-device --bench tape -- [part of a name]`

use std::time::{Duration, Instant};

use hessia_device::{Cpu, set_threads};
use hessia_kernel::{Array, Buffer, Int, Kernel, Real, Result, Sink, Step, Traced, sum, trace};

const COLUMNS: usize = 9;
const ITEMS: usize = 1 << 21;
const REPEATS: usize = 32;

fn argument(k: usize) -> Real {
    Real::argument(k % 16)
}

/// `REPEATS` applications of `f`, each to the result of the last.
fn repeated<T: Traced>(start: T, f: impl Fn(T, usize) -> T, end: fn(T) -> Real) -> Kernel {
    Kernel::new(&[Sink::Sum(end((0..REPEATS).fold(start, f)).to_f64())])
}

fn gram(rows: &[Real]) -> Sink<Real> {
    Sink::Gram { left: rows.to_vec(), right: rows.to_vec(), lower: true }
}

/// A Gaussian on an exponential, with the sums for a gradient and a Hessian.
fn peak() -> Kernel {
    let (x, p) = (Real::column(0), argument);
    let z = (x - p(0)) * p(1);
    let (square, background) = (z * z, (x * p(2)).exp());
    let signal = (square * -0.5).exp();
    let density = signal * p(3) + background * p(4);
    let (s, b) = (signal * density.recip(), background * density.recip());
    let rows = [s, b, s * z, s * square, b * x];
    let mut sinks = vec![Sink::Sum(density.ln())];
    sinks.extend(rows.map(Sink::Sum));
    let factors = [(3, z), (3, square), (4, x), (2, square * p(5) + p(6))];
    sinks.extend(factors.map(|(row, factor)| Sink::Dot(rows[row], factor)));
    sinks.push(gram(&rows));
    Kernel::new(&sinks).contracted()
}

/// A density that is linear in nine columns.
fn angular() -> Kernel {
    let density: Real = (0..COLUMNS).map(|k| Real::column(k) * argument(k)).sum();
    let rows: Vec<Real> = (0..COLUMNS).map(|k| Real::column(k) * density.recip()).collect();
    let sums = rows.iter().copied().chain([density.ln()]).map(Sink::Sum);
    Kernel::new(&sums.chain([gram(&rows)]).collect::<Vec<_>>()).contracted()
}

/// A hundred operations, a hundred products and twelve rows.
fn many_sums() -> Kernel {
    let mut values = vec![Real::column(0), Real::column(0).sqrt()];
    for k in 0..100 {
        let (a, b) = (values[k + 1], values[k * 7 % (k + 1)]);
        values.push([a * b, a.mul_add(argument(k), b), a - b, b * argument(k)][k % 4]);
    }
    let dots = (0..100).map(|k| Sink::Dot(values[k + 2], values[k / 10]));
    let rows: Vec<Real> = values.iter().copied().step_by(9).collect();
    Kernel::new(&dots.chain([gram(&rows)]).collect::<Vec<_>>())
}

fn quadrature(nodes: Int) -> Kernel {
    let table: Vec<f64> = (0..REPEATS).map(|k| 0.5 + k as f64).collect();
    let term = |i| (Real::table(&table, i) * Real::column(0)).sin() * Real::table(&table, i);
    Kernel::new(&[Sink::Sum(sum(nodes, term))]).contracted()
}

/// Eight states that live for two steps on average.
fn walk() -> Kernel {
    let mut birth = vec![Int::item().to_u32().node()];
    birth.extend((0..7).map(|k| (Real::column(0) * argument(k)).to_f32().node()));
    Kernel::walk(&birth, 100, |_, state| {
        let key = Int::from_node(state[0]);
        let key = (key ^ key >> 15) * 0x846c_a68b + 1;
        let others = state[1..].iter().map(|&x| (Real::from_node(x) * 0.5).node());
        let next = [key.node()].into_iter().chain(others).collect();
        Step { next, alive: key.lt(1 << 31), sinks: Vec::new() }
    })
}

/// Each case's name, the operations that it repeats for an item, its most items and its kernel.
fn cases() -> Vec<(String, usize, usize, Kernel)> {
    let mut cases = Vec::new();
    let mut operation = |name: String, kernel| cases.push((name, REPEATS, 1000, kernel));
    for (ty, x) in [("f64", Real::column(0)), ("f32", Real::column(0).to_f32())] {
        let real: [(&str, &dyn Fn(Real) -> Real); 9] = [
            ("add", &|y| y + x),
            ("horner", &|y| y.mul_add(x, 0.3)),
            ("divide", &|y| x / y),
            ("max, min", &|y| y.max(x * 0.5).min(x)),
            ("add, less, select", &|y| y.lt(0.5).select(x * x, y + x)),
            ("negate, exp", &|y| (-y).exp()),
            ("add, log", &|y| (y + 2.0).ln()),
            ("sin", &|y| y.sin()),
            ("sin, cos, add", &|y| y.sin() + y.cos()),
        ];
        for (name, f) in real {
            operation(format!("{ty} {name}"), repeated(x, |y, _| f(y), |y| y));
        }
    }
    let key = Int::item().to_u32();
    let integer: [(&str, &dyn Fn(Int) -> Int); 5] = [
        ("u32 xor", &|y| y ^ key),
        ("u32 multiply", &|y| y * 0x7feb_352d),
        ("u32 multiply high", &|y| y.mul_high(0xffeb_352d)),
        ("u32 to f32 and back", &|y| y.to_f32().to_u32()),
        ("look up, to u32", &|y| Real::lookup(0, y).to_u32()),
    ];
    for (name, f) in integer {
        operation(name.into(), repeated(key, |y, _| f(y), Int::to_f64));
    }
    operation("quadrature node".into(), quadrature(Int::from(REPEATS as u32)));
    operation("ragged node".into(), quadrature((key & 1) + (REPEATS as u32 - 1)));
    let rows: Vec<Real> = (0..120).map(|k| Real::column(0) + f64::from(k)).collect();
    let passes = [
        ("one sum", ITEMS, Kernel::new(&[Sink::Sum(Real::column(0))])),
        (
            "nine sums",
            ITEMS,
            Kernel::new(&(0..9).map(Real::column).map(Sink::Sum).collect::<Vec<_>>()),
        ),
        ("peak", ITEMS, peak()),
        ("angular", ITEMS, angular()),
        ("many sums", ITEMS / 8, many_sums()),
        ("gram of 120", ITEMS / 64, Kernel::new(&[gram(&rows)])),
        ("walk", ITEMS / 8, walk()),
    ];
    cases.extend(passes.map(|(name, items, kernel)| (name.into(), 1, items, kernel)));
    cases
}

/// The least time that `work` takes, in nanoseconds.
fn best<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while began.elapsed()
        < best.saturating_mul(20).clamp(Duration::from_millis(20), Duration::from_secs(1))
    {
        let start = Instant::now();
        work()?;
        best = best.min(start.elapsed());
    }
    Ok(best.as_secs_f64() * 1e9)
}

fn main() -> Result<()> {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let column = |k| (0..ITEMS).map(move |i| 0.1 + (i * (2 * k + 7) % 1013) as f64 / 1300.0);
    let buffers: Vec<Buffer> =
        (0..COLUMNS).map(|k| Array::F64(column(k).collect()).into()).collect();
    let buffers: Vec<&Buffer> = buffers.iter().collect();
    let arguments: Vec<f64> = (0..16).map(|k| 0.3 + 0.02 * f64::from(k)).collect();
    let cpu = Cpu::new();
    println!(
        "{:22}  load µs  3 items, ns |   ns each: 1000     most  2 threads",
        cpu.instruction_set()
    );
    for (name, repeats, most, kernel) in trace(cases) {
        if !name.contains(&filter) {
            continue;
        }
        let loaded = kernel.load(&cpu)?;
        let time = |items, threads| {
            set_threads(threads)?;
            best(|| loaded.run(items, &arguments, &buffers))
        };
        let each = |items, threads| Ok(time(items, threads)? / (items * repeats) as f64);
        let (load, few) = (best(|| kernel.load(&cpu))? / 1e3, time(3, 1)?);
        print!("{name:22} {load:8.1} {few:12.0} | {:15.3}", each(1000, 1)?);
        if most > 1000 {
            print!(" {:8.3} {:10.3}", each(most, 1)?, each(most, 2)?);
        }
        println!();
    }
    Ok(())
}
