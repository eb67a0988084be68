"""Where the built-in rules are."""

import os

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# A wheel carries the rules inside the package; a checkout has them beside it.
RULES = os.path.join(_PACKAGE, "rules")
if not os.path.isdir(RULES):
    RULES = os.path.join(os.path.dirname(_PACKAGE), "rules")


def names_in(folder: str) -> list[str]:
    files = os.listdir(os.path.join(RULES, folder))
    return sorted(name.removesuffix(".toml") for name in files if name.endswith(".toml"))


def text_of(folder: str, name: str) -> str:
    with open(os.path.join(RULES, folder, f"{name}.toml"), "rb") as file:
        return file.read().decode()
