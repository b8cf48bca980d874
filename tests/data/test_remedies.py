"""Every line of code that an error about a column prints works when it is pasted."""

import datetime as dt
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import pandas_causalda as cda
from pandas_causalda.data.columns import describe_column

N = np.arange(40)
AMOUNTS = (N - 5) * 312.25
DAYS = pd.date_range("2024-01-05", periods=40, freq="9D")
EARLY = pd.to_datetime([f"2024-{i % 12 + 1}-{i // 12 + 1}" for i in N])
QUARTERS = pd.period_range("2010Q1", periods=40, freq="Q")
MINUTES = pd.to_timedelta(N * 31, "min")
GERMAN = str.maketrans(",.", ".,")


def written(form, values=AMOUNTS):
    return [form.format(value) for value in values]


CASES = {
    "plain": (written("{}"), AMOUNTS),
    "thousands": (written("{:,.2f}"), AMOUNTS),
    "whole thousands": (written("{:,}", N * 911), N * 911),
    "decimal commas": ([text.translate(GERMAN) for text in written("{:,.2f} €")], AMOUNTS),
    "apostrophes": ([text.replace(",", "'") for text in written("{:,.2f}")], AMOUNTS),
    "dollars": (written("${:,.2f}"), AMOUNTS),
    "accounting": ([f"({-x:,.2f})" if x < 0 else f"{x:,.2f}" for x in AMOUNTS], AMOUNTS),
    "minus signs": ([text.replace("-", "−") for text in written("{}")], AMOUNTS),
    "full-width digits": ([*written("{}", N[:-1]), "\uff13\uff19\uff0e\uff15"], [*N[:-1], 39.5]),
    "percent": (written("{}%"), AMOUNTS),
    "units": (written("{} kg"), AMOUNTS),
    "units with a dot": (written("{} lbs."), AMOUNTS),
    "suffixes": ([*written("{}k", N[:-1]), "1.5M"], [*N[:-1] * 1000, 1.5e6]),
    "a question mark": ([*written("{}", N[:-1]), "?"], [*N[:-1], np.nan]),
    "an error cell": ([*written("{}", N[:-1]), "#DIV/0!"], [*N[:-1], np.nan]),
    "an error among dollars": ([*written("${}", N[:-1]), "#DIV/0!"], [*N[:-1], np.nan]),
    "a dash among numbers": ([*N[:-1].tolist(), "-"], [*N[:-1], np.nan]),
    "exponents": ([*written("{:e}", AMOUNTS[:-1]), "?"], [*AMOUNTS[:-1], np.nan]),
    "decimals": ([Decimal(int(n)) for n in N], N),
    "infinite": ([*N[:-1], np.inf], [*N[:-1], np.nan]),
    "day or month first": (EARLY.strftime("%d/%m/%Y"), EARLY),
    "ordinals": (DAYS.strftime("%b %dth, %Y"), DAYS),
    "hours": (DAYS.strftime("%d%b%Y:%H"), DAYS),
    "padded": (DAYS.strftime(" %d.%m.%Y "), DAYS),
    "twelve hours": (DAYS.strftime("%m/%d/%Y %I:%M %p"), DAYS),
    "two formats": ([*DAYS[:20].strftime("%Y-%m-%d"), *DAYS[20:].strftime("%d %b %Y")], DAYS),
    "offsets": (DAYS.strftime("%Y-%m-%d 02:00:00+02:00"), DAYS.tz_localize("UTC")),
    "a note among dates": ([*DAYS[:-1].strftime("%Y-%m-%d"), "open"], None),
    "a zero among dates": ([*DAYS[:-1].strftime("%Y%m%d").astype(int), 0], [*DAYS[:-1], pd.NaT]),
    "quarters": (QUARTERS.strftime("%Y Q%q"), QUARTERS),
    "quarters first": (QUARTERS.strftime("Q%q %Y"), QUARTERS),
    "weeks": (DAYS.strftime("%G-W%V"), DAYS - pd.to_timedelta(DAYS.day_of_week, "D")),
    "two zones": (
        [day.tz_localize(dt.timezone(dt.timedelta(hours=day.day % 2))) for day in DAYS],
        None,
    ),
    "durations": ((DAYS[0] + MINUTES).strftime("%H:%M:%S"), MINUTES),
    "clock times": ((DAYS[0] + MINUTES).strftime("%H:%M"), MINUTES),
    "afternoons": ((DAYS[0] + MINUTES).strftime("%I:%M %p"), MINUTES),
    "lists": ([[n % 3, 3] for n in N], None),
    "years": (1980 + N, pd.date_range("1980", periods=40, freq="YS"), "datetime"),
    "serial days": (45296 + 9 * N, DAYS, "datetime"),
    "seconds": (DAYS.as_unit("s").asi8, DAYS, "datetime"),
    "days": (N, pd.to_timedelta(N, "D"), "timedelta"),
    "fractions": (N + 0.25, N, "count"),
    "few numbers": (written("${}", N % 3), N % 3, "continuous"),
    "categories": (pd.Categorical(N % 7), N % 7, "count"),
    "flags": (N > 9, N > 9, "continuous"),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_pasted_remedy_gives_the_right_values(case):
    values, right, kind = (*case, None)[:3]
    name = "it's {x}"
    frame = pd.DataFrame({name: values})
    with pytest.raises(ValueError, match="`") as error:
        describe_column(name, frame[name], kind)
    results = []
    for code in re.findall("`(.*?)`", str(error.value)):
        scope = {"df": frame.copy(), "pd": pd}
        exec(code, scope)
        describe_column(name, scope["df"][name], kind)
        results.append([None if pd.isna(value) else value for value in scope["df"][name]])
    if right is not None:
        offered = results if "If month first" in str(error.value) else results[:1]
        assert [None if pd.isna(value) else value for value in right] in offered


def test_numbers_in_several_units_get_no_line_that_would_mix_them():
    with pytest.raises(ValueError, match="several units") as error:
        describe_column("x", pd.Series([f"{n} {'kg' if n % 2 else 'lb'}" for n in N]))
    assert "`" not in str(error.value)


TABLE = pd.DataFrame({"a": N % 7 / 3, "b": N * 17 % 11 / 3})


@pytest.mark.parametrize(
    ("frame", "graph", "options", "pattern"),
    [
        (TABLE.assign(w=written("{:,}", N * 99 + 1)), "a -> b", {"weights": "w"}, "`(.*?)`"),
        (pd.concat({"x": TABLE}, axis=1), "x_a -> x_b", {}, r"(df\.columns = .*)\.$"),
        (TABLE[["a", "b", "b"]], "a -> b", {}, r"with (df\.loc.*)\.$"),
        (TABLE, "a[t-1] -> b", {}, r"use (df\.assign.*\)) and"),
    ],
    ids=["weights as text", "levels of columns", "a repeated column", "no time"],
)
def test_a_pasted_remedy_for_a_frame_lets_it_fit(frame, graph, options, pattern):
    with pytest.raises(ValueError, match=pattern) as error:
        frame.causal.attach(graph, **options).causal.fit()
    code, scope = re.search(pattern, str(error.value))[1], {"df": frame.copy(), "pd": pd}
    exec(code if " = " in code else f"df = {code}", scope)
    assert len(cda.CausalModel(graph, **options).fit(scope["df"]).sample(3)) == 3
