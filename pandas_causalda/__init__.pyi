from . import datasets as datasets
from .accessor import CausalAccessor as CausalAccessor
from .columns import Column as Column
from .explorer import Explorer as Explorer
from .graph import Graph as Graph
from .interventions import Cut as Cut
from .interventions import Policy as Policy
from .interventions import Scale as Scale
from .interventions import Shift as Shift
from .mechanisms import FittedMechanism as FittedMechanism
from .mechanisms import Mechanism as Mechanism
from .mechanisms import Parents as Parents
from .mechanisms import check_mechanism as check_mechanism
from .mechanisms import recover_by_bisection as recover_by_bisection
from .messages import CausalWarning as CausalWarning
from .messages import ExtrapolationWarning as ExtrapolationWarning
from .messages import GraphError as GraphError
from .model import CausalModel as CausalModel
from .model import clear_cache as clear_cache
from .progress import set_progress as set_progress

__version__: str

def load_ipython_extension(shell: object) -> None: ...
