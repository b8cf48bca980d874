import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pandas_causalda as cda
from pandas_causalda.data.panels.dependence import share_levels_or_trends
from pandas_causalda.scm import Specification
from tests.series import GRAPH, weekly


def dataset(df, graph=GRAPH, **options):
    return Specification.of(graph, **options).dataset(df)


def dated(df):
    return df.assign(week=pd.to_datetime(df["week"]))


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (lambda df: df, ["week", "region"]),
        (lambda df: df.sample(frac=1, random_state=0), ["week", "region"]),
        (lambda df: dated(df).set_index("week"), ["week", "region"]),
        (lambda df: dated(df).set_index("week").rename_axis(None), ["index", "region"]),
        (lambda df: df.astype({"week": "category"}), ["week", "region"]),
        (lambda df: df.set_index(["region", "week"]), ["week", "region"]),
        (lambda df: df.assign(week=dated(df)["week"].dt.to_period("W")), ["week", "region"]),
        (lambda df: df.assign(week=dated(df)["week"].dt.date), ["week", "region"]),
        (lambda df: df.assign(week=dated(df)["week"].dt.strftime("%G-W%V")), ["week", "region"]),
        (lambda df: df.assign(area=df.index // 80 * 900), ["week", "region"]),
        (lambda df: df.assign(end=dated(df)["week"] + pd.Timedelta(days=6)), ["week", "region"]),
        (lambda df: df.assign(week=pd.to_timedelta(df.index % 80, "W")), ["week", "region"]),
        (lambda df: df.assign(week=df.index % 80 + 7), ["week", "region"]),
        (lambda df: df.drop(columns="week").assign(k=df.index % 80), ["k", "region"]),
        (lambda df: df.assign(region=df.index // 80 + 500), ["week", "region"]),
        (
            lambda df: df.assign(site=df["region"] + " site", month=dated(df)["week"].dt.month),
            ["week", "region"],
        ),
        (
            lambda df: df.assign(region=df.index // 160, kind=df.index // 80 % 2),
            ["week", "kind", "region"],
        ),
    ],
)
def test_time_and_units_are_found(change, names):
    data = dataset(change(weekly(4, 80)))
    assert data.panel.names == names
    assert (data.panel.n_units, data.panel.n_periods) == (4, 80)


@pytest.mark.parametrize(
    ("frequency", "form", "dtype"),
    [
        *(
            ("7D", form, str)
            for form in ("%d.%m.%y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d")
        ),
        ("7D", "%Y-%m-%dT%H:%M:%SZ", str),
        *(("7D", "%Y%m%d", dtype) for dtype in (int, float)),
        *(("MS", form, str) for form in ("%d/%m/%Y", "%m/%d/%Y", "%b %Y")),
    ],
)
def test_written_dates_are_put_in_order_and_come_back_as_written(frequency, form, dtype):
    dates = pd.date_range("2001", periods=156, freq=frequency).strftime(form).astype(dtype)
    df = weekly().assign(week=dates).sample(frac=1, random_state=0)
    data = dataset(df)
    assert data.time.tolist() == df.index.tolist()
    assert data.panel.labels(*data.cells)["week"].tolist() == df["week"].tolist()


def test_dates_that_cannot_be_read_are_pointed_out_only_where_they_matter():
    df = weekly()
    df.loc[155, "week"] = "Total"
    with pytest.warns(cda.CausalWarning, match="also 'Total'.*count as independent"):
        assert dataset(df).panel is None
    with pytest.raises(ValueError, match=r"cannot be ordered.*'Total'"):
        dataset(df, time="week")
    assert dataset(df.assign(week=df["week"].sample(frac=1, random_state=0).array)).panel is None


@pytest.mark.parametrize("options", [{}, {"time": "week"}])
def test_a_year_and_the_number_of_its_week_are_one_time(options):
    df = weekly(3, 150)
    df = df[df.index % 150 >= 9]
    df = df.assign(**dated(df)["week"].dt.isocalendar()[["year", "week"]])
    data = dataset(df, **options)
    assert data.panel.names == ["year", "week", "region"]
    assert data.time.tolist() == (df.index % 150 - 9).tolist()


def test_the_hours_of_a_date_are_one_series_that_carries_over_midnight(tmp_path):
    hours = pd.date_range("2021-03-01 05:00", periods=300, freq="h")
    df = weekly(1, 300).drop(columns="week").assign(day=hours.normalize(), hr=hours.hour)
    cda.CausalModel(f"{GRAPH}; hr -> sales", time="day").fit(df[:240]).save(tmp_path / "m.cda")
    model = cda.load(tmp_path / "m.cda")
    assert model.scm.panel.describe() == "Time is 'day' with 'hr' (240 periods)."
    assert "hr" not in model.summary().loc["sales", "half_life"]
    rows = model.sample(240, random_state=0).reset_index(drop=True)
    assert_frame_equal(rows[["day", "hr"]], df[["day", "hr"]][:240])
    later = df[240:]
    burst = pd.Series(df["tv"].max(), later.index).where(later.index == 258)  # at 23:00
    change = later.causal.using(model).counterfactual(tv=burst)["sales"] - later["sales"]
    assert (change.loc[:257] == 0).all()
    assert change[259] / change[258] == pytest.approx(0.6, abs=0.2)


@pytest.mark.parametrize("name", ["week", "region"])
def test_a_few_rows_without_a_time_or_unit_are_left_out(name):
    df = weekly(3, 80)
    df[name] = df[name].mask(df.index.isin([5, 85]))
    with pytest.warns(cda.CausalWarning, match=f"rows 5, 85 lack '{name}'"):
        model = cda.CausalModel(GRAPH).fit(df)
    assert model.scm.panel.weights.sum() == 238
    change = df.causal.using(model).counterfactual(
        tv=df["tv"].where(df.index != 20, df["tv"].max())
    )
    assert change["sales"][21] > df["sales"][21]


@pytest.mark.parametrize(("frequency", "form"), [("MS", "%Y%m"), ("W-MON", "%G%V")])
def test_later_periods_that_are_numbered_within_years_follow_each_other(frequency, form):
    codes = pd.date_range("2016-02", periods=156, freq=frequency).strftime(form).astype(int)
    df = weekly().assign(week=codes)
    assert dataset(df[:80]).panel.locate(df)[1].tolist() == list(range(156))


def test_a_long_break_leaves_the_time_as_it_is():
    df = weekly().drop(range(50, 100))
    assert dataset(df).time.tolist() == df.index.tolist()


def test_numbered_labels_are_a_time_once_they_have_an_order():
    labels = [f"Week {number}" for number in range(156)]
    df = weekly().drop(columns="week")
    with pytest.warns(cda.CausalWarning, match="'Week 0', which have no order"):
        assert dataset(df.assign(week_no=labels)).panel is None
    data = dataset(df.assign(week_no=pd.Categorical(labels, labels, ordered=True)))
    assert data.time.tolist() == list(range(156))


@pytest.mark.parametrize("options", [{}, {"time": "week"}])
@pytest.mark.parametrize(("units", "periods", "kept"), [(4, 80, 0.3), (60, 3, 0.9), (60, 2, 0.9)])
def test_a_panel_with_many_gaps_is_found(units, periods, kept, options):
    df = weekly(units, periods).sample(frac=kept, random_state=0)
    assert dataset(df, **options).panel.names == ["week", "region"]


@pytest.mark.parametrize("days", [3, 8])
def test_a_number_that_seldom_repeats_is_no_unit(days):
    for rng in map(np.random.default_rng, range(20)):
        day, income = rng.integers(days, size=100), rng.integers(600, size=100)
        df = pd.DataFrame({"day": day, "income": income, "y": day + rng.normal(size=100)})
        assert dataset(df, "income -> y").panel is None


@pytest.mark.parametrize("step", ["D", "s"])
def test_events_at_random_times_are_no_series(rng, step):
    start = pd.Timestamp("1990") + pd.to_timedelta(rng.integers(12_000, size=400), step)
    df = pd.DataFrame({"start": start, "y": start.to_numpy("M8[s]").astype(float)})
    assert dataset(df, "start -> y").panel is None


@pytest.mark.parametrize("kept", [0.2, 0.35])
def test_a_period_keeps_its_length_where_most_are_skipped(kept):
    df = dated(weekly(1, 600)).sample(frac=kept, random_state=0)
    weeks = (df.week.max() - df.week.min()).days // 7 + 1
    assert dataset(df).panel.n_periods == weeks


def test_a_survey_that_became_biennial_has_periods_of_two_years(rng):
    years = [1990, *range(1991, 2010, 2)]
    df = pd.DataFrame({"year": years, "x": rng.normal(size=11), "y": rng.normal(size=11)})
    assert dataset(df, "x -> y", time="year").panel.n_periods == 11


def test_a_bootstrap_resample_keeps_its_time():
    df = weekly(3, 80).sample(frac=1, replace=True, random_state=0)
    assert dataset(df).panel.names == ["week", "region"]


def test_skipped_weeks_and_short_units_keep_their_places():
    df = weekly(3, 80)
    df = df[(df.index % 80 % 9 != 4) & (df.index >= 30)]
    data = dataset(df)
    assert data.time.tolist() == (df.index % 80).tolist()
    assert data.units.tolist() == (df.index // 80).tolist()


@pytest.mark.parametrize(
    ("frequency", "seasons"),
    [("D", [7, 365.25]), ("B", [5, 260.9]), ("MS", [12]), ("QS", [4]), ("h", [24, 168, 8766])],
)
def test_calendars_give_even_periods_and_their_seasons(frequency, seasons):
    data = dataset(weekly().assign(week=pd.date_range("1990", periods=156, freq=frequency)))
    assert data.time.tolist() == list(range(156))
    assert data.panel.timeline.seasons == pytest.approx(seasons, rel=1e-3)


def test_several_candidates_are_none_and_a_warning():
    df = dated(weekly())
    df["shipped"] = np.roll(df["week"], 40)
    with pytest.warns(cda.CausalWarning, match="time='week' or time='shipped'"):
        assert dataset(df).panel is None


def test_a_date_with_a_few_repeats_is_pointed_out():
    df = weekly()
    df.loc[7, "week"] = df.loc[6, "week"]
    with pytest.warns(cda.CausalWarning, match="'week' looks like the time.*repeats in 1 rows"):
        assert dataset(df).panel is None


def test_copies_of_rows_leave_the_time_as_it_is():
    df = weekly()
    assert dataset(pd.concat([df, df]), time="week").time.tolist() == list(range(156))
    assert dataset(pd.concat([df, df.head(1)])).panel.n_periods == 156


@pytest.mark.parametrize("extra", ["daily", "day first", "sign-up", "mediator", "band", "grid"])
def test_independent_rows_are_fitted_as_if_there_were_no_time(extra):
    rng, n = np.random.default_rng(1), 600
    x = rng.normal(size=n)
    mediator = np.rint(8 * x + 4 * rng.normal(size=n)).astype(int)
    y = mediator / 8 + rng.normal(size=n)
    days = pd.date_range("2020", periods=n)
    others = {
        "daily": {"date": days},
        "day first": {"date": days.strftime("%d/%m/%Y")},
        "sign-up": {"date": rng.choice(days, n), "city": rng.integers(20, size=n)},
        "mediator": {"code": mediator, "date": days},
        "band": {"band": pd.qcut(y, 20, labels=False)},
        "grid": {"date": days[np.arange(n) % 30], "store": np.arange(n) // 30},
    }
    df = pd.DataFrame({"x": x, "y": y, **others[extra]})
    model = cda.CausalModel("x -> y").fit(df)
    plain = cda.CausalModel("x -> y", time=None, unit=None).fit(df)
    assert model.scm.panel is None
    assert_frame_equal(model.sample(50, random_state=0), plain.sample(50, random_state=0))
    assert "band" not in model.specification.dataset(df).clusters


def test_groups_without_time_cluster_the_folds():
    rng = np.random.default_rng(0)
    school = rng.integers(30, size=600)
    df = pd.DataFrame({"school": school, "x": rng.normal(size=600)})
    data = dataset(df.assign(y=rng.normal(size=30)[school] + rng.normal(size=600)), "x -> y")
    assert data.panel is None
    assert data.units.tolist() == school.tolist()
    assert all({*school[train]}.isdisjoint(school[test]) for train, test in data.folds(5))


@pytest.mark.parametrize("regions", [1, 12])
def test_folds_never_train_on_the_future_or_on_a_tested_unit(regions):
    data = dataset(weekly(regions, 60))
    folds = data.folds(4)
    assert len(folds) == 4
    for train, test in folds:
        assert data.time[train].max() < data.time[test].min()
        assert regions == 1 or {*data.units[train]}.isdisjoint(data.units[test])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "wek"}, "no such column.*Did you mean 'week'"),
        ({"unit": "regio"}, "Did you mean 'region'"),
        ({"time": "region"}, "cannot be ordered"),
        ({"time": "week", "unit": None}, "(?s)share their time.*2021-01-04.*unit="),
        ({"time": "week", "unit": "week"}, "both the time and the unit"),
        ({"time": ["week"]}, "one column"),
        ({"carryover": {("tv", "sales"): 1}}, "below 1"),
        ({"carryover": {("tv", "sales"): np.nan}}, "below 1"),
        ({"carryover": {("sales", "tv"): 0.5}}, "no plain edge"),
        ({"carryover": 0.5}, "maps"),
        ({"carryover": {("tv", "sales"): 0.5}, "time": None}, "needs time"),
        ({"graph": "tv[t-30] -> sales"}, "longer than the series.*30 periods"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dataset(weekly(2, 30), **options)


def test_bad_tables_name_their_cause():
    df = weekly(2, 30)
    with pytest.raises(ValueError, match=r"(?s)2 rows share their unit and time.*2021-01-25 +r1"):
        dataset(pd.concat([df, df.iloc[[33]].assign(tv=1.0)]), time="week")
    with pytest.raises(ValueError, match="missing in the rows 3"):
        dataset(df.assign(week=df["week"].mask(df.index == 3)), time="week")
    with pytest.raises(ValueError, match=r"tv\[t-1\] -> sales needs time.*time="):
        dataset(df.drop(columns="week"), "tv[t-1] -> sales")


@pytest.mark.parametrize("shape", [(300, 2), (60, 6), (5, 80)])
def test_independent_rows_seldom_seem_to_share_levels_or_trends(rng, shape):
    grids = rng.normal(size=(300, 3, *shape)).cumsum(axis=1)
    grids[rng.random(grids.shape) < 0.1] = np.nan
    assert np.mean([share_levels_or_trends(each) for each in grids]) < 0.03
