"""The report that users hold."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from pandas_causalda.fidelity.checks import Check
from pandas_causalda.fidelity.pair import Pair

if TYPE_CHECKING:
    from pandas_causalda.display.notebook import Picture

_MEASURES = {
    "marginals": "largest gap between two distributions",
    "dependence": "largest change in a correlation",
    "series": "largest change in autocorrelation or spread",
    "classifier": "AUC, where 0.5 is a coin toss",
    "relations": "share of rows that break one",
    "copies": "share of rows",
}
_TITLES = {
    "marginals": "single columns",
    "dependence": "pairs of columns",
    "series": "time and units",
    "classifier": "telling rows apart",
    "relations": "rules of the real rows",
    "copies": "copied rows",
}
_FAULTS = {
    "copies": "copy real rows",
    "relations": "break rules that the real rows keep",
    "marginals": "have other distributions",
    "dependence": "change how columns move together",
    "series": "change how columns persist or differ between units",
    "classifier": "can be told from real rows",
}
_OWN_STEPS = {
    "copies": "Mechanisms such as 'kernel' reuse observed values; the default ones do not.",
    "relations": "Draw an edge between the columns of a broken rule, or state it with rules=.",
    "series": "Name the time and the unit with time= and unit=; df.causal.check() finds lags.",
    "dependence": "An edge may be missing: df.causal.check() says which.",
    "marginals": "See how those columns were read and learned in df.causal.fit().summary().",
    "classifier": "df.causal.check() finds missing edges, and df.causal.fit().summary() poor fits.",
}
"""What to do about each fault of rows from the attached graph."""
_OTHER_STEPS = {
    "copies": "The result's .copies lists the copied rows, so that you can drop them.",
    "relations": "The result's .relations names a row that breaks each rule.",
    **dict.fromkeys(
        ("series", "dependence", "marginals", "classifier"),
        "With a graph attached, df.causal.changes(synthetic) says in which columns the difference "
        "starts. Rows drawn with do= or given= are meant to differ.",
    ),
}
_FEW_ROWS = 50
_NO_PRIVACY = "This is no privacy test: rows that pass can still give real people away."


class Report:
    """The result of ``report``: the fidelity of synthetic rows to real ones.

    In every table, ``synthetic`` is what the synthetic rows score against the real ones, and
    ``real`` is what real rows score against real rows. Lower is better, and the worst come first.

    Attributes
    ----------
    passed : bool
        Whether no check found a clear fault.
    verdict : str
    next_step : str
        What to do about the faults. Empty if there are none.
    summary : DataFrame
        A row for each check, with its finding in words.
    marginals, dependence, classifier, relations : DataFrame
        A row for each column, for each pair of columns, for the classifier, and for each rule
        that the real rows keep, such as ``total = a + b``.
    series : DataFrame
        Where the real rows have time or units, each column's autocorrelation and its share of
        variance between units. Otherwise empty.
    copies : DataFrame
        The synthetic rows that repeat a real row, with the label of that ``original``.
    notes : tuple of str

    Examples
    --------
    >>> import pandas_causalda as cda
    >>> df = cda.datasets.marketing()
    >>> df.causal.report(cda.datasets.marketing(random_state=7), random_state=0).passed
    True
    >>> df.causal.report(df, random_state=0).verdict
    'Not faithful: the synthetic rows copy real rows.'
    """

    def __init__(
        self,
        checks: Mapping[str, Check],
        pair: Pair,
        sizes: tuple[int, int],
        notes: Sequence[str],
        *,
        own: bool,
    ) -> None:
        self._checks, self._pair, self._sizes = checks, pair, sizes
        self.notes = (*notes, _NO_PRIVACY)
        self.passed = all(check.passed for check in checks.values())
        failed = {name for name, check in checks.items() if not check.passed}
        steps = (_OWN_STEPS if own else _OTHER_STEPS).items()
        self.next_step = " ".join([*dict.fromkeys(s for name, s in steps if name in failed)][:2])
        self.summary = pd.DataFrame(
            [(_MEASURES[name], *check[:4]) for name, check in checks.items()],
            index=pd.Index(list(checks), name="check"),
            columns=["measure", "synthetic", "real", "passed", "finding"],
        )
        self.marginals = checks["marginals"].details
        self.dependence = checks["dependence"].details
        self.series = checks["series"].details if "series" in checks else pd.DataFrame()
        self.classifier = checks["classifier"].details
        self.relations = checks["relations"].details
        self.copies = checks["copies"].details

    @property
    def verdict(self) -> str:
        failed = self.summary.index[~self.summary["passed"]]
        if faults := [words for name, words in _FAULTS.items() if name in failed]:
            joined = " and ".join(filter(None, [", ".join(faults[:-1]), faults[-1]]))
            return f"Not faithful: the synthetic rows {joined}."
        if (fewest := min(self._sizes)) < _FEW_ROWS:
            return f"No fault found, but {fewest} rows can show only gross ones."
        return "Faithful: no check finds a clear difference from real rows."

    def plot(self) -> "Picture":
        """Plot the checks, and the columns that differ most.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from pandas_causalda.fidelity.plots import plot

        return plot(self._checks, self._pair)

    def __repr__(self) -> str:
        table = _worded(self.summary.rename(index=_TITLES).drop(columns="finding"))
        lines = [self.verdict, self._scope, table.to_string(float_format="{:.3f}".format)]
        return "\n".join([*lines, *self.summary["finding"], *self._next, *self.notes])

    def _repr_html_(self) -> str:
        from pandas_causalda.display import notebook

        def table(frame: pd.DataFrame, **options: Any) -> str:
            return notebook.table(_worded(frame), float_format="{:.3f}".format, **options)

        parts = [*map(notebook.paragraph, [*self._next, self._scope])]
        parts.append(table(self.summary.rename(index=_TITLES)))
        if len(broken := self.relations[~self.relations["passed"]]):
            parts.append(table(broken.drop(columns="example").head(8)))
        parts.append(notebook.picture(self.plot(), "Synthetic rows beside real rows"))
        return notebook.page(self.verdict, *parts, *map(notebook.paragraph, self.notes))

    @property
    def _next(self) -> list[str]:
        return [f"Next: {self.next_step}"] if self.next_step else []

    @property
    def _scope(self) -> str:
        return (
            f"{self._sizes[1]:,} synthetic rows against {self._sizes[0]:,} real ones, "
            f"on {len(self.marginals)} column{'s' * (len(self.marginals) > 1)}. "
            '"real" is what real rows score against real rows; lower is better.'
        )


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    passed = table["passed"].map({True: "yes", False: "NO"})
    return table.assign(passed=passed).rename_axis(None)
