"""The rules, by topic. Where two report the same keyword equally gravely, the earlier is heard."""

from importlib import import_module

from schemalint.linting.rule import RULES

__all__ = ["RULES"]

_TOPICS = """validity roots tools fields outputs references parsers sense keywords literals siblings
    objects sizes requests settings conversation files"""
for _topic in _TOPICS.split():
    import_module(f"{__name__}.{_topic}")
