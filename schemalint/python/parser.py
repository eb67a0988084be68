"""The one verdict on a Python tool's arguments: Pydantic's, provided that nothing is lost."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic_core import SchemaValidator, ValidationError

from schemalint import jsondata, limits
from schemalint.arguments.binding import Field, Judge, Parser, framework_options
from schemalint.arguments.call import Issue
from schemalint.cache import cached_property
from schemalint.jsondata import Json
from schemalint.python import field_values
from schemalint.python.audit import RESERVED, Audit, Trust, issues_in
from schemalint.python.core_type import CoreType
from schemalint.python.schema_only import SchemaOnly
from schemalint.python.unions import takes_too_long
from schemalint.schema.draft2020 import Draft2020

_TOO_SLOW = (
    f"would take more than {limits.UNION_STEPS:,} steps to check, which is the limit; "
    "send something less deeply nested"
)


class PydanticParser(Parser):
    """`core_schema` gives the type's core schema and config, and is called at the first call."""

    def __init__(
        self,
        validate_json: Callable[..., Any],
        core_schema: Callable[[], tuple[Json, Json | None]],
        keys: Mapping[str, tuple[str, ...]],
        kind: Any = None,
        by_name: bool = False,
    ) -> None:
        self.validate_json, self.keys, self.kind = validate_json, keys, kind
        self._make_core_schema = core_schema
        self._options: Json = {"by_name": True} if by_name else {}
        self.reserved = frozenset[str]()  # hidden parameters, which `**options` must not take
        self._latest: tuple[bytes, SchemaOnly] | None = None

    @classmethod
    def of_validator(cls, validator: Any, keys: Mapping[str, tuple[str, ...]]) -> Self:
        """The parser for a framework's own validator of a function's arguments."""
        bare = getattr(validator, "validator", validator)  # Pydantic AI may wrap it
        bare = getattr(bare, "_schema_validator", bare)  # and so may Pydantic's plugins
        return cls(validator.validate_json, lambda: bare.__reduce__()[1][:2], keys)

    @cached_property
    def _core_schema(self) -> tuple[Json, Json | None]:
        return self._make_core_schema()

    @cached_property
    def core(self) -> CoreType:
        return CoreType(*self._core_schema, self._options)

    @cached_property
    def strict_core(self) -> CoreType:
        return CoreType(*self._core_schema, self._options | {"strict": True})

    def judge(self, schema: Draft2020, forbid: bool) -> Judge:
        return _Judge(self, schema, forbid)

    @cached_property
    def _of_values(self) -> Parser:
        return _ValuesParser(self)

    def of_values(self) -> Parser:
        return self._of_values

    def schema_only(self, schema: Draft2020) -> SchemaOnly:
        """Made again only for another schema, as a hook with a changing enum gives."""
        text, latest = jsondata.encode(schema.definitions), self._latest
        if latest is None or latest[0] != text:
            latest = self._latest = text, SchemaOnly(self.core, schema)
        return latest[1]

    def parse(self, value: Any, core: CoreType | None = None) -> tuple[Any, list[Issue]]:
        """Pydantic's own verdict, with the options of `core`."""
        try:
            return self._validate(value, core or self.core), []
        except ValidationError as error:
            return None, issues_in(error, value)

    def _validate(self, value: Any, core: CoreType) -> Any:
        return self.validate_json(jsondata.encode(value), **core.options())

    def fields(self, parsed: Any, arguments: Any) -> dict[str, Field] | None:
        return field_values.fields(self.core, parsed, arguments)

    def before_validators(self, arguments: Json) -> Json:
        return field_values.before_validators(self.core, arguments)


class _ValuesParser(PydanticParser):
    """Pydantic may take another branch of a union for Python values than for their JSON text.

    Nor does a framework read a field with an AliasPath by its name, as our own parser does.
    """

    def __init__(self, of_text: PydanticParser) -> None:
        super().__init__(
            of_text.validate_json, lambda: of_text._core_schema, of_text.keys, of_text.kind
        )
        self._of_text, self.reserved = of_text, of_text.reserved

    @cached_property
    def core(self) -> CoreType:
        return CoreType(*self._core_schema, self._options, reads_text=False)

    @cached_property
    def _validator(self) -> SchemaValidator:
        schema: Any = self._core_schema
        return SchemaValidator(*schema)

    def _validate(self, value: Any, core: CoreType) -> Any:
        if core.reads_text:
            return super()._validate(value, core)
        parsed = self._validator.validate_python(jsondata.copy(value), **core.options())
        is_function = core.beneath_validators(core.root)["type"] == "arguments"
        return parsed[1] if is_function else parsed  # its keywords

    def judge(self, schema: Draft2020, forbid: bool) -> Judge:
        of_text = self._of_text.judge(schema, forbid)
        if not (self._of_text.core.has_unions or self._of_text._options):
            return of_text
        return _ValuesJudge(self, super().judge(schema, forbid), of_text)

    def fields(self, parsed: Any, arguments: Any) -> dict[str, Field] | None:
        return self._of_text.fields(parsed, arguments)


class _ValuesJudge:
    """Judges as Python values what Pydantic takes as such, and anything else as JSON text.

    A framework may help the rest along, as openai-agents does with a strict date.
    """

    def __init__(self, parser: _ValuesParser, of_values: Judge, of_text: Judge) -> None:
        self._parser, self._of_values, self._of_text = parser, of_values, of_text

    def beyond_limits(self, value: Any) -> list[Issue]:
        return self._of_text.beyond_limits(value)

    def parse(self, value: Any) -> tuple[Any, list[Issue]]:
        return self._judge_of(value).parse(value)

    def parse_despite_schema(self, value: Any) -> tuple[bool, Any]:
        return self._judge_of(value).parse_despite_schema(value)

    def _judge_of(self, value: Any) -> Judge:
        try:
            _, issues = self._parser.parse(value)
        except Exception:  # a validator's own, which the judge deals with
            return self._of_text
        return self._of_text if issues else self._of_values


class _Judge:
    def __init__(self, parser: PydanticParser, schema: Draft2020, forbid: bool) -> None:
        self._parser, self._schema, self._forbid = parser, schema, forbid

    @cached_property
    def _schema_only(self) -> SchemaOnly:
        return self._parser.schema_only(self._schema)

    @cached_property
    def _audit(self) -> Audit:
        return Audit(self._parser.core, self._schema_only, self._forbid)

    @cached_property
    def _strict_audit(self) -> Audit:
        return Audit(self._parser.strict_core, self._schema_only, self._forbid)

    def beyond_limits(self, value: Any) -> list[Issue]:
        core = self._parser.core
        is_slow = core.may_repeat_work and takes_too_long(core, value)
        return [Issue((), "json", _TOO_SLOW)] if is_slow else []

    def parse(self, value: Any) -> tuple[Any, list[Issue]]:
        try:
            if issues := self._reserved(value):
                return None, issues
            parsed, issues = self._parser.parse(value)
            issues = issues or self._audit.of_whole(value, Trust.FITS_SCHEMA)
            if issues and (exact := self._parse_exactly(value, issues, Trust.FITS_SCHEMA)):
                return exact[0], []
        except Exception:
            if framework_options.get() is not None:
                raise
            logging.getLogger("schemalint").exception("a validator failed")
            issues = [Issue((), "validator", "they could not be checked")]
        return (None, issues) if issues else (parsed, [])

    def parse_despite_schema(self, value: Any) -> tuple[bool, Any]:
        try:
            if self._reserved(value) or not self._schema_only.whole.holds_for(value):
                return False, None
            if issues := self._audit.of_whole(value, Trust.NONE):
                exact = self._parse_exactly(value, issues, Trust.NONE)
                return (True, exact[0]) if exact else (False, None)
            parsed, issues = self._parser.parse(value)
        except Exception:  # as `str.lower` raises for a number; the schema's feedback says more
            return False, None
        return not issues, parsed

    def _parse_exactly(self, value: Any, issues: list[Issue], trust: Trust) -> tuple[Any] | None:
        """A second try, for when Pydantic's branch converts "5" to 5 and another need not."""
        if any(issue.cause != "type" for issue in issues):
            return None
        if self._strict_audit.of_whole(value, trust):
            return None
        parsed, issues = self._parser.parse(value, self._parser.strict_core)
        return None if issues else (parsed,)

    def _reserved(self, value: Any) -> list[Issue]:
        taken = self._parser.reserved.intersection(value) if type(value) is dict else ()
        return [Issue((key,), "validator", RESERVED) for key in sorted(taken)]
