"""Tests of an extra skip without it, except where every extra must be there."""

import os
from importlib import import_module

import pytest


def optional(package):
    return (
        import_module(package) if "CI_REQUIRE_ALL" in os.environ else pytest.importorskip(package)
    )
