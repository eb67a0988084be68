"""Fails if any files of the package import each other, directly or through other files.

Imports inside functions and imports for types count. import-linter's `acyclic_siblings` contract
is no substitute, since it misses a cycle between a package's `__init__.py` and its own modules.
"""

import sys

import grimp


def cycles(package: str) -> list[list[str]]:
    """Each group of modules that can all reach one another."""
    graph = grimp.build_graph(package, cache_dir=None)
    reach = {module: graph.find_upstream_modules(module) for module in graph.modules}
    groups = {
        frozenset({module, *(other for other in reach[module] if module in reach[other])})
        for module in graph.modules
    }
    return sorted(sorted(group) for group in groups if len(group) > 1)


if __name__ == "__main__":
    found = cycles("schemalint")
    for group in found:
        print("import cycle:", ", ".join(group))
    sys.exit(bool(found))
