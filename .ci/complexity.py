"""Fails if a function of the package has too many branches, as radon counts them."""

import sys
from collections.abc import Iterator
from pathlib import Path

from radon.complexity import add_inner_blocks, cc_visit
from radon.visitors import Function

MOST = 15


def too_complex(package: Path) -> Iterator[str]:
    for file in sorted(package.rglob("*.py")):
        for block in add_inner_blocks(cc_visit(file.read_text(encoding="utf-8"))):
            if isinstance(block, Function) and block.complexity > MOST:
                yield f"{file}:{block.lineno}: {block.name} has complexity {block.complexity}"


if __name__ == "__main__":
    found = list(too_complex(Path("schemalint")))
    for line in found:
        print(f"{line}; split it, since the most is {MOST}")
    sys.exit(bool(found))
