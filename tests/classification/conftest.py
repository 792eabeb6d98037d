import numpy as np
import pytest

import offpath
from classification.simulated import mall


@pytest.fixture(scope="session")
def shoppers():
    return mall(50, np.random.default_rng(0))


@pytest.fixture(scope="session")
def strangers():
    return mall(200, np.random.default_rng(1))


@pytest.fixture(scope="session")
def published(shoppers):
    return offpath.fit(shoppers, "vector-fields")


@pytest.fixture(scope="session")
def ensemble(shoppers):
    return offpath.fit(shoppers, {"classifier": {"use": "ensemble"}})


@pytest.fixture(params=["published", "ensemble"])
def model(request):
    return request.getfixturevalue(request.param)
