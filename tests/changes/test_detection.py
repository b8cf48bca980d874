"""Which mechanisms are found to have changed, against known truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyRegressor

import pandas_causalda as cda
from benchmarks.changes.tables import SHIFTS, shift
from pandas_causalda.changes.significance import holm, randomisation_test


def chain(seed, n=400, x=lambda e: e, y=lambda x, e: np.sin(x) + x + e):
    first, second, third = np.random.default_rng(seed).normal(size=(3, n))
    frame = pd.DataFrame({"x": x(first)})
    frame["y"] = y(frame["x"], second)
    frame["z"] = 2 * frame["y"] + third
    return frame.causal.attach("x -> y -> z")


def found(first, other):
    table = first.causal.changes(other).table
    return table["what"][table["changed"]].to_dict()


@pytest.mark.parametrize(
    ("y", "what"),
    [
        (lambda x, e: np.sin(x) + x + e + 0.6, "mean"),
        (lambda x, e: np.sin(x) + 1.6 * x + e, "dependence on x"),
        (lambda x, e: np.sin(x) + x + 1.7 * e, "spread"),
        (lambda x, e: np.sin(x) + x + 0.95 * np.sign(e) + 0.1 * e, "shape"),
        (lambda x, e: (np.sin(x) + x + e).mask(np.arange(len(x)) % 5 == 0), "missing values"),
    ],
)
def test_each_kind_of_change_is_found_and_named(y, what):
    assert found(chain(0), chain(1, y=y)) == {"y": what}


@pytest.mark.parametrize("amount", [1, 3, 20])
def test_a_child_is_not_blamed_for_parents_that_moved(amount):
    def curved(x, e):
        return np.abs(x - 1) + x**2 / 4 + (0.2 + np.abs(x) / 10) * e

    first, other = chain(0, y=curved), chain(1, x=lambda e: e + amount, y=curved)
    assert found(first, other) == {"x": "mean"}
    assert any("poor overlap" in note for note in first.causal.changes(other).notes) == (amount > 3)


def test_a_child_that_changed_is_found_although_its_parent_moved():
    other = chain(1, x=lambda e: e + 2, y=lambda x, e: np.sin(x) + x + e + 1.5)
    assert found(chain(0), other) == {"x": "mean", "y": "mean"}


def test_unchanged_tables_rarely_raise_an_alarm():
    alarms = [bool(found(chain(2 * seed, 100), chain(2 * seed + 1, 40))) for seed in range(40)]
    assert sum(alarms) <= 4


def test_a_shortcut_that_flips_is_found_and_its_edge_named():
    result = cda.datasets.cows().causal.changes(cda.datasets.cows(split="test"))
    assert result.table.query("changed").index.tolist() == ["background"]
    assert result.do == {"background": cda.Cut("animal")}
    assert not result.notes


def test_a_formula_that_breaks_in_a_few_rows_is_found():
    def shop(seed, errors):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame({"price": rng.uniform(1, 9, 300), "units": rng.poisson(20, 300)})
        fee = 3 * (np.arange(300) < errors)
        return frame.assign(revenue=frame.price * frame.units - fee)

    first = shop(0, 0).causal.attach("price, units -> revenue")
    assert not found(first, shop(1, 0))
    assert not found(first, shop(1, 0).astype("float32"))
    assert list(found(first, shop(1, 30))) == ["revenue"]


def test_values_that_do_not_exist_follow_their_parent():
    def people(seed, share):
        rng = np.random.default_rng(seed)
        married, age = rng.random(500) < share, rng.normal(45, 10, 500)
        spouse = np.where(married, age + rng.normal(size=500), np.nan)
        spend = np.nan_to_num(spouse, nan=10) + rng.normal(size=500)
        return pd.DataFrame({"married": married, "age": age, "spouse": spouse, "spend": spend})

    first = people(0, 0.3).causal.attach("married, age -> spouse -> spend")
    table = first.causal.changes(people(1, 0.7), "spend", random_state=0).table
    assert table.query("changed").index.tolist() == ["married"]
    assert table.contribution["married"] == pytest.approx(0.4 * 35, rel=0.2)


def test_a_missing_parent_that_moved_does_not_implicate_its_child():
    first, other = chain(0), chain(1, x=lambda e: e + 1.5)
    for frame in (first, other):
        frame.loc[::3, "x"] = np.nan
    assert found(first, other) == {"x": "mean"}


def test_weights_undo_oversampling():
    other = chain(1, 3000)
    rate = np.where(other.y > other.x, 0.6, 0.15)
    other = other.assign(w=1 / rate)[np.random.default_rng(2).random(3000) < rate]
    first = chain(0).assign(w=1.0)
    assert "y" in found(first, other)
    assert not found(first.causal.attach("x -> y -> z", weights="w"), other)


def test_copies_are_no_further_evidence():
    first, other = chain(0, 100), chain(1, 100)
    stacked = pd.concat([first] * 20).causal.attach("x -> y -> z")
    pd.testing.assert_frame_equal(
        stacked.causal.changes(pd.concat([other] * 20)).table, first.causal.changes(other).table
    )


def confounded(seed, a=0.0, b=0.0, effect=0.0):
    hidden, *noise = np.random.default_rng(seed).normal(size=(4, 600))
    frame = pd.DataFrame({"a": hidden + noise[0] + a})
    frame["b"] = effect * frame.a + 2 * hidden + noise[1] + b
    return frame.assign(y=frame.a + frame.b + noise[2])


@pytest.mark.parametrize("name", ["a", "b"])
def test_a_hidden_cause_does_not_spread_the_blame(name):
    first = confounded(0).causal.attach("a <-> b; a, b -> y")
    table = first.causal.changes(confounded(1, **{name: 2}), "y", random_state=0).table
    assert table.query("changed").index.tolist() == [name]
    assert table.contribution[name] == pytest.approx(2, abs=0.4)


def test_a_confounded_effect_is_not_divided():
    first, other = confounded(0, effect=1), confounded(1, a=2, effect=1)
    first = first.causal.attach("a <-> b; a -> b; a, b -> y")
    assert any("hidden cause" in note for note in first.causal.changes(other).notes)
    with pytest.raises(cda.NotIdentifiedError, match="a <-> b"):
        first.causal.changes(other, "y")


def test_the_tail_of_a_rare_level_is_that_of_the_binomial():
    from scipy.stats import binom

    rare, in_other = (np.arange(2000) < 10) * 1.0, np.arange(2000) % 50 == 49
    in_other[:3] = True
    terms = (rare - rare.mean())[:, None]
    z, (p_value,) = randomisation_test(terms, in_other, np.full(2000, in_other.mean()))
    assert z > 6  # whose normal tail is 1e-9
    assert 0.3 < p_value / binom.sf(2, 10, in_other.mean()) < 3


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=9).map(np.array))
def test_holm_lies_between_no_correction_and_bonferroni(p_values):
    adjusted = holm(p_values)
    assert (p_values <= adjusted).all()
    assert (adjusted <= p_values * len(p_values)).all()
    assert adjusted.min() == min(1, p_values.min() * len(p_values))


@pytest.mark.parametrize("name", SHIFTS)
def test_the_true_causes_of_public_shifts(name, data):
    assert sorted(shift(name, data).query("changed").index) == SHIFTS[name][2]


@pytest.mark.parametrize("key", ["x", "y", "z"])
def test_sorting_the_frames_costs_no_power(key):
    first, other = chain(0), chain(1, y=lambda x, e: np.sin(x) + x + e + 0.5)
    assert found(first.sort_values(key), other.sort_values(key)) == {"y": "mean"}


def test_contributions_follow_the_mechanisms_that_the_user_chose():
    first, other = (chain(seed, x=lambda e, m=seed: e + m, y=np.add) for seed in (0, 1))
    model = cda.CausalModel("x -> y -> z", mechanisms={"z": DummyRegressor()}).fit(first)

    def of_x(verbs):
        return verbs.changes(other, "z", random_state=0).table.contribution["x"]

    assert of_x(first.causal) == pytest.approx(2, rel=0.2)
    assert abs(of_x(first.causal.using(model))) < 0.1
