"""Import a package that only an extra installs."""

from importlib import import_module
from types import ModuleType

from lumpsplit.errors import LumpsplitError


def require(package: str, extra: str, purpose: str) -> ModuleType:
    """The package, or an error that says how to install it."""
    try:
        return import_module(package)
    except ImportError as error:
        raise LumpsplitError(
            f"{purpose} needs {package}, which is not installed. "
            f'In a clone of lumpsplit, run: pip install ".[{extra}]"'
        ) from error
