"""`schemalint.Toolset`."""

import os
from typing import Any, Literal

from schemalint.cache import Cache
from schemalint.sources.objects import fingerprint, read_objects, reads_files
from schemalint.targets import get_target
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.loop import Loop
from schemalint.toolset.options import Options

_catalogues: Cache[Catalogue] = Cache()


class Toolset(Loop):
    """Tools converted for one target, and the way back for the model's calls.

    docs/library.md describes the options. A toolset is safe to share between threads.
    """

    def __init__(
        self,
        tools: Any,
        target: str | os.PathLike[str],
        *,
        api: str | None = None,
        model: str | None = None,
        extra: Literal["forbid", "allow"] = "forbid",
        formats: bool = True,
        inline_refs: bool | None = None,
        lossless: bool = False,
        on_error: Literal["raise", "skip"] = "raise",
    ) -> None:
        options = Options(
            get_target(target), api, model, inline_refs, extra, formats, lossless, on_error
        )
        content = encoded, special = fingerprint(tools)
        key = (encoded, special, options)
        if (catalogue := _catalogues.get(key)) is None:
            catalogue = Catalogue(read_objects(tools, content), options)
            if not (special and reads_files(special)):
                _catalogues.put(key, catalogue, len(encoded))
        super().__init__(catalogue)
