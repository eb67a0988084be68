"""The exceptions that the package raises."""


class SchemalintError(Exception):
    """A mistake of the caller's. What a model sends raises nothing but RestoreError."""


class UsageError(SchemalintError):
    """An option, name or setting is wrong."""


class UnknownOptionError(UsageError, TypeError):
    """A keyword is not an option. It is a TypeError too, as for any Python function."""


class InputError(SchemalintError):
    """The input cannot be read as tools. It says where, as far as that is known.

    Attributes:
        reason: What is wrong, without the place.
        path: A JSON Pointer within the input.
        file: The file, if the input was one.
        position: The line and the column in that file, counted from 1.
    """

    def __init__(
        self,
        reason: str,
        *,
        path: str | None = None,
        file: str | None = None,
        position: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason, self.path, self.file, self.position = reason, path, file, position

    def __str__(self) -> str:
        place = ":".join(map(str, (self.file, *(self.position or ())))) if self.file else self.path
        return f"{place}: {self.reason}" if place else self.reason


class NotToolsError(InputError):
    """The input parses, but is plainly something else."""


class LimitError(InputError):
    """The input is past one of the stated limits."""


class ConversionError(SchemalintError):
    """A tool, or a value, cannot be put in the target's form.

    Attributes:
        reason: Why not, without the place.
        tool: The name of the tool or the output.
        pointer: A JSON Pointer within its schema, or within the value.
        kind: "tool" or "output".
    """

    def __init__(
        self, reason: str, tool: str | None = None, pointer: str | None = None, kind: str = "tool"
    ) -> None:
        super().__init__(reason)
        self.reason, self.tool, self.pointer, self.kind = reason, tool, pointer, kind

    def __str__(self) -> str:
        place = "" if self.pointer is None else f" at {self.pointer or 'the root'}"
        subject = f"{self.kind} {self.tool!r}{place}"
        return self.reason if self.tool is None else f"{subject}: {self.reason}"


class RestoreError(SchemalintError):
    """A call or a structured answer cannot be given to the app as its own schema has it.

    Asking the model again may help. `cause` is a schema's keyword, or a word such as "json".
    Unlike `reason`, it never quotes a value.
    """

    def __init__(
        self, reason: str, tool: str | None = None, cause: str = "restore", kind: str = "tool"
    ) -> None:
        super().__init__(reason)
        self.reason, self.tool, self.cause, self.kind = reason, tool, cause, kind

    def __str__(self) -> str:
        what = "answer for output" if self.kind == "output" else "call to tool"
        subject = "reply" if self.tool is None else f"{what} {self.tool!r}"
        return f"the model's {subject} cannot be used: {self.reason}"


class ToolError(Exception):
    """Raise it in a handler to give the model an error result with this text.

    The text of any other exception is logged, and kept from the model.
    """
