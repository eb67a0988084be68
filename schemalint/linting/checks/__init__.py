"""The checks. Where two report the same keyword equally gravely, the earlier one is heard."""

from importlib import import_module

_IN_ORDER = """validity tools fields references keywords literals siblings objects sense sizes
    requests"""
for _name in _IN_ORDER.split():
    import_module(f"{__name__}.{_name}")
