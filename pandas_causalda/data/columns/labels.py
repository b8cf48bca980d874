"""Columns of labels: text, categories, booleans and 0/1 flags."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from pandas_causalda.base.messages import ColumnError, listing, suggestion
from pandas_causalda.base.records import Signature
from pandas_causalda.base.types import Floats, Ints, Name
from pandas_causalda.data.columns.base import Column
from pandas_causalda.data.columns.support import Grid, Support

_LONGEST_CODE = 4  # longer texts that agree but for their capitals are the same word
_ALLELES = re.compile(r"(([a-z])[/|]?\2\W?)+")
_MILLI = re.compile(r"m[A-Z][a-z]?\b")

Factorised = tuple[Ints, list[Any]]
"""Each row's position among the distinct values, or -1 if it is missing; and those values."""


@dataclass(frozen=True, eq=False)
class LabelColumn(Column, stored_as="label_column"):
    """A column whose values are codes into `levels`."""

    code_of: dict[Any, int]
    counts: Ints
    spellings: dict[str, int] = field(default_factory=dict)
    """The codes of other ways to write a level, such as "Yes " for "yes"."""

    @cached_property
    def levels(self) -> Any:
        """An array of the column's dtype."""
        if isinstance(self.dtype, pd.CategoricalDtype):
            return pd.Categorical.from_codes(np.arange(self.n_levels), dtype=self.dtype)
        if getattr(arrow := getattr(self.dtype, "pyarrow_dtype", None), "ordered", False):
            return _arrow_dictionary(list(self.code_of), arrow)
        typed = pd.Series(list(self.code_of), dtype=self.dtype)
        return typed.to_numpy() if isinstance(self.dtype, np.dtype) else typed.array

    @cached_property
    def codes(self) -> dict[Any, int]:
        """Of each level, however it is spelled."""
        return self.code_of | self.spellings

    @property
    def n_levels(self) -> int:
        return len(self.counts)

    @property
    def is_numeric(self) -> bool:
        return self.n_levels == 2 and list(self.code_of) == [0, 1]

    def commonest(self, count: int) -> Ints:
        """The codes of that many levels, the most frequent first."""
        return np.argsort(-self.counts, kind="stable")[:count]

    def encode(self, series: "pd.Series[Any]") -> Floats:
        return self.encode_factorised(*factorised(series))

    def encode_factorised(self, positions: Ints, found: list[Any]) -> Floats:
        codes = [self.codes.get(level, np.nan) for level in found]
        return np.array([*codes, np.nan], dtype=float)[positions]

    def decode(self, values: Floats) -> Any:
        missing = np.isnan(values)
        if not missing.any():
            return self.levels.take(values.astype(np.intp))
        codes = np.where(missing, -1, values).astype(np.intp)
        return pd.api.extensions.take(self.levels, codes, allow_fill=True)

    def literal(self, value: Any) -> "pd.Series[Any]":
        return self.series(np.array([self.parse(value)]))

    def parse(self, value: Any) -> float:
        if pd.api.types.is_hashable(value) and value in self.codes:
            return float(self.codes[value])
        levels = list(self.code_of)
        advice = suggestion(value, levels)
        if all(isinstance(level, Real) for level in (value, *levels)):
            closest = min(levels, key=lambda level: abs(level - value))
            advice = f"The nearest is {closest!r}. Choose from {listing(levels)}."
        raise ValueError(f"{value!r} is not a level of {self.name!r}. {advice}")

    def unseen(self, values: Floats) -> Any:
        return self.counts[values.astype(np.intp)] == 0

    def is_valid(self, signature: Signature) -> Any:
        support, count = self.support, len(self.code_of)
        categories = self.dtype.categories if isinstance(self.dtype, pd.CategoricalDtype) else None
        return (
            self.kind in ("binary", "categorical", "ordinal")
            and self.counts.shape == (count,)
            and self.counts.min(initial=0) == 0 < self.counts.sum()
            and list(self.code_of.values()) == list(range(count))
            and all(0 <= code < count for code in self.spellings.values())
            and (categories is None or categories.tolist() == list(self.code_of))
            and (support.low, support.high, support.floor, support.ceiling) == (0, count - 1) * 2
            and support.grid is not None
            and (support.grid.width, support.grid.anchor, len(support.atoms)) == (1, 0, 0)
        )


def factorised(series: "pd.Series[Any]") -> Factorised:
    positions, found = pd.factorize(series)
    return positions, found.tolist()


def label_column(
    name: Name, series: "pd.Series[Any]", kind: str | None, parts: Factorised | None = None
) -> LabelColumn:
    """Describe a series as labels. Without a ``kind``, its levels decide."""
    dtype = series.dtype
    positions, found = parts or factorised(series)
    tally = np.bincount(positions + 1)[1:].tolist()
    seen = {level: count for level, count in zip(found, tally, strict=False) if count}
    usual = {} if kind == "categorical" else _usual_spellings(seen)
    for spelling, level in usual.items():
        seen[level] += seen.pop(spelling)
    arrow = getattr(dtype, "pyarrow_dtype", None)
    ordered = getattr(arrow or dtype, "ordered", False)
    if isinstance(dtype, pd.CategoricalDtype):
        names = dtype.categories.tolist()
    elif ordered:
        chunks = series.array.__arrow_array__().unify_dictionaries()
        names = chunks.chunk(0).dictionary.drop_null().to_pylist()
    else:
        all_flags = all(isinstance(level, bool | np.bool_) for level in seen)
        names = [False, True] if all_flags else _sorted(list(seen))
    counts = np.array([seen.get(level, 0) for level in names], dtype=np.intp)
    if kind == "binary" and len(seen) > 2:
        raise ColumnError(
            f"{name!r} has {len(seen)} values, so its kind cannot be 'binary'.",
            "Make it 'categorical'.",
        )
    if kind is None:
        kind = "ordinal" if ordered else "binary" if len(names) == 2 else "categorical"
    last = len(names) - 1
    support = Support(0, last, 0, last, (0, last), Grid(), few_valued=True)
    code_of = {level: code for code, level in enumerate(names)}
    spellings = {spelling: code_of[level] for spelling, level in usual.items()}
    return LabelColumn(name, kind, dtype, support, code_of, counts, spellings)


def _usual_spellings(counts: dict[Any, int]) -> dict[str, str]:
    """For texts that differ from a commoner one only in spaces or capitals, that one."""
    texts = [level for level in counts if isinstance(level, str)]
    plain = {text: " ".join(normalize("NFC", text).split()) for text in texts}
    words = {text: tidy.casefold() for text, tidy in plain.items()}
    if len(set(words.values())) == len(texts):
        return {}
    groups: dict[str, set[str]] = {}
    for text, word in words.items():
        groups.setdefault(word, set()).add(plain[text])
    coded = any(_are_codes(group) for group in groups.values() if len(group) > 1)
    keys = plain if coded or len(groups) == 1 else words
    usual: dict[str, str] = {}
    for text in sorted(texts, key=lambda text: (text != plain[text], -counts[text], text)):
        usual.setdefault(keys[text], text)
    return {text: usual[keys[text]] for text in texts if usual[keys[text]] != text}


def _are_codes(texts: set[str]) -> bool:
    """Whether capitals tell these apart: genotypes such as Aa, units such as mW, keys such as aB.

    A long name may have one odd way of its own, as McDonald has.
    """
    odd = [t for t in texts if t not in (t.lower(), t.upper(), t.title(), t.capitalize())]
    word = min(texts).casefold()
    if len(odd) > (len(word) > _LONGEST_CODE):
        return True
    hybrid = _ALLELES.fullmatch(word) and texts - {word, word.upper()}
    return bool(hybrid) or any(map(_MILLI.match, texts))


def _arrow_dictionary(levels: list[Any], arrow_type: Any) -> Any:
    """Built by hand, since older versions of Arrow drop the order when they convert a list."""
    pa = import_module("pyarrow")
    codes, values = (
        pa.array(range(len(levels)), arrow_type.index_type),
        pa.array(levels, arrow_type.value_type),
    )
    return pd.arrays.ArrowExtensionArray(
        pa.DictionaryArray.from_arrays(codes, values, ordered=True)
    )


def _sorted(levels: list[Any]) -> list[Any]:
    try:
        return sorted(levels)
    except TypeError:
        return sorted(levels, key=lambda level: (type(level).__name__, str(level)))
