"""The structural causal model. The verbs use these names, and no module below them.

`FittedModel` fits, plans a `Scenario`, refits on other rows and swaps nodes. A scenario is run by
`simulate` for new rows, by `intervene` for a frame's rows with new noise, by `counterfactual` with
the noise that those rows imply, and by `expect` for an outcome's mean. Over time they all run
forward through whole series, which `read_series` makes of a frame.
"""

from pandas_causalda.scm.abduction import counterfactual
from pandas_causalda.scm.expectation import Expectation, expect, run_forward
from pandas_causalda.scm.extension import extend
from pandas_causalda.scm.missing.missingness import find_structural
from pandas_causalda.scm.model import FittedModel
from pandas_causalda.scm.names import by_node, graph_column, graph_columns
from pandas_causalda.scm.new_rows import sample_frame
from pandas_causalda.scm.node import Node
from pandas_causalda.scm.output import check_size, collect, conform, overwrite
from pandas_causalda.scm.over_time.outliers import OUTLIERS
from pandas_causalda.scm.over_time.replicates import posterior_draws, refitted
from pandas_causalda.scm.posterior import (
    draw_posterior,
    encode_rows,
    expect_posterior,
    with_history,
)
from pandas_causalda.scm.rules.planning import binding_partners, followers
from pandas_causalda.scm.rules.repairs import obey_rules
from pandas_causalda.scm.rules.search.candidates import binding_rules
from pandas_causalda.scm.rules.ties import Ties
from pandas_causalda.scm.sampling import intervene, read_rows, read_series, simulate
from pandas_causalda.scm.scenario import Scenario
from pandas_causalda.scm.specification import Specification

__all__ = [
    "OUTLIERS",
    "Expectation",
    "FittedModel",
    "Node",
    "Scenario",
    "Specification",
    "Ties",
    "binding_partners",
    "binding_rules",
    "by_node",
    "check_size",
    "collect",
    "conform",
    "counterfactual",
    "draw_posterior",
    "encode_rows",
    "expect",
    "expect_posterior",
    "extend",
    "find_structural",
    "followers",
    "graph_column",
    "graph_columns",
    "intervene",
    "obey_rules",
    "overwrite",
    "posterior_draws",
    "read_rows",
    "read_series",
    "refitted",
    "run_forward",
    "sample_frame",
    "simulate",
    "with_history",
]
