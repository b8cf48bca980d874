"""Editing loses no work, and hides no finding."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pandas_causalda as cda
from pandas_causalda.graph.drawing.layout import Arc
from pandas_causalda.graph.drawing.picture import arcs_of
from pandas_causalda.graph.drawing.rerouting import rerouted
from pandas_causalda.viz.explorer.decisions import applied, edits_between
from pandas_causalda.viz.views.edges import card_layouts
from tests.page import chain, command, findings, number

DF = chain(rows=1000)


def explore(graph, df=DF):
    return df.causal.attach(graph).causal.explore()


def test_every_violation_is_listed_whatever_was_rejected():
    widget = explore("a; b; c; d")
    command(widget, "discover")
    for finding in findings(widget):
        command(widget, "reject", *finding)
    command(widget, "check")
    listed = widget._edits["findings"]
    assert "contradict 6 independences" in widget._edits["verdicts"][0]
    assert sum(len(finding["sentences"]) for finding in listed) == 6
    assert "You rejected this repair." in {finding["overruled"] for finding in listed}


def test_later_searches_honour_the_users_decisions():
    widget = explore("a; b; c; d")
    command(widget, "edit", "add", "a", "d")  # which the data do not support
    command(widget, "edit", "add", "c", "b")
    command(widget, "reject", "add", "a", "b")
    for search in ("discover", "check"):
        command(widget, search)
        links = [set(finding[1:]) for finding in findings(widget) if finding[0] != "confound"]
        assert not [link for link in links if link in ({*"ad"}, {*"bc"}, {*"ab"})]
    command(widget, "accept")
    assert {("a", "d"), ("c", "b")} < set(widget.graph.edges)
    assert not {("a", "b"), ("b", "a")} & set(widget.graph.edges)


def test_accepting_all_names_the_edges_that_it_takes_away():
    widget = explore("a -> b -> c -> d; a -> d")
    command(widget, "discover")
    [news] = command(widget, "accept")["news"]
    assert ("a", "d") not in widget.graph.edges
    assert news.startswith("This removed or reversed")
    assert "a -> d" in news


def test_undo_takes_back_a_rejection_first():
    widget = explore("a; b; c; d")
    command(widget, "discover")
    first, second, third = findings(widget)
    command(widget, "edit", *first)
    command(widget, "reject", *second)
    widget.undo()
    assert (widget.graph.edges, findings(widget)) == ((first[1:],), [second, third])


@pytest.mark.parametrize("order", list(permutations("bc")))
def test_columns_come_back_in_any_order_and_later_edits_stay(order):
    widget = explore("a -> b -> c -> d; b -> d; e", chain("abcde", 60))
    command(widget, "exclude", "b")
    command(widget, "exclude", "c")
    command(widget, "edit", "add", "e", "d")
    for name in order:
        assert command(widget, "include", name)["news"] == []
    assert widget.graph == cda.Graph("a -> b -> c -> d; b, e -> d")


def test_an_edge_that_cannot_come_back_is_named():
    widget = explore("a -> b -> c", chain("abc", 60))
    command(widget, "exclude", "b")
    command(widget, "edit", "reverse", "a", "c")
    assert "would now make a cycle" in command(widget, "include", "b")["news"][0]
    assert ("c", "a") in widget.graph.edges


def test_a_drawing_is_offered_to_the_next_widget_of_its_frame():
    df = chain("pqr", 60)
    command(first := df.causal.explore(), "edit", "add", "p", "r")
    command(first, "reject", "add", "p", "q")
    again = df.causal.explore()
    assert (again._answer["offer"], again.graph.edges) == (1, ())
    assert command(again, "resume")["offer"] is None
    assert (again.graph.edges, again._edits["rejected"]) == ((("p", "r"),), 1)
    assert df[["p", "q"]].causal.explore()._answer["offer"] is None
    command(df.causal.explore(), "dismiss")
    assert df.causal.explore()._answer["offer"] is None


def test_a_drawing_outlasts_changes_to_columns_that_it_does_not_link():
    df = chain("stu", 60)
    command(df.causal.explore(), "edit", "add", "s", "t")
    for changed in (df.assign(extra=df.s**2), df.drop(columns="u")):
        command(again := changed.causal.explore(), "resume")
        assert again.graph.edges == (("s", "t"),)


def test_a_drawing_outlasts_edits_made_while_its_offer_is_unanswered():
    df = chain("vwx", 60)
    df.causal.explore().graph = "v -> w -> x"
    command(df.causal.explore(), "edit", "add", "x", "v")
    again = df.causal.explore()
    assert (again._answer["offer"], command(again, "dismiss")["offer"]) == (1, 2)
    assert command(again, "resume")["offer"] is None
    assert again.graph == cda.Graph("v -> w -> x")


@pytest.mark.parametrize("search", ["discover", "check"])
@pytest.mark.parametrize(("graph", "verb"), [("a; b; c; d", "exclude"), ("a; c; d", "include")])
def test_findings_hold_only_for_the_columns_that_were_searched(search, graph, verb):
    widget = explore(graph)
    command(widget, search)
    assert (found := findings(widget))
    command(widget, verb, "b")
    assert (findings(widget), widget._edits["suggested"]) == ([], 0)
    assert "changed since" in widget._edits["verdicts"][0]
    widget.undo()
    assert findings(widget) == found


def test_cards_and_edges_stay_put_until_they_are_tidied():
    widget = chain(rows=60).causal.explore()
    corners = [layout["corners"] for layout in widget._layouts]
    command(widget, "edit", "add", "d", "a")
    route = widget._layouts[0]["routes"][key := f"{number(widget, 'd')}-{number(widget, 'a')}"]
    for order in (("edit", "add", "a", "b"), ("exclude", "c"), ("include", "c")):
        command(widget, *order)
    assert [layout["corners"] for layout in widget._layouts] == corners
    assert widget._layouts[0]["routes"][key][:2] == route[:2]
    command(widget, "tidy")
    assert widget._layouts[0]["corners"] != corners[0]


ends = st.sampled_from("abcdef")
edits = st.builds(cda.Edit, st.sampled_from(["add", "confound"]), ends, ends) | st.builds(
    cda.Edit, st.just("add"), ends, ends, st.integers(1, 2)
)
graphs = st.lists(edits, max_size=7).map(lambda some: applied(cda.Graph("a;b;c;d;e;f"), some))


@settings(max_examples=20)
@given(graphs, graphs)
def test_any_graph_can_be_reached_from_another_and_drawn_in_its_layout(before, after):
    assert applied(before, edits_between(before, after)) == after
    for layout in card_layouts(before):
        kept = rerouted(layout, after.nodes, (), arcs_of(after))
        assert (kept.corners, set(kept.routes)) == (layout.corners, set(arcs_of(after)))
        assert "nan" not in repr(kept.routes)
    assert rerouted(layout, ["a", "new"], (), [Arc("a", "new")]) is None
