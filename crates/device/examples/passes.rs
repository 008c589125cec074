//! Times passes of the kinds that fits make, launch and copy back included.
//!
//! `cargo run --release -p hessia-device --example passes -- cuda 4000 1e6 1e7`
//!
//! With `registers` for a device, it prints NVRTC's report on each kernel, and needs no GPU.

use std::time::Instant;

use hessia_device::{Choice, compile_for_cuda};
use hessia_kernel::{Array, Buffer, Int, Kernel, Real, Result, Sink, Step, Traced, trace};

const COLUMNS: usize = 9;

/// The sums of a likelihood with `dots` further products and a Gram matrix of `rows` rows.
fn likelihood(dots: usize, rows: usize) -> Kernel {
    let (x, p) = (Real::column(0), Real::argument);
    let z = (x - p(0)) * p(1);
    let (peak, background) = ((z * z * -0.5).exp(), (x * p(2)).exp());
    let density = peak * p(3) + background * p(4);
    let weight = density.recip();
    let mut terms = vec![peak * weight, background * weight];
    for k in 0..rows.max(14) {
        terms.push(terms[k] * if k % 2 == 0 { z } else { x });
    }
    let mut sinks = vec![Sink::Sum(density.ln())];
    sinks.extend((0..dots).map(|k| Sink::Dot(terms[k % 10], terms[4 + k / 10])));
    terms.truncate(rows);
    sinks.push(Sink::Gram { left: terms.clone(), right: terms, lower: true });
    Kernel::new(&sinks).contracted()
}

/// A density that is linear in stored columns.
fn linear() -> Kernel {
    let density: Real = (0..COLUMNS).map(|k| Real::column(k) * Real::argument(k)).sum();
    let rows: Vec<Real> = (0..COLUMNS).map(|k| Real::column(k) * density.recip()).collect();
    let mut sinks: Vec<_> = rows.iter().copied().chain([density.ln()]).map(Sink::Sum).collect();
    sinks.push(Sink::Gram { left: rows.clone(), right: rows, lower: true });
    Kernel::new(&sinks).contracted()
}

/// Walks of 25 steps on average, of which one in `rarity`, a power of two, leaves a row in a list.
fn walk(rarity: u32) -> Kernel {
    Kernel::walk(&[Real::column(0).to_bits().node()], 1000, |number, state| {
        let random = Int::from_node(state[0]) * Int::wide(0x5851_f42d_4c95_7f2d) + 1;
        let alive = (random >> 56).ge(10);
        let when = !alive & (Int::item() & (rarity - 1)).equals(0);
        let row = vec![number.node(), random.to_f32().node()];
        let sinks = vec![Sink::Append { when: when.node(), row }];
        Step { next: vec![random.node()], alive, sinks }
    })
}

/// The median, in milliseconds.
fn time(mut pass: impl FnMut() -> Result<()>) -> Result<f64> {
    let (begun, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || begun.elapsed().as_secs_f64() < 0.05 {
        let start = Instant::now();
        pass()?;
        times.push(1e3 * start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn main() -> Result<()> {
    let kernels = [
        ("30 sums", trace(|| likelihood(14, 5))),
        ("179 sums", trace(|| likelihood(100, 12))),
        ("9 columns", trace(linear)),
        ("Gram of 40", trace(|| likelihood(0, 40))),
        ("Gram of 120", trace(|| likelihood(0, 120))),
        ("walk", trace(|| walk(1 << 20))),
        ("walk, hits", trace(|| walk(8))),
    ];
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().unwrap_or("cpu".into());
    if name == "registers" {
        for (label, kernel) in &kernels {
            println!("{label}\n{}", compile_for_cuda(kernel.program())?);
        }
        return Ok(());
    }
    let sizes = arguments.map(|size| size.parse::<f64>().expect("a number of items") as usize);
    let sizes: Vec<usize> = sizes.collect();
    let items = sizes.iter().copied().max().unwrap_or(0);

    let start = Instant::now();
    let device = name.parse::<Choice>()?.open(0.0)?;
    println!("{} opened in {:.0?}", device.name(), start.elapsed());
    let fill = trace(|| {
        let turns = Int::item().to_f64() * Real::argument(0);
        Kernel::new(&[Sink::Store(turns - turns.floor() + 0.1)])
    });
    let fill = fill.load(&*device)?;
    let column = |k| Ok(fill.run(items, &[(k as f64 + 0.3).sqrt()], &[])?.stores.remove(0));
    let columns = (0..COLUMNS).map(column).collect::<Result<Vec<Buffer>>>()?;
    let start = Instant::now();
    let array: Array = device.download(&columns[0])?.into_owned();
    let (download, start) = (start.elapsed(), Instant::now());
    device.upload(array)?;
    println!("{items} values: download {download:.1?}, upload {:.1?}", start.elapsed());

    let columns: Vec<&Buffer> = columns.iter().collect();
    let parameters = [0.5, 3.0, -0.7, 0.4, 0.6, 0.2, 0.3, 0.8, 0.9];
    println!("{:12} {:>9} {:>9}  ms for {sizes:?} items", "", "load", "again");
    for (label, kernel) in &kernels {
        let start = Instant::now();
        let loaded = kernel.load(&*device)?;
        let first = start.elapsed();
        let again = time(|| kernel.load(&*device).map(drop))?;
        print!("{label:12} {first:9.1?} {again:7.3}ms");
        for &items in &sizes {
            print!(" {:10.4}", time(|| loaded.run(items, &parameters, &columns).map(drop))?);
        }
        println!();
    }
    Ok(())
}
