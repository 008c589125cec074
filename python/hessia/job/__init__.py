"""Job files: a fit written in TOML.

`document` reads the file into `Section`s, which check keys and types. `symbols` makes the
parameters and observables, `data` describes the files, and each kind of model in `models` makes a
cost of them. `loading` joins these into a `Job`, and checks it all before any data are read.
"""

from hessia.job.loading import Job, Part, load_job

__all__ = ["Job", "Part", "load_job"]
