"""The `peak` fit through Rust, Python and the command line."""

import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import with_hessia
import workloads

import hessia as hs

ROOT = Path(__file__).resolve().parent.parent

JOB = """
data.file = "peak.npz"
observables.x.range = [5, 7]
model.pdf = "Sum([Gaussian(x, mu, sigma), Exponential(x, slope)], yields=[nsig, nbkg])"
[parameters]
"""


def rust(workload: workloads.Workload, folder: Path) -> str:
    if shutil.which("cargo") is None:
        return ""
    workload.data.astype("<f8").tofile(folder / "peak.f64")
    command = ["cargo", "bench", "-q", "--workspace", "--bench", "peak", "--", folder / "peak.f64"]
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def python(workload: workloads.Workload) -> str:
    def build_and_fit() -> hs.Result:
        return with_hessia.prepare(workload, "cpu")()

    times = timeit.repeat(build_and_fit, number=1, repeat=5)
    return f"{1e3 * min(times):.1f}"


def command_line(workload: workloads.Workload, folder: Path) -> str:
    hs.write(folder / "peak.npz", {"x": workload.data[0]})
    starts = (
        f"{p.name} = {{ value = {p.start}, limits = [{p.lower}, {p.upper}] }}"
        for p in workload.parameters
    )
    (folder / "peak.toml").write_text(JOB + "\n".join(starts))
    command = [sys.executable, "-m", "hessia", "fit", folder / "peak.toml", "--threads", "1"]
    times = timeit.repeat(lambda: subprocess.check_output(command), number=1, repeat=5)
    return f"{1e3 * min(times):.0f}"


def table() -> Iterator[list[str]]:
    """Building and fitting `peak` on one thread, in ms. The command also starts and reads."""
    hs.set_threads(1)
    yield ["Events", "Rust", "Python", "`hessia fit`"]
    for events in (3_000, 3_000_000):
        workload = workloads.peak(events, seed=7)
        with tempfile.TemporaryDirectory() as name:
            times = [
                rust(workload, Path(name)),
                python(workload),
                command_line(workload, Path(name)),
            ]
        yield [f"{events:,}", *times]
