"""`load`, the counterpart of `CausalModel.save`."""

from os import PathLike

from pandas_causalda.model.causal_model import CausalModel


def load(path: str | PathLike[str]) -> CausalModel:
    """Read a model that `CausalModel.save` wrote. It gives the same rows, and no code is run.

    A file that is truncated, altered or of a newer format raises a ValueError that says so.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    CausalModel

    Examples
    --------
    >>> import tempfile
    >>> import pandas as pd
    >>> model = CausalModel("a -> b").fit(pd.DataFrame({"a": [1, 2, 3], "b": [2.5, 4.0, 7.5]}))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/model.cda")
    ...     loaded = load(f"{folder}/model.cda")
    >>> loaded.sample(5, random_state=0).equals(model.sample(5, random_state=0))
    True
    """
    from pandas_causalda.io.model_file import read_model

    scm = read_model(path)
    return CausalModel.of(scm.specification, scm)
