"""What a handler gave back, apart from any API's format."""

import base64
import re
from typing import Any

import msgspec

from schemalint.errors import UsageError
from schemalint.jsondata import Json
from schemalint.wire.replies import RawCall
from schemalint.wire.tools import ABSENT

_PICTURE = re.compile(
    rb"(?s)(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)"
)
# Python's `mimetypes`, among others, gives some types under older names.
_USUAL_NAMES = {
    "image/jpg": "image/jpeg",
    "image/x-ms-bmp": "image/bmp",
    "audio/x-wav": "audio/wav",
    "audio/wave": "audio/wav",
    "audio/vnd.wave": "audio/wav",
    "audio/mp3": "audio/mpeg",
    "audio/x-aac": "audio/aac",
    "audio/x-aiff": "audio/aiff",
    "audio/x-flac": "audio/flac",
}


class File(msgspec.Struct, frozen=True):
    """A file for the model to read, as a handler's result or a part of one."""

    data: bytes
    """The file's content."""
    media_type: str
    """Such as "application/pdf" or "image/png"."""
    name: str | None = None
    """The file's name, for the APIs that show one."""

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes | bytearray) or "/" not in str(self.media_type):
            raise UsageError('pass the data as bytes, and a media type such as "image/png"')

    def __repr__(self) -> str:
        return f"<{self.name or 'file'}: {self.media_type}, {len(self.data):,} bytes>"

    @property
    def essence(self) -> str:
        """The media type as the APIs spell it. They refuse a picture under another's type."""
        essence = self.media_type.partition(";")[0].strip().lower()
        if essence.startswith("image/") and (picture := _PICTURE.match(self.data)):
            return f"image/{picture.lastgroup}"
        return _USUAL_NAMES.get(essence, essence)

    @property
    def kind(self) -> str:
        """The first half of the media type, such as "image"."""
        return self.essence.partition("/")[0]

    @property
    def base64(self) -> str:
        """The content in Base64."""
        return base64.b64encode(self.data).decode()

    @property
    def url(self) -> str:
        """The content as a `data:` URL."""
        return f"data:{self.essence};base64,{self.base64}"


class Image(File, frozen=True):
    """A picture for the model to look at, as a handler's result or a part of one."""


class Result(msgspec.Struct):
    call: RawCall
    parts: list[str | File]  # in order, with only the files that the API can carry
    value: Any = ABSENT  # the same as JSON, where it is more than text
    failed: bool = False
    unknown_tool: bool = False
    has_schema: bool = False  # its tool declares a schema for its output
    mcp: Json | None = None  # the handler's own CallToolResult

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def marked_text(self) -> str:
        """For an API whose results have no error flag."""
        return f"Error: {self.text}" if self.failed else self.text

    @property
    def files(self) -> list[File]:
        return [part for part in self.parts if isinstance(part, File)]

    @property
    def blocks(self) -> list[str | File]:
        """The parts without blank text, which no API takes as a block."""
        return [part for part in self.parts if isinstance(part, File) or part.strip()]
