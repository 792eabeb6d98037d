"""What `offpath plugins new` writes must install, pass its own tests and do as its README says."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import offpath
from offpath.cli import main
from offpath.cli.plugins import KINDS
from offpath.plugins.registry import HOOKS

PLUGINS = Path(__file__).parents[2] / "plugins"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """One of each kind, installed into `site`."""
    root = tmp_path_factory.mktemp("packages")
    for kind in KINDS:
        assert (
            main(["plugins", "new", f"my-{kind}", "--kind", kind, "--folder", str(root / kind)])
            == 0
        )
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", root / "site", *(root / kind for kind in KINDS)], check=True)
    return root


def test_there_is_one_for_every_kind():
    assert {kind.replace("-", "_") for kind in KINDS} == {*HOOKS, "native_detector"}


def test_each_package_passes_its_own_tests(packages):
    path = os.pathsep.join(filter(None, [str(packages / "site"), os.getenv("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-v", *KINDS],
        cwd=packages,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("::test_it_keeps_the_contract PASSED") == len(KINDS)


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind not in ("reader", "source", "transport", "sink")]
)
def test_the_pipeline_in_each_readme_uses_the_plugin(packages, kind, monkeypatch):
    monkeypatch.syspath_prepend(packages / "site")
    text = re.search(r"```yaml\n(.*?)```", (packages / kind / "README.md").read_text(), re.S)[1]
    used = offpath.load_pipeline(yaml.safe_load(text)).components()
    assert f"my-{kind}" in [component.name for component in used]


def test_no_plugin_would_fetch_offpath_from_an_index(packages):
    for path in [*packages.glob("*/pyproject.toml"), *PLUGINS.glob("*/pyproject.toml")]:
        project = tomllib.loads(path.read_text())
        needed = project["project"]["dependencies"] + project["build-system"]["requires"]
        assert not [name for name in needed if name.startswith("offpath")], path


def test_the_folder_is_named_for_the_plugin_and_is_never_written_over(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["plugins", "new", "grid", "--kind", "scene_learner"]) == 0
    Path("grid/README.md").write_text("mine")
    assert main(["plugins", "new", "grid"]) == 2
    assert "grid already exists" in capsys.readouterr().err
    assert Path("grid/README.md").read_text() == "mine"


@pytest.mark.parametrize("name", ["../up", "Tail Gating", "2nd", "a_", "x" * 61, "flow"])
def test_a_name_that_would_not_work_is_refused(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["plugins", "new", name]) == 2
    assert f'"{name}"' in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
