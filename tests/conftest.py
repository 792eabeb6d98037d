import pytest
from hypothesis import settings

from benchmarks.measure import SCENES, SHARED
from offpath import _core

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--scenes", default=SCENES, help="the folder of real scenes")
    parser.addoption("--formats", default=SHARED / "formats", help="the folder of format samples")


def shared_folder(request, option):
    folder = request.config.rootpath / request.config.getoption(option)
    if not folder.is_dir():
        pytest.skip(f"there is no folder {folder}")
    return folder


@pytest.fixture(scope="session")
def scenes(request):
    return shared_folder(request, "--scenes")


@pytest.fixture(scope="session")
def formats(request):
    return shared_folder(request, "--formats")


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request):
    """Runs a test on each instruction set that this processor has."""
    before = _core.instruction_set()
    _core.use_instruction_set(request.param)
    yield request.param
    _core.use_instruction_set(before)
