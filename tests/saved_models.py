"""The fixtures of the file format. ``python -m tests.saved_models`` writes the current version's.

Those of a released version must never change, so it writes only those that are missing.
"""

import datetime as dt
import json
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import NoneType, UnionType
from typing import Union, get_args, get_origin
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import expit

import pandas_causalda as cda
from pandas_causalda.base.records import RECORDS
from pandas_causalda.io.codec import ARRAYS, field_types
from pandas_causalda.io.migrations import VERSION
from pandas_causalda.mechanisms import NAMED
from tests.frames import MAKERS, make_column
from tests.mechanisms import shape_tables
from tests.scm.rules.tables import every_rule

FIXTURES = Path(__file__).parent / "fixtures"

LEVELS = {
    "text": ["naïve", "", '"]}\n', "\U0001f404"],
    "mixed": [True, 2, 2.5, "2", float("inf"), 10**30],
    "bytes": [b"\0\xff", b"a"],
    "decimal": [Decimal("1.10"), Decimal("-0.005")],
    "fraction": [Fraction(1, 3), Fraction(5, 2)],
    "complex": [1 + 2j, -0.1j],
    "date": [dt.date(1, 1, 1), dt.date(2024, 2, 29)],
    "time": [dt.time(8, 30), dt.time(23, 59, 59, 999999, dt.UTC)],
    "datetime": [dt.datetime(2024, 1, 1, 8), dt.datetime(9999, 1, 1, tzinfo=dt.UTC)],
    "span": [dt.timedelta(days=-1, microseconds=1), dt.timedelta(hours=3)],
    "timestamp": [pd.Timestamp("2024-10-27 00:30:00.000000001", tz="UTC").tz_convert("CET")],
    "pandas span": [pd.Timedelta(1, "ns"), pd.Timedelta(days=2)],
    "period": [pd.Period("2024Q1"), pd.Period("2024-03", "M")],
    "interval": [pd.Interval(0, 1, "left"), pd.Interval(1.5, np.inf)],
    "tuple": [("a", 1), ("a", (None, dt.date(2024, 1, 1)))],
    "numpy": [np.int8(3), np.float32(0.1), np.str_("x"), np.bool_(True)],
    "uuid": [UUID(int=1), UUID(int=2**127)],
}


def categorical(levels, size):
    categories = pd.Index(levels, dtype=object, tupleize_cols=False)
    return pd.Categorical.from_codes(np.arange(size) % len(levels), categories)


def every_dtype():
    size = 12
    z, gaps = np.random.default_rng(0).normal(size=size), np.arange(size) == 5
    columns = {kind: make_column(kind, z, gaps) for kind in MAKERS}
    columns |= {f"{kind} levels": categorical(levels, size) for kind, levels in LEVELS.items()}
    days = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(size) ** 2, unit="D"))
    columns |= {
        "text dates": days.dt.strftime("%Y-%m-%d"),
        "offset zone": days.dt.tz_localize(dt.timezone(dt.timedelta(hours=5, minutes=30))),
        "interval dtype": columns["intervals"].astype("interval[float64, right]"),
        "dictionary": columns["object"].astype(pd.ArrowDtype(pa.dictionary(pa.int8(), pa.utf8()))),
        "sparse": pd.arrays.SparseArray(z.clip(0), fill_value=0.0),
        7: z,
    }
    graph = cda.Graph([], nodes=columns)
    return cda.CausalModel(graph).fit(pd.DataFrame(columns))


def every_mechanism():
    size, rng = 300, np.random.default_rng(0)
    x, plan = rng.normal(size=size), rng.choice(["free", "plus", "pro"], size)
    kilos = rng.integers(7, size=size)

    def noise(scale=1.0):
        return rng.normal(size=size) * scale

    whole = np.exp(x + noise(0.4))
    df = pd.DataFrame(
        {
            "x": x,
            "plan": plan,
            "whole": whole,
            "part": whole * rng.random(size),
            "total": 2 * whole + x,
            "spend": np.where(x + noise() > 0, np.exp(noise()), 0),
            "fee": np.where(plan == "free", 0, rng.integers(1, 4, size)),
            "tariff": rng.uniform(1, 9, (3, 7)).round(2)[
                (plan == "pro") + 2 * (plan == "free"), kilos
            ],
            "kilos": kilos,
            "heaped": np.where(noise() > 1, np.rint(50 + 15 * x), 10 * np.rint(5 + x + noise())),
            "grade": pd.cut(x + noise(), [-9, -1, 0, 1, 9], labels=list("DCBA")),
            "shop": np.char.add(plan, np.where(x + noise() > 0, " 1", " 2")),
            "renews": (plan == "pro") ^ (rng.random(size) < 0.2),
            "seats": np.where(plan == "free", np.nan, 1 + (x * (plan == "pro") + noise(0.3) > 0)),
            "score": np.where(x + noise() > 1, np.nan, x * (plan == "pro") + noise(0.2)),
        }
        | {"day": (day := pd.Timestamp("2024") + pd.to_timedelta(np.arange(size), "D"))}
        | {"open": day.day_of_week < 5, "count": np.arange(size)}
        | {"shift": 2.0 * (day.day_of_week == 2) + noise(0.3), "bonus": 3 * (x > 0.5) + noise(0.3)}
        | {name: (x + noise() > 0) * 1 for name in NAMED}
    )
    df["grant"] = 5 * ((x > 0) & (kilos > 1) & (df["count"] > 60)) + noise(0.3)
    df["visits"] = 3.0 * df["open"] + noise()
    df["fare"] = np.where(rng.random(size) < 0.8, df["tariff"], rng.uniform(1, 9, size).round(2))
    graph = f"""
        x -> whole -> part, total;  x -> total, spend, heaped, grade, shop, score
        x -> {", ".join(NAMED)}
        plan -> fee, shop, renews, seats, score;  plan, kilos -> tariff, fare;  day -> open, visits
        count -> shift;  x -> bonus;  x, kilos, count -> grant
         mood [latent] -> fee, seats"""
    options = {
        "mechanisms": {name: name for name in NAMED},
        "kinds": {"seats": "count"},
        "time": None,
    }
    return cda.CausalModel(graph, **options, monotone={("x", "grade"): "increasing"}).fit(df)


def over_time():
    weeks, rng = pd.date_range("2023-01-02", periods=70, freq="7D"), np.random.default_rng(0)
    tv, noise = rng.gamma(2, 5, (2, 70)), rng.normal(size=(4, 2, 70))
    stock = pd.DataFrame(tv.T).ewm(alpha=0.5).mean().T.to_numpy()
    grids = {
        "week": np.tile(weeks, (2, 1)),
        "region": np.repeat([["north"], ["south"]], 70, axis=1),
        "winter": np.tile(weeks.month < 3, (2, 1)),
        "tv": tv,
        "sales": 50 + stock + noise[0],
        "busy": stock + noise[1] > 10,
        "stock": np.roll(stock, 1, axis=1) + noise[2],
        "price": noise[3].cumsum(axis=1),
    }
    df = pd.DataFrame({name: grid.ravel() for name, grid in grids.items()})
    graph = "week; region; winter; price; tv -> sales, busy; sales[t-1] -> stock"
    options = {"carryover": {("tv", "busy"): 0.5}, "monotone": {("tv", "busy"): "saturating"}}
    return cda.CausalModel(graph, time="week", **options).fit(df)


def short_panel():
    rng, (period, unit) = np.random.default_rng(0), np.divmod(np.arange(240), 40)
    flag = rng.normal(size=40)[unit] + rng.normal(size=240) > 0
    df = pd.DataFrame({"period": period, "unit": pd.Categorical(unit), "flag": flag})
    return cda.CausalModel("unit, flag[t-1] -> flag", time="period", unit="unit").fit(df)


def every_shape():
    size, rng = 300, np.random.default_rng(0)
    names = "either threshold", "whole years", "larger", "instalment"
    tables = {name: shape_tables.function_table(name, rng, size) for name in names}
    for make in (shape_tables.towns, shape_tables.ring, shape_tables.results):
        tables[make.__name__] = make(rng, size)
    x = rng.normal(size=size)
    percent = (100 * expit(1 + x / 2 + rng.normal(size=size))).round(1)
    tables["percent"] = pd.DataFrame({"x": x, "y": percent})
    bill, rare = rng.lognormal(5, 0.4, size).round(2), np.arange(size) < 5
    paid = np.where(rng.random(size) < 0.4, bill, (bill + 8 * x).round(2))
    tables["echo"] = pd.DataFrame({"bill": bill, "y": paid})
    tables["rare"] = pd.DataFrame({"bill": bill, "t": rare, "y": 2 * bill + rare * (80 + 5 * x)})
    df = pd.concat([table.add_prefix(f"{name} ") for name, table in tables.items()], axis=1)
    edges = [(f"{name} {a}", f"{name} y") for name in tables for a in tables[name] if a != "y"]
    return cda.CausalModel(edges, time=None).fit(df)


def counts():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    df = pd.DataFrame({"x": x, "orders": rng.poisson(np.exp(1 + x / 2) * rng.gamma(4, 0.25, 300))})
    return cda.CausalModel("x -> orders").fit(df)


def calendar():
    days = np.random.default_rng(0).integers(3650, size=200)
    dates = pd.Timestamp("2001-01-01") + pd.to_timedelta(days, "D")
    df = pd.DataFrame({"year": dates.year, "month": dates.month, "day": dates.day})
    return cda.CausalModel("year; month; day").fit(df)


def promotions():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=140)
    promo = rng.random(140) < 0.4
    sales = (100 + 100 * (days.day_of_week > 4)) * (1 + 0.3 * promo) + rng.normal(size=140)
    df = pd.DataFrame({"day": days, "promo": promo, "sales": sales})
    return cda.CausalModel("promo -> sales", carryover={("promo", "sales"): 0}).fit(df)


def growing_stores():
    rng = np.random.default_rng(0)
    store, week = np.indices((15, 12)).reshape(2, -1)
    growth = rng.normal(size=15)[store] * (week - 5.5) / 4
    df = pd.DataFrame({"store": store, "week": week, "spend": growth + rng.normal(size=180)})
    df["orders"] = rng.poisson(np.exp(0.5 + growth / 3 + df["spend"] / 5))
    return cda.CausalModel("spend -> orders").fit(df)


MODELS = {
    "dtypes": every_dtype,
    "mechanisms": every_mechanism,
    "shapes": every_shape,
    "rules": lambda: every_rule().causal.fit(),
    "time": over_time,
    "panel": short_panel,
    "counts": counts,
    "calendar": calendar,
    "promotions": promotions,
    "growing": growing_stores,
}


def plain_rows(model):
    """A sample, in a form that every version of pandas gives alike."""

    def plain(value):
        if pd.isna(value) is True:
            return None
        return value if type(value) in (bool, int, float, str) and value != np.inf else str(value)

    rows = model.sample(8, random_state=0)
    return {str(name): [plain(value) for value in rows[name].tolist()] for name in rows}


def stored_fields():
    """Each record's fields and their types, free of the names of modules and classes."""
    names = {record: name for name, record in RECORDS.items()} | {NoneType: "none"}
    names |= {hint: f"{np.dtype(dtype).kind}-array" for hint, dtype in ARRAYS.items()}

    def spelled(hint):
        if hint in names or not get_args(hint):
            return names.get(hint) or getattr(hint, "__name__", str(hint)).lower()
        parts = [spelled(part) for part in get_args(hint)]
        if get_origin(hint) in (Union, UnionType):
            return " | ".join(sorted(parts))
        return f"{get_origin(hint).__name__}[{', '.join(parts)}]"

    return {
        name: {"version": record.version}
        | {field: spelled(hint) for field, hint in field_types(record).items()}
        for name, record in RECORDS.items()
    }


def main():
    folder = FIXTURES / f"model-version-{VERSION}"
    cda.set_progress(False)
    folder.mkdir(exist_ok=True)
    for name, fit in MODELS.items():
        if (folder / f"{name}.cda").exists():
            continue
        (model := fit()).save(folder / f"{name}.cda")
        lines = (json.dumps(column) + "\n" for column in plain_rows(model).items())
        (folder / f"{name}.jsonl").write_text("".join(lines))
    # Last, since a record is known only once its module is imported.
    fields = folder / "fields.json"
    released = json.loads(fields.read_text()) if fields.exists() else {}
    new = {name: own for name, own in stored_fields().items() if name not in released}
    fields.write_text(json.dumps(released | new, indent=1) + "\n")


if __name__ == "__main__":
    main()
