import sys
import textwrap

import pytest

from offpath import lobby


@pytest.fixture(scope="session")
def crowd():
    """Few enough normal tracks for many fits."""
    return lobby.simulate(110, seed=3)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a one-module package with an entry point on the path, laid out as pip would."""
    modules = []

    def write(package, source, version="1.0"):
        module, folder = package.replace("-", "_"), tmp_path / f"{package}-{version}"
        info = folder / f"{module}-{version}.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
        (info / "entry_points.txt").write_text(f"[offpath]\n{module} = {module}\n")
        (folder / f"{module}.py").write_text(textwrap.dedent(source).lstrip())
        monkeypatch.syspath_prepend(folder)
        modules.append(module)
        return folder / f"{module}.py"

    yield write
    for module in modules:
        sys.modules.pop(module, None)
