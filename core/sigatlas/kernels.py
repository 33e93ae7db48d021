"""How inner loops are compiled, and the array types that they take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.integer[Any]]
Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]

_F = TypeVar("_F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_HELPER = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: _F) -> _F:
    """Compile a function that Python calls. It frees the GIL, so heartbeats keep running.

    Numba's cache is keyed on the function's own file: a kernel calls compiled code in that
    file only.
    """
    return cast(_F, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))


def subroutine(function: _F) -> _F:
    """Compile a helper of a kernel. It cannot allocate, and so pays for no reference counts."""
    return cast(_F, numba.njit(**_HELPER)(function))


def inlined(function: _F) -> _F:
    """A `subroutine` that is copied into its callers, as passing it many arrays would be slow."""
    return cast(_F, numba.njit(forceinline=True, **_HELPER)(function))
