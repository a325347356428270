"""How inner loops are compiled."""

import numba

__all__ = ["kernel"]

kernel = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)  # type: ignore[call-overload]
"""For a function that allocates nothing. With no reference counting it compiles sooner, which a first run feels."""
