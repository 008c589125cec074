"""Job files: a fit written in TOML.

`document` reads the file into `Section`s, which check keys and types. `symbols` makes the
parameters and observables, `data` describes the files, and each of the `kinds` of model makes a
cost of them. `loading` joins these into a `Job`, and checks it all before any data are read.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hessia.job.loading import Job


def load_job(path: str | os.PathLike[str]) -> "Job":
    """Read and check a job file. `hs.fit(job.cost())` reads its data and runs it."""
    # Most users of the package never need the reader, so they do not wait for its import.
    from hessia.job.loading import read_job

    return read_job(path)
