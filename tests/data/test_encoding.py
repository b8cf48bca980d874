import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pandas_causalda.data import encoding


def test_ranks_share_ties_and_centre_missing_values():
    values = np.array([7, np.nan, 1, 7, 9])
    assert encoding.mid_ranks(values).tolist() == [0.5, 0.5, 0.125, 0.5, 0.875]
    np.testing.assert_allclose(
        stats.norm.cdf(encoding.normal_scores(values)), encoding.mid_ranks(values)
    )


def test_standardising_survives_any_unit(rng):
    values = rng.normal(size=50)
    for unit in (1e-200, 1, 1e200):
        np.testing.assert_allclose(encoding.standardised(values * unit), stats.zscore(values))
    assert not encoding.standardised(np.ones(3)).any()


def test_codes_go_by_frequency_and_pool_the_rarest():
    values = np.array([5, np.nan, np.nan, np.nan, 2, 2, 8])
    assert encoding.by_frequency(values).tolist() == [2, 0, 0, 0, 1, 1, 3]
    assert encoding.by_frequency(values, 3).tolist() == [2, 0, 0, 0, 1, 1, 2]
    assert encoding.indicators(np.array([0, 1, 2]), 2).tolist() == [[1, 0], [0, 1], [1, 0]]


def test_orthonormal_terms_drop_what_adds_nothing(rng):
    x, y = rng.normal(size=(2, 50))
    terms = encoding.orthonormal(np.array([x, np.ones(50), 3 * x + 1, x + y]))
    np.testing.assert_allclose(terms @ terms.T / 50, np.eye(2), atol=1e-12)
    np.testing.assert_allclose(terms[0], stats.zscore(x))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 6) | st.sampled_from([-1, 0.5, 1e30]), max_size=12))
def test_a_tally_is_numpys(values):
    values = np.array(values, dtype=float)
    expected = np.unique(values, return_inverse=True, return_counts=True)
    assert [part.tolist() for part in encoding.tally(values)] == [e.tolist() for e in expected]
