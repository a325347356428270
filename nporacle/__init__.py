"""Learn a hidden Boolean function exactly, with a SAT solver as the NP oracle."""

import lazy_loader

# Names are imported on first use, which keeps start-up short. __init__.pyi lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
