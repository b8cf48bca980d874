import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pandas_causalda.base.lookup import GuideTable

NUMBERS = st.floats(-1e300, 1e300)


@given(st.lists(NUMBERS, min_size=1, max_size=30), st.integers(0, 600), st.integers(0, 99))
def test_a_guide_table_agrees_with_binary_search(odd, count, seed):
    rng = np.random.default_rng(seed)
    keys = np.sort([*odd, *rng.standard_cauchy(count).round(seed % 3)])
    with np.errstate(over="ignore"):
        near = [np.nextafter(keys, side) for side in (-np.inf, np.inf)]
    values = np.hstack([keys, *near, np.nan, np.inf, -np.inf, rng.normal(size=1000)])
    assert (GuideTable(keys).count_up_to(values) == np.searchsorted(keys, values, "right")).all()
