"""Numba's decorator, for installs that have nowhere to keep compiled code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def njit(*, cache: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's own `cache=True` fails at import if neither the package nor home is writable."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**options)(function)  # noqa: TID251
        with suppress(RuntimeError):
            if cache and dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
                dispatcher.enable_caching()
        return dispatcher

    return compiled
