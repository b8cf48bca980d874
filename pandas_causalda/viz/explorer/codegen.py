"""The widget's scenario and graph as code, in the user's own names wherever those hold true."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pandas_causalda.base.types import Name
from pandas_causalda.interventions import Scale, Shift
from pandas_causalda.io.attrs import KEY, attached
from pandas_causalda.model import CausalModel
from pandas_causalda.scm import Specification
from pandas_causalda.viz.explorer.editor import Editor
from pandas_causalda.viz.explorer.lifetime import Key
from pandas_causalda.viz.explorer.literals import NoSourceError, source
from pandas_causalda.viz.explorer.namespace import Namespace, same_table
from pandas_causalda.viz.views.comparison import ROWS, SEED
from pandas_causalda.viz.views.periods import Periods, Span
from pandas_causalda.viz.views.units import is_plain_number

_LINE = 88
"""Black's line length."""


class Names(NamedTuple):
    """An expression for each. What no variable holds is read off the widget."""

    widget: str
    frame: str
    model: str
    attrs: Any
    """The graph that `frame` carries, as it is stored."""


class CodeWriter:
    """Comparing frames takes time, so the `names` are looked up only by `rename`."""

    def __init__(self, editor: Editor, frame_id: int) -> None:
        self._editor, self._frame_id = editor, frame_id
        self._namespace = Namespace()
        self.names = Names("", "", "", None)
        self._attached: Specification | None = None
        self._within = lru_cache(1)(self._span_mask)

    def rename(self, widget: object, key: Key) -> bool:
        """Returns whether a name has changed."""
        editor, namespace, before = self._editor, self._namespace, self.names
        variable = namespace.name_of(widget)
        # Any widget of the same table has the frame, but only this one has its state.
        owner, holder = (variable or f"cda.Explorer.opened[{k!r}]" for k in (str(key), key.table))
        frames = sorted(
            namespace.find(lambda value: isinstance(value, pd.DataFrame)),
            key=lambda pair: id(pair[1]) != self._frame_id,
        )
        equal = (pair for pair in frames if same_table(editor.frame, pair[1]))
        name, frame = next(equal, (f"{holder}.frame", editor.frame))
        fitted = editor.given and editor.given.scm
        models = namespace.find(lambda v: isinstance(v, CausalModel) and v._scm is fitted)
        model = next((name for name, _ in models), f"{owner}.model")
        self.names = Names(owner, name, model, frame.attrs.get(KEY))
        if self.names != before:
            try:
                self._attached = attached(frame)
            except ValueError:
                self._attached = None
        return self.names != before

    def preview(self) -> str:
        """The call that gives the scenario's rows."""
        if self._editor.scene.run.facts:
            return self._call("counterfactual", self._mapping("interventions"))
        return self.generating("sample", ROWS)

    def generating(self, verb: str, n: int) -> str:
        run = self._editor.scene.run
        do = [f"do={self._mapping('interventions')}"] * bool(run.acting)
        given = [f"given={self._mapping('given')}"] * bool(run.given)
        return self._call(verb, str(n), *do, *given)

    def attach(self) -> str:
        """A statement that keeps the graph once the widget is gone."""
        carrier = self.names.model if self._editor.own_model else self.names.frame
        target = carrier if carrier.isidentifier() else "edited"
        return self._namespace.with_imports(f"{target} = {self._rebuilt()}")

    def result(self) -> str:
        return self._namespace.with_imports(f"{self.names.widget}.result")

    def _call(self, verb: str, first: str, *others: str) -> str:
        lines = f"{self._accessor()}.{verb}({first}".split("\n")
        for argument in (*others, f"random_state={SEED}"):
            if len(lines[-1]) + len(argument) < _LINE:
                lines[-1] += f", {argument}"
            else:
                lines[-1:] = f"{lines[-1]},", f"    {argument}"
        return self._namespace.with_imports("\n".join(lines) + ")")

    def _accessor(self) -> str:
        editor, names = self._editor, self.names
        if editor.own_model:
            model = names.model if editor.model is editor.given else self._rebuilt()
            return f"{names.frame}.causal.using({model})"
        carried = editor.model.specification == self._attached
        return f"{names.frame if carried else self._rebuilt()}.causal"

    def _mapping(self, attribute: str, only: Sequence[Name] = ()) -> str:
        run, entries = self._editor.scene.run, {}
        requests = run.given if attribute == "given" else run.acting
        for name in only or requests:
            request = requests[name]
            try:
                limited = attribute != "given" and request is not run.asked[name]
                entries[name] = self._plan(name) if limited else source(request, self._namespace)
            except NoSourceError:
                entries[name] = f"{self.names.widget}.{attribute}[{name!r}]"
        return _dictionary(entries)

    def _plan(self, name: Name) -> str:
        """What `Periods.plan` computes, for the usual columns."""
        scene, frame = self._editor.scene, self.names.frame
        request, column = scene.run.asked[name], scene.comparison.nodes[name].column
        if not isinstance(request, Shift | Scale):
            values = f"pd.Series({source(request, self._namespace)}, {frame}.index)"
        elif is_plain_number(column):
            step = f"+ {request.amount}" if isinstance(request, Shift) else f"* {request.factor}"
            cast = ".astype(float)" * (column.dtype != np.float64)
            bounds = zip(("lower", "upper"), map(float, column.support.limits), strict=True)
            clips = [f"{side}={at!r}" for side, at in bounds if request.clip and np.isfinite(at)]
            values = f"({self._natural(name)}{cast} {step})"
            values += f".clip({', '.join(clips)})" * bool(clips)
        else:
            raise NoSourceError
        within = self._within(scene.comparison.periods, scene.run.span, frame)
        return f"{values}.where(\n    {within})"

    def _natural(self, name: Name) -> str:
        """The values that a shift or a factor in the span applies to."""
        upstream = self._editor.scene.run.upstream
        if not upstream[name]:
            return f"{self.names.frame}[{name!r}]"
        if any(map(upstream.get, upstream[name])):  # each further level would double the code
            raise NoSourceError
        do = self._mapping("interventions", upstream[name])
        return f"{self._accessor()}.counterfactual(\n    {do},\n    random_state={SEED})[{name!r}]"

    def _span_mask(self, periods: Periods, span: Span, variable: str) -> str:
        frame = self._editor.frame
        if (name := periods.timeline.name) in frame.columns:
            times, text = frame[name], f"{variable}[{name!r}]"
        else:
            times, text = frame.index.to_series(), f"{variable}.index.to_series()"
        inside = times[periods.within(span)]
        if periods.timeline.part or times.dtype.kind not in "iufM" or inside.empty:
            raise NoSourceError
        ends = (source(end, self._namespace) for end in (inside.min(), inside.max()))
        return f"{text}.between({', '.join(ends)})"

    def _rebuilt(self) -> str:
        if self._editor.own_model:
            return f"{self._with_options('cda.CausalModel')}.fit({self.names.frame})"
        return self._with_options(f"{self.names.frame}.causal.attach")

    def _with_options(self, opening: str) -> str:
        """``opening(graph, options)``, with each option that is not at its default."""
        specification, keywords = self._editor.model.specification, []
        for option in fields(specification)[1:]:
            value = getattr(specification, option.name)
            if option.name == "rules" and value:
                keywords.append(f"rules={specification.rule_texts!r}")
            elif option.name == "mechanisms" and value:
                texts = {name: self._mechanism(name, choice) for name, choice in value.items()}
                keywords.append(f"mechanisms={_dictionary(texts)}")
            elif value if option.default is MISSING else value != option.default:
                keywords.append(f"{option.name}={value!r}")
        pieces = [""]
        for statement in str(specification.graph).split("\n"):
            if pieces[-1] and len(pieces[-1] + statement) > _LINE - 8:
                pieces.append("")
            pieces[-1] += f"{statement}; "
        pieces[-1] = pieces[-1].removesuffix("; ")
        if len(short := f"{opening}({', '.join([repr(''.join(pieces)), *keywords])})") <= _LINE:
            return short
        arguments = ["\n    ".join(map(repr, pieces)), *keywords]
        return f"{opening}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"

    def _mechanism(self, name: Name, choice: Any) -> str:
        if isinstance(choice, str):
            return repr(choice)
        return self._namespace.name_of(choice) or f"{self.names.widget}.mechanisms[{name!r}]"


def _dictionary(texts: Mapping[Any, str]) -> str:
    return "{" + ", ".join(f"{key!r}: {text}" for key, text in texts.items()) + "}"
