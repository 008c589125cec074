"""Files of each format version open whole. Those in `stored/` are never changed."""

import json
import shutil
from pathlib import Path

import hessia as hs
from hessia.cli import main

STORED = Path(__file__).with_name("stored")


def test_a_result_of_version_1_loses_nothing():
    path = STORED / "result-1.json"
    again = json.loads(hs.Result.load(path).to_json())
    for key, value in json.loads(path.read_text()).items():
        assert key == "version" or again[key] == value, key


def test_a_job_of_version_1_runs(tmp_path):
    job = str(shutil.copy(STORED / "job-1.toml", tmp_path))
    assert main(["sample", job]) == 0
    assert main(["fit", job, "--json", str(tmp_path / "result.json")]) == 0
    result = hs.Result.load(tmp_path / "result.json")
    assert abs(result.values["nsig"] - 4000) < 4 * result.errors["nsig"]
