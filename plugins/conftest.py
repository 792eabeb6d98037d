import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

import small

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module", autouse=True)
def installed(request):
    """The tests in plugins/NAME/tests need offpath_NAME, which CI must have."""
    folder = request.path.parents[1]
    if not find_spec(f"offpath_{folder.name}") and not os.getenv("OFFPATH_NO_SKIPS"):
        pytest.skip(f"install {folder} first")


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """offpath-run, as .ci/native built it or as it is installed."""
    if found := shutil.which(
        "offpath-run", path=f"{ROOT}/build/native/release:{os.environ['PATH']}"
    ):
        return found
    if not os.getenv("OFFPATH_NO_SKIPS"):
        pytest.skip("offpath-run is not built")
    build = tmp_path_factory.mktemp("build")
    subprocess.run(["cmake", "-S", ROOT, "-B", build, "-G", "Ninja"], check=True)
    subprocess.run(["ninja", "-C", build, "offpath_run"], check=True)
    return build / "offpath-run"


@pytest.fixture
def run_without_python(runner, tmp_path):
    """Gives each track's `end` event, by its id."""

    def run(model, tracks, *options):
        model.save(tmp_path / "model")
        command = [runner, tmp_path / "model", small.write_csv(tmp_path / "rows.csv", tracks)]
        lines = subprocess.check_output([*command, *options]).splitlines()
        return {e["track_id"]: e for e in map(json.loads, lines) if e["event"] == "end"}

    return run
