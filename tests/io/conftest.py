import warnings

import pytest

from offpath.errors import OffpathWarning


@pytest.fixture(autouse=True)
def no_unexpected_notes():
    with warnings.catch_warnings():
        warnings.simplefilter("error", OffpathWarning)
        yield


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes, exactly, and returns the path."""

    def save(content, name="tracks.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
