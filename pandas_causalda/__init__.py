"""Causal data augmentation for pandas. Importing the package adds ``df.causal``."""

import lazy_loader

from pandas_causalda.api import accessor as _accessor  # noqa: F401

__version__ = "0.4.0"

# The public names stand in __init__.pyi, and load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def load_ipython_extension(shell: object) -> None:
    """Called by ``%load_ext pandas_causalda``."""
    from pandas_causalda.api.extension import load

    load(shell)
