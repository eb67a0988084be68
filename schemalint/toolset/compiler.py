"""Makes a compiled tool of a definition. Nothing here depends on a request's other tools."""

from functools import lru_cache

import msgspec
from msgspec.structs import replace

from schemalint import cache, jsondata
from schemalint.cache import Cache
from schemalint.downgrade.budgets import RequestBudgets
from schemalint.downgrade.changes import SchemaChange, not_strict, require_lossless
from schemalint.downgrade.convert import Conversion, Original, convert, unconverted
from schemalint.downgrade.describe import with_sentences
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import NullIsOmitted
from schemalint.downgrade.rewrites.tags import may_have_tags, with_required_tags
from schemalint.errors import ConversionError, UsageError
from schemalint.jsondata import Json, without
from schemalint.linting import rewrites
from schemalint.linting.findings import Finding
from schemalint.linting.rules.requests import TOO_MANY_TOOLS
from schemalint.linting.rules.settings import CONFLICTING_OPTIONS
from schemalint.linting.rules.tool_types import NAMESPACE, UNSUPPORTED_TOOL_TYPE
from schemalint.linting.rules.tools import DESCRIPTION_TOO_LONG
from schemalint.text import quoted
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.options import Options
from schemalint.toolset.policies import policies_for
from schemalint.wire.apis import Api
from schemalint.wire.registry import get_wire
from schemalint.wire.tools import (
    BAD_DESCRIPTION,
    Declaration,
    Definition,
    Envelope,
    PythonTraits,
    Request,
    is_for_programs,
)

_compiled: Cache[CompiledTool] = cache.shared("compiled tools")
_PLAIN_JSON = PythonTraits()


class Compiler:
    """Compiles tools, or else output schemas, with one set of options. See `compiler_for`."""

    def __init__(
        self,
        options: Options,
        model: str | None = None,
        output: bool = False,
        memory: Cache[CompiledTool] | None = None,
    ) -> None:
        """`memory` is a cache of the caller's own. It also keeps tools that come from files."""
        _check(options)
        self.options, self.model, self.is_for_outputs = options, model, output
        self.wire = get_wire(options.api or options.targets[0].api)
        self._policies = policies_for(options, self.wire.api, model, output)
        self.ordinary, self.strict = self._policies.ordinary, self._policies.strict
        self.most_tools = self.ordinary.allowance(TOO_MANY_TOOLS)
        skips_namespaces = self.ordinary.calls_for(UNSUPPORTED_TOOL_TYPE, NAMESPACE)
        self.has_namespaces = bool(self.wire.api.group_type) and not skips_namespaces
        self._longest_description = self.ordinary.allowance(DESCRIPTION_TOO_LONG)
        self._all_are_strict = options.is_strict
        self._has_only_strict = output and self.wire.outputs_are_strict and self.strict is not None
        self._keeps_programs_from_strict = self.ordinary.calls_for(
            CONFLICTING_OPTIONS, "strict-programmatic"
        )
        self._memory = memory

    def allows_name(self, name: str) -> bool:
        # A team's own strict target may have facts that its ordinary variant lacks.
        if self._all_are_strict and self.strict and not self.strict.allows_name(name):
            return False
        return self.ordinary.allows_name(name)

    def budgets(self) -> RequestBudgets | None:
        """Strict mode's budgets for a new request. None if the targets have none for tools."""
        if self.is_for_outputs or not (self.strict and self.strict.has_budgets):
            return None
        # We keep a margin below the provider's limits, except for tools that the request's author
        # made strict.
        keeps_margin = self._all_are_strict or not self.options.in_place
        return RequestBudgets(self.strict, self.options.reserved, aims=keeps_margin)

    def compile(self, tool: Definition, budgets: RequestBudgets | None = None) -> CompiledTool:
        """Raises ConversionError. With no `budgets`, the tool is alone in its request."""
        if self.options.as_written:
            return self._remembered(tool, None)
        if self._all_are_strict or tool.strict or self._has_only_strict:
            compiled = self._strict_or_else(tool, budgets or self.budgets())
        else:
            compiled = self._remembered(tool, self.ordinary)
        if self.options.lossless:
            require_lossless(compiled.changes)
        return compiled

    def renamed(self, tool: CompiledTool, name: str) -> CompiledTool:
        """The tool as it is sent under another name. The caller lists the change."""
        sent = replace(tool.sent, name=name)
        return replace(tool, sent=sent, entry=self._entry(sent))

    def _strict_or_else(self, tool: Definition, budgets: RequestBudgets | None) -> CompiledTool:
        """The tool in strict mode, or else without it and with the reason among its changes."""
        fallback = self.ordinary
        try:
            if self.strict is None:
                names = self.options.target_names
                raise ConversionError(f"{names} has no strict mode that we can rely on")
            if is_for_programs(tool.envelope.extras) and self._keeps_programs_from_strict:
                raise ConversionError("the model's code may call it")
            compiled = self._remembered(tool, self.strict)
            if budgets:
                fallback = self._policies.over_budget
                budgets.spend(compiled.conversion.parameter_counts)
            return compiled
        except ConversionError as error:
            if self._has_only_strict:
                reason = f"{error.reason}, and {self.wire.name} has no outputs but strict ones"
                raise ConversionError(reason, None, error.pointer) from None
            change = not_strict(error)
        compiled = self._remembered(tool, fallback)
        return replace(compiled, changes=(change, *compiled.changes))

    def _remembered(self, tool: Definition, policy: Policy | None) -> CompiledTool:
        if tool.home and not self._memory:  # the files that it refers to may change
            return self._compile(tool, policy)
        memory, key = self._memory or _compiled, (tool, policy, self)
        if (compiled := memory.get(key)) is None:
            compiled = self._compile(tool, policy)
            memory.put(key, compiled, len(tool.schema_json) + len(compiled.sent.schema_json))
        return compiled

    def _compile(self, tool: Definition, policy: Policy | None) -> CompiledTool:
        """With no policy, the schema goes as written."""
        if self.is_for_outputs:
            return self._compile_output(tool, policy)
        self._check_fields(tool)
        is_strict = policy is not None and policy is self.strict
        conversion = self._convert(tool, policy)
        may_stay = self.options.in_place and not conversion.codec
        keeps_schema = may_stay and self.takes_as_written(replace(tool, strict=is_strict), policy)
        if keeps_schema:
            conversion = self._convert(tool, None)
        sent = self._sent(tool, conversion, is_strict if self._says_strict(tool) else None)
        if keeps_schema:
            sent = replace(sent, schema_json=tool.schema_json, dialect=tool.dialect)
        entry = self._entry(sent)
        # An API's writer may say "strict": false where we say nothing, or the other way round.
        if (said := fields_of(entry, self.wire.api).get("strict")) != sent.strict:
            sent = replace(sent, strict=said)
        group = tool.envelope.group if self.has_namespaces else None
        needs_name = bool(tool.namespace and not group) or not self.allows_name(tool.name)
        compiled = CompiledTool(
            tool,
            sent,
            entry,
            conversion,
            conversion.changes,
            self.options,
            is_strict,
            keeps_schema,
            needs_name,
            group,
        )
        return self._with_other_fields(compiled) if tool.envelope_json else compiled

    def _compile_output(self, output: Definition, policy: Policy | None) -> CompiledTool:
        if policy is None:
            is_strict = self._has_only_strict or bool(output.strict)
        else:
            is_strict = policy is self.strict
        conversion = self._convert(output, policy)
        says_strict = is_strict or output.strict is not None or self._all_are_strict
        sent = self._sent(output, conversion, is_strict if says_strict else None)
        entry = self._entry(sent)
        return CompiledTool(
            output, sent, entry, conversion, conversion.changes, self.options, is_strict
        )

    def _says_strict(self, tool: Definition) -> bool:
        """Whether a tool's entry gets the field "strict", be it true or false."""
        was_asked = tool.strict is not None or self._all_are_strict
        return was_asked and self.strict is not None and self.wire.api.has_strict

    def _check_fields(self, tool: Definition) -> None:
        if not tool.name:
            raise ConversionError("it has no name")
        if self._longest_description and len(tool.description or "") > self._longest_description:
            raise ConversionError(BAD_DESCRIPTION)

    def _convert(self, tool: Definition, policy: Policy | None) -> Conversion:
        if policy is None:
            return unconverted(Original(tool))
        python = tool.python or _PLAIN_JSON
        # A tool's handler may ask which fields were set, so only in an output is a field whose
        # default is None the same whether it is null or left out.
        nulls = NullIsOmitted(
            self.options.null_is_omitted,
            python.null_is_omitted,
            if_default=python.has_parser and tool.output,
        )
        tag_changes: list[SchemaChange] = []
        if python.has_parser and may_have_tags(tool.schema_json):
            schema, tag_changes = with_required_tags(tool.schema)
            tool = replace(tool, schema_json=jsondata.encode(schema))
        inline = self.options.inline_refs
        conversion = convert(Original(tool), policy, tool.name, inline, nulls, tool.output)
        if tag_changes:
            return replace(conversion, changes=(*tag_changes, *conversion.changes))
        return conversion

    def _sent(self, tool: Definition, conversion: Conversion, strict: bool | None) -> Definition:
        added = conversion.description
        description = with_sentences(tool.description, [added]) if added else tool.description
        dialect = "openapi" if self.ordinary.openapi else None
        return Definition(tool.name, description, conversion.schema_json, strict, dialect)

    def _entry(self, sent: Definition) -> Json:
        if self.is_for_outputs:
            return self.wire.write_output(sent.declaration())
        # The long parts are encoded here, once, and not again for each list that has the tool.
        text = sent.description and msgspec.Raw(jsondata.encode(sent.description))
        schema, extras = msgspec.Raw(sent.schema_json), sent.envelope.extras
        return self.wire.write_tool(
            Declaration(
                sent.name, text, schema, strict=sent.strict, dialect=sent.dialect, extras=extras
            )
        )

    def _with_other_fields(self, tool: CompiledTool) -> CompiledTool:
        """Adds the tool's other fields that the API reads, and lists the rest as a change."""
        api, envelope = self.wire.api, tool.definition.envelope
        is_own = api.shares_envelope_with(tool.definition.api)

        def is_read(key: str) -> bool:
            return is_own and not self._policies.envelope.calls_for(rewrites.DROP_FIELD, key)

        kept = {
            key: value
            for key, value in envelope.extras.items()
            if is_read(key) and key != "strict" and not key.startswith("parameters")
        }
        if type(examples := kept.get("input_examples")) is list:
            kept["input_examples"] = _encoded_examples(tool, examples)
        around = without(envelope.wrapper or {}, "type")
        beside = tuple(key for key in around if not (self.options.in_place and is_read(key)))
        changes = tool.changes
        if dropped := [*without(envelope.extras, *kept), *beside]:
            message = f"dropped {quoted(dropped)}, which {api.name} does not read as written"
            changes += ((None, "equivalent", message),)
        sent = replace(tool.sent, envelope_json=jsondata.encode(Envelope(kept)))
        entry = self._entry(sent)
        return replace(tool, sent=sent, entry=entry, changes=changes, dropped_beside=beside)

    def takes_as_written(self, tool: Definition, policy: Policy | None) -> bool:
        """Whether the targets need no change to a schema. `tool.strict` is the mode it goes in.

        A conversion also tidies: it drops titles in strict mode, and respells OpenAPI's types.
        Lint knows which of that a target needs.
        """
        from schemalint.linting.engine import Linter  # only `prepare` needs it

        api = self.wire.api
        is_requests_own = tool.schema_json and not (tool.python or tool.home)
        if policy is None or not is_requests_own or self.options.inline_refs:
            return False
        has_place = api.openapi_key if tool.dialect == "openapi" else not policy.openapi
        if not has_place:  # for a schema of its dialect
            return False
        linter = Linter(tuple(member.target for member in policy.members), api.name, self.model)
        alone = replace(tool.declaration(), api=api.name, extras={}, wrapper=None)
        return not any(map(_calls_for_change, linter.lint_tools(Request([alone]))))


@lru_cache(maxsize=256)
def _shared_compiler(options: Options, model: str | None, output: bool) -> Compiler:
    return Compiler(options, model, output)


def compiler_for(options: Options, model: str | None = None, output: bool = False) -> Compiler:
    """The one compiler for these options. `model` counts only if they name none themselves."""
    return _shared_compiler(options, options.model or model, output)


def fields_of(entry: Json, api: Api) -> Json:
    """The object that holds the name and the schema, within the API's entry for one tool."""
    fields: Json = entry
    if api.wrapper_key:
        fields = entry[api.wrapper_key]
    elif api.list_keys:
        [fields] = entry[api.list_keys[0]]
    return fields


def _check(options: Options) -> None:
    if options.extra not in ("forbid", "allow") or options.on_error not in ("raise", "skip"):
        raise UsageError('extra is "forbid" or "allow", and on_error is "raise" or "skip"')
    if not options.targets:
        raise UsageError('name at least one target, such as "openai"')


def _encoded_examples(tool: CompiledTool, examples: list[object]) -> list[object]:
    encoded = []
    for index, example in enumerate(examples):
        try:
            encoded.append(tool.encode(example))
        except ConversionError:  # its text quotes values, which may be secret
            raise ConversionError(f"input_examples[{index}] does not fit the schema") from None
    return encoded


def _calls_for_change(finding: Finding) -> bool:
    if finding.pointer is None:  # about the name, or a field beside the schema
        return False
    return finding.severity == "error" or (finding.severity == "warning" and finding.convertible)
