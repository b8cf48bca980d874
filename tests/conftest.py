import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import pandas_causalda as cda

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def skip_unless_ci(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        skip_unless_ci("the public tables are not in ../shared/data")
    return DATA


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture
def weeks():
    return cda.datasets.marketing()
