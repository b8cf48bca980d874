"""All the rules that are declared or that the data show, before any model is fitted."""

from collections.abc import Iterable, Iterator

from pandas_causalda.base.cache import cached, combine
from pandas_causalda.base.threads import one_thread
from pandas_causalda.data.columns import Column
from pandas_causalda.data.dataset import Dataset
from pandas_causalda.graph import Graph
from pandas_causalda.mechanisms.constraints.slips import most_slips
from pandas_causalda.scm.rules.base import Rule
from pandas_causalda.scm.rules.declared import declared_rules
from pandas_causalda.scm.rules.dummies import Dummies
from pandas_causalda.scm.rules.linear import BoundedSum
from pandas_causalda.scm.rules.search.equations import find_equations
from pandas_causalda.scm.rules.search.flags import find_dummies
from pandas_causalda.scm.rules.search.inequalities import find_inequalities
from pandas_causalda.scm.rules.search.levels import find_combinations
from pandas_causalda.scm.rules.search.lookups import find_bins, find_lookups
from pandas_causalda.scm.rules.search.months import find_days_of_months
from pandas_causalda.scm.specification import Specification


def binding_rules(specification: Specification, data: Dataset) -> list[Rule]:
    """The rules that an intervention must reckon with: declared ones, and equalities."""
    return [rule for rule in _first_rules(specification, data) if _binds(rule)]


def yielding_rules(specification: Specification, data: Dataset) -> list[Rule]:
    """The others, which give way to an intervention."""
    first, (columns, graph) = _first_rules(specification, data), _searched(specification, data)
    grouped = {name for rule in first if isinstance(rule, Dummies) for name in rule.members}
    columns = [column for column in columns if column.name not in grouped]
    searches = find_bins, find_combinations, find_inequalities, find_days_of_months
    found = (rule for search in searches for rule in search(columns, graph, data))
    return [rule for rule in _extended(first, found, data) if not _binds(rule)]


def digest(specification: Specification, data: Dataset) -> bytes:
    """Of all that a search reads."""
    keys = (data.keys[name] for name in specification.graph.observed().nodes)
    return combine([ascii(specification.to_state()).encode(), *keys])


def _binds(rule: Rule) -> bool:
    return rule.declared or rule.moves_members


def _first_rules(specification: Specification, data: Dataset) -> tuple[Rule, ...]:
    def find() -> tuple[Rule, ...]:
        with one_thread():
            found = _equalities(*_searched(specification, data), data)
            return _extended(declared_rules(specification.rules, data), found, data)

    return cached(("rules", digest(specification, data)), find)


def _searched(specification: Specification, data: Dataset) -> tuple[list[Column], Graph]:
    """A mechanism of the user's own is overruled by declared rules only."""
    graph, chosen = specification.graph.observed(), specification.mechanisms
    own = {name for name in chosen if not specification.mechanism(name).obeys_constraints}
    return [data.columns[name] for name in graph.nodes if name not in own], graph


def _equalities(columns: list[Column], graph: Graph, data: Dataset) -> Iterator[Rule]:
    for dummies in find_dummies(columns, data):
        first, second, *more = dummies.members
        if more or first not in graph.parents(second):
            yield dummies
    yield from find_equations(columns, graph, data)
    yield from find_lookups(columns, graph, data)


def _extended(earlier: Iterable[Rule], found: Iterable[Rule], data: Dataset) -> tuple[Rule, ...]:
    """A search may have seen a part of the rows only, so all of them confirm what it found."""
    rules = list(earlier)
    for rule in found:
        values = {name: data.values(name) for name in rule.members}
        holds = rule.broken(values).sum() <= most_slips(int(rule.known(values).sum()))
        if holds and not any(_covers(other, rule) for other in rules):
            rules.append(rule)
    return tuple(rules)


def _covers(earlier: Rule, rule: Rule) -> bool:
    """Whether a rule adds nothing to an earlier one, as a part being below its total does."""
    if not {*rule.members} <= {*earlier.members}:
        return False
    if isinstance(earlier, BoundedSum):
        if not isinstance(rule, BoundedSum) or len(earlier.members) > 2:
            return False
        return all(earlier.factor(name) * rule.factor(name) > 0 for name in rule.members)
    return len(rule.members) == len(earlier.members) or earlier.total in rule.members
