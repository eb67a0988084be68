"""Tools defined in Python, named as `package.module:NAME` or `file.py:NAME`."""

import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from schemalint.errors import InputError
from schemalint.files.reading import Source
from schemalint.jsondata import section
from schemalint.python.objects import ToolInput
from schemalint.python.source_positions import Locator, Place, written_places
from schemalint.schema.walk import enclosing
from schemalint.text import unknown


def read_code(
    module_name: str, name: str, root: str, read_other: Callable[[Any, str], Source | None]
) -> Source:
    """Imports the module, which runs its code.

    `read_other` is tried first, for a value of a kind that this package does not know.
    """
    label, locator = f"{module_name}:{name}", Locator()
    try:
        with redirect_stdout(sys.stderr):  # a print() must not land in a report
            module = _imported(module_name, root)
            value = _attribute(module, name)
            if source := read_other(value, label):
                return replace(source, places=_places(locator, module, name, value))
            given = ToolInput(value)
            request = given.read()
            if inspect.isroutine(value) and not section(request.tools[0].schema, "properties"):
                raise InputError(
                    "it takes no arguments, so it may be a function that makes the tools; "
                    "name a variable that holds its result, or if it is a tool, a list with it"
                )
    except InputError as error:
        raise InputError(str(error), file=label) from None
    places = _places(locator, module, name, value)
    origins = {part.path: part.binding.origin for part in given.parts if part.binding}
    for tool in request.tools:
        of_parts = (origins[path] for path in enclosing(tool.path) if path in origins)
        if tool.python and tool.file is None and (origin := next(of_parts, None)):
            places.update(locator.places(tool, origin))
    request.tools = [replace(tool, file=tool.file or label) for tool in request.tools]
    return Source(label, "code", [request], places=places)


def _places(locator: Locator, module: ModuleType, name: str, value: Any) -> dict[str, Place]:
    file = locator.file_of(module)
    return dict(written_places(file, name, value)) if file else {}


@contextmanager
def forgetting_imports(root: str) -> Iterator[None]:
    """So that the next project's `app` is its own. Installed packages stay imported."""
    paths, known = list(sys.path), set(sys.modules)
    own = [os.path.abspath(root), os.path.abspath(os.path.join(root, "src"))]
    sys.path[:0] = own
    try:
        yield
    finally:
        added = set(sys.path).difference(paths).union(own)
        new = sys.modules.keys() - known
        top_level = (name for name in new if "." not in name)
        packages = {name for name in top_level if added.intersection(_found_in(sys.modules[name]))}
        for name in new:
            if name.partition(".")[0] in packages:
                del sys.modules[name]
        sys.path[:] = paths


def _found_in(module: ModuleType) -> list[str]:
    """The folders that hold a module or a package."""
    fields = getattr(module, "__dict__", {})
    paths = fields.get("__path__") or [fields.get("__file__") or ""]
    return [os.path.dirname(path) for path in paths]


def _imported(name: str, root: str) -> ModuleType:
    folders = map(os.path.abspath, (".", root, os.path.join(root, "src")))
    sys.path[:0] = [path for path in dict.fromkeys(folders) if path not in sys.path]
    try:
        return _import_file(name, root) if name.endswith(".py") else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing it failed: {type(error).__name__}: {error}") from None


def _import_file(name: str, root: str) -> ModuleType:
    """Under the dotted name that its package knows it by, so that any import in it works."""
    path = Path(os.path.abspath(name))
    base = _import_root(path, Path(os.path.abspath(root)))
    is_packaged = (path.parent / "__init__.py").exists()
    # A script imports the files beside it, so its folder comes first. A package's folder comes
    # last, or a module of its own called `mcp.py` would hide the library of that name.
    first = [base] if is_packaged else [path.parent, base]
    sys.path[:0] = [str(folder) for folder in first if str(folder) not in sys.path]
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    dotted = ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__")
    dotted = dotted.lstrip(".")  # of a hidden folder
    if (is_packaged or dotted in sys.modules) and _is_importable(dotted, path):
        return importlib.import_module(dotted)
    while dotted in sys.modules:  # a class finds its annotations and its file by this name
        dotted += "_"
    spec = importlib.util.spec_from_file_location(dotted, path)
    assert spec and spec.loader
    module = sys.modules[dotted] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _is_importable(dotted: str, path: Path) -> bool:
    try:
        spec = importlib.util.find_spec(dotted)
    except ModuleNotFoundError as error:
        if not f"{dotted}.".startswith(f"{error.name}."):
            raise  # by the package's own code
        return False
    return bool(spec and spec.origin and path.samefile(spec.origin))


def _import_root(path: Path, root: Path) -> Path:
    """The folder that holds the file's top-level package."""
    for folder in path.parents:
        if folder == root or folder.name == "src":
            if not (folder / "__init__.py").exists():
                return folder
            break
        if (folder / "__init__.py").exists() and not (folder.parent / "__init__.py").exists():
            return folder.parent
    return next(folder for folder in path.parents if not (folder / "__init__.py").exists())


def _attribute(value: Any, name: str) -> Any:
    for attribute in name.split("."):
        try:
            value = getattr(value, attribute)
        except AttributeError:
            public = [known for known in dir(value) if not known.startswith("_")]
            raise InputError(unknown("name", attribute, public)) from None
        except Exception as error:
            raise InputError(f"reading it failed: {type(error).__name__}: {error}") from None
    return value
