"""Tests of what plain CMake builds. .ci/native makes the builds and runs these."""

import os
from pathlib import Path

import pytest

from embedding.deployment import prepare

collect_ignore_glob = [] if "OFFPATH_NATIVE" in os.environ else ["test_*.py"]


@pytest.fixture(scope="session")
def builds():
    return Path(os.environ["OFFPATH_NATIVE"])


@pytest.fixture(scope="session")
def deployed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployed")
    prepare(folder)
    return folder
