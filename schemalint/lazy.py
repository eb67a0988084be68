"""Puts off importing the modules that most inputs never need. Imports are most of a short run."""

import sys
from importlib import import_module
from typing import Any


class _StandIn:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(import_module(self._module), name)
        return value


def import_at_first_use(package: str, *modules: str) -> None:
    """After this, `from package import module` costs nothing until a name in it is used."""
    for module in modules:
        setattr(sys.modules[package], module, _StandIn(f"{package}.{module}"))
