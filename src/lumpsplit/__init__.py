"""Check categories against the data: which to split, which to merge, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lumpsplit.errors import LumpsplitError as LumpsplitError

# Loaded on first use, so that `import lumpsplit` and `lumpsplit --help` are instant.
_HOMES = {
    "LumpsplitError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lumpsplit' has no attribute {name!r}")
    return getattr(import_module(f"lumpsplit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
