"""Instrumental variables, against known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pandas_causalda as cda
from benchmarks.effects.assumption_worlds import INSTRUMENTS, encouraged, instrumented
from pandas_causalda.effects.instrumental.likelihood_ratio import invert
from tests.effects.asking import OFF, ON, ask, assert_finds


def by_iv(df, do=ON, versus=OFF, **options):
    return ask(df, do, versus, method="iv", **options)


def test_a_strong_instrument_gives_two_stage_least_squares(rng):
    df = instrumented(rng, 2000)
    result = by_iv(df)
    slope = df.y.cov(df.z0) / df.t.cov(df.z0)
    error = (df.y - slope * df.t).std() * df.z0.std() / abs(df.t.cov(df.z0)) / 2000**0.5
    assert result.estimate == pytest.approx(slope)
    assert result.std_error == pytest.approx(error, rel=0.05)
    assert (result.instruments, result.adjusted_for) == (("z0",), ())
    assert "only through 't'" in repr(result)
    assert by_iv(df, {"t": cda.Shift(-0.25)}, None).estimate == pytest.approx(-slope / 4)
    with pytest.raises(ValueError, match="already allows"):
        result.sensitivity()


@pytest.mark.parametrize(
    ("world", "within"),
    [("conditional, curved", 0.3), ("flags", 0.4), ("interaction", 0.12), ("20 judges", 0.9)],
)
def test_other_instruments(rng, world, within):
    assert_finds(by_iv(INSTRUMENTS[world](rng, 2000)), 1, within)


def test_an_instrument_that_is_assigned_by_region_clusters_the_interval(rng):
    df = INSTRUMENTS["assigned to 30 regions"](rng, 1500)
    result = by_iv(df)
    assert "instrument never varies within 'region'" in repr(result)
    assert result.std_error > 2 * by_iv(df.drop(columns="region")).std_error


@pytest.mark.parametrize("count", [1, 4])
def test_the_test_keeps_its_size_when_instruments_are_weak(rng, count):
    covered = []
    for _ in range(60):
        z, (u, noise) = rng.normal(size=(200, count)), rng.normal(size=(2, 200, 1))
        t = 0.1 * z.sum(axis=1, keepdims=True) + u
        _, low, high = invert(z * (u + noise / 4), z * t, 1)
        covered.append(low < 0 < high)
    assert np.mean(covered) > 0.87


def test_an_instrument_that_does_nothing_gives_no_bounds(rng):
    df = instrumented(rng, 500)
    df["z0"] -= df.z0.cov(df.t) / df.t.var() * df.t * 0.99
    with pytest.warns(cda.CausalWarning, match="any effect is possible"):
        result = by_iv(df)
    assert result.interval == (-np.inf, np.inf)
    assert "<img" in result._repr_html_()


def test_an_instrument_may_act_by_a_curve(rng):
    z, u, noise = rng.normal(size=(3, 1000))
    df = pd.DataFrame({"z": z, "t": z**2 + u, "y": z**2 + 2 * u + noise})
    assert_finds(by_iv(df.causal.attach("z -> t -> y; t <-> y")), 1, 0.1)


def test_groups_and_the_treated(rng):
    df = encouraged(rng, 4000).assign(old=rng.random(4000) < 0.5)
    df["y"] += 2 * df.t * df.old + 10
    result = by_iv(df, by="old")
    assert result.groups.estimate.tolist() == pytest.approx([1, 3], abs=0.4)
    assert_finds(result, 2, 0.3)
    assert_finds(by_iv(df, where="old"), 3, 0.4)
    assert_finds(by_iv(df, where="t == 1"), 2, 0.3)
    assert_finds(by_iv(df, scale="ratio"), 12 / 10, 0.04)


def test_weights_copies_and_missing_values(rng):
    df = instrumented(rng, 1500)
    plain = by_iv(df)
    assert by_iv(pd.concat([df, df])).interval == pytest.approx(plain.interval)
    assert_finds(by_iv(df.assign(y=df.y.mask(rng.random(1500) < expit(df.t - 1)))), 1, 0.35)
    other = instrumented(rng, 1500).assign(y=lambda d: d.y + 3 * d.t, k=0.001)
    mixed = pd.concat([df.assign(k=1.0), other]).causal.attach(df.causal.graph, weights="k")
    assert by_iv(mixed).interval == pytest.approx(plain.interval, abs=0.03)


def test_a_panel_is_adjusted_for_its_units(rng):
    df, store = instrumented(rng, 1800), np.arange(1800) % 60
    level = rng.normal(size=60)[store]
    df = df.assign(store=store, week=np.arange(1800) // 60, z0=df.z0 + level, y=df.y + 3 * level)
    df = df.causal.attach(df.causal.graph, time="week", unit="store")
    assert_finds(by_iv(df), 1, 0.25)


@pytest.mark.parametrize(
    ("graph", "options", "error", "message"),
    [
        ("z0 -> t -> y; t <-> y", {"method": "model"}, cda.NotIdentifiedError, "'z0'.*method='iv'"),
        (
            "z0 <-> t; t -> y; t <-> y",
            {"method": "dml"},
            cda.NotIdentifiedError,
            "'z0'.*method='iv'",
        ),
        ("z0 -> t, y; t -> y; t <-> y", {"method": "iv"}, cda.NotEstimableError, "no instrument"),
        ("z0 -> t -> y", {"method": "iv", "do": {"t": 1, "z0": 0}}, ValueError, "one column"),
    ],
)
def test_refusals(rng, graph, options, error, message):
    with pytest.raises(error, match=message):
        ask(instrumented(rng, 100).causal.attach(graph), **options)


@pytest.fixture
def two_instruments(rng):
    (z, u, x, *noise), kind = rng.normal(size=(5, 2000)), rng.choice(list("abc"), 2000)
    t = z + (kind == "a") + u + noise[0]
    df = pd.DataFrame({"z": z, "kind": kind, "x": x, "t": t, "y": 2 * t + 2 * u + x + noise[1]})
    return df.causal.attach("z, kind -> t -> y; x -> y; t <-> y")


@pytest.mark.parametrize("more", ["", "kind -> y"])
def test_groups_may_be_an_instrument_or_a_covariate(two_instruments, more):
    df = two_instruments.causal.attach(f"z, kind -> t -> y; x -> y; t <-> y; {more}")
    result = by_iv(df, by="kind")
    assert result.groups.estimate.tolist() == pytest.approx([2, 2, 2], abs=0.3)
    assert_finds(result, 2, 0.15)


def test_instruments_that_disagree_get_a_warning(two_instruments):
    assert "Hansen" not in repr(by_iv(two_instruments))
    two_instruments["y"] += two_instruments["kind"] == "a"
    with pytest.warns(cda.CausalWarning, match="imply different effects"):
        by_iv(two_instruments)


def test_too_few_rows_for_the_instruments_are_not_called_a_weak_first_stage(two_instruments):
    with pytest.warns(cda.CausalWarning, match="too few independent rows"):
        result = by_iv(two_instruments.head(12))
    assert result.interval == (-np.inf, np.inf)


def test_a_group_without_an_estimate_is_named(rng):
    df = instrumented(rng, 500)
    df["shop"] = np.where(np.arange(500) < 3, "tiny", "large")
    with pytest.warns(cda.CausalWarning, match="no estimate for 'tiny'"):
        result = by_iv(df, by="shop")
    assert result.groups.estimate.isna().tolist() == [False, True]
    assert "nan" not in repr(result)
    assert "unknown" in repr(result)
