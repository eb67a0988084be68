"""Tools defined in Python, named as `package.module:NAME` or `file.py:NAME`."""

import ast
import importlib
import importlib.util
import inspect
import os
import sys
from contextlib import redirect_stdout, suppress
from types import ModuleType
from typing import Any

from schemalint.errors import InputError
from schemalint.sources.files import Source
from schemalint.sources.objects import is_model, read_objects
from schemalint.text import unknown


def read_code(module_name: str, name: str, root: str) -> Source:
    """Imports the module, which runs its code."""
    label = f"{module_name}:{name}"
    try:
        with redirect_stdout(sys.stderr):  # a print() must not land in a report
            module = _imported(module_name, root)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"importing it failed: {type(error).__name__}: {error}", file=label
        ) from None
    value: Any = module
    for attribute in name.split("."):
        if not hasattr(value, attribute):
            public = [known for known in dir(value) if not known.startswith("_")]
            raise InputError(unknown("name", attribute, public), file=label)
        value = getattr(value, attribute)
    try:
        request = read_objects(value)
    except InputError as error:
        raise InputError(str(error), file=label) from None
    places = _places(module, name, value)
    for tool in request.tools:
        tool.file = tool.file or label
    return Source(label, [request], places=places)


def _imported(name: str, root: str) -> ModuleType:
    is_file = name.endswith(".py")
    folders = [os.path.dirname(name)] * is_file + [".", root, os.path.join(root, "src")]
    sys.path[:0] = [path for path in map(os.path.abspath, folders) if path not in sys.path]
    if not is_file:
        return importlib.import_module(name)
    # Under its dotted name, a file inside a package can use relative imports.
    dotted = os.path.relpath(name, root).removesuffix(".py").replace(os.sep, ".").lstrip(".")
    spec = importlib.util.spec_from_file_location(dotted, os.path.abspath(name))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(dotted, module)
    spec.loader.exec_module(module)
    return module


def _places(module: ModuleType, name: str, value: Any) -> dict[str, tuple[str, int]]:
    """The file and line of the value, under "", and of each item of a list, under its path."""
    places = {}
    with suppress(OSError, TypeError, SyntaxError):
        file = os.path.relpath(inspect.getfile(module))
        assigned = _assignments(ast.parse(inspect.getsource(module)))
        written = assigned.get(name)
        places[""] = (file, written.lineno if written else 1)
        if isinstance(written, ast.List | ast.Tuple) and len(written.elts) == len(value):
            for index, item in enumerate(written.elts):
                defined = assigned.get(item.id, item) if isinstance(item, ast.Name) else item
                places[f"/{index}"] = (file, defined.lineno)
    items = (
        {f"/{i}": item for i, item in enumerate(value)} if isinstance(value, list | tuple) else {}
    )
    for path, item in {"": value, **items}.items():
        with suppress(OSError, TypeError):
            if is_model(item):
                places[path] = (
                    os.path.relpath(inspect.getfile(item)),
                    inspect.getsourcelines(item)[1],
                )
    return places


def _assignments(tree: ast.Module) -> dict[str, ast.expr]:
    found: dict[str, ast.expr] = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            names = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            found |= {name.id: statement.value for name in names if isinstance(name, ast.Name)}
    return found
