"""A target: one provider's facts about the rules, and those of them that apply to a request."""

import re
from collections.abc import Callable, Hashable

from msgspec.structs import replace

from schemalint.targets.facts import Fact, RequestKind
from schemalint.targets.file import TargetFile
from schemalint.targets.precedence import Row, facts_in_force, row_of

Lookup = Callable[[str], "Target"]  # finds a built-in target by its name
Facts = dict[str, list[Fact]]  # by the name of their rule, the earliest first
# A function and its arguments, from which pickle gets an object again.
Recipe = tuple[Callable[..., object], tuple[object, ...]]


class Target:
    """A target file, joined with the file that it extends and those of the models it serves."""

    def __init__(
        self, name: str, file: TargetFile, built_in: Lookup, path: str | None = None
    ) -> None:
        self.name, self.title, self.known_as = name, file.title, file.known_as
        self.path = path  # of a team's own file; None for a built-in target
        self.origin: Recipe = (built_in, (name,))
        self._built_in = built_in

        self.parent = built_in(file.extends) if file.extends else None
        self._file: TargetFile = _inherit(file, self.parent._file) if self.parent else file
        self.model = self._file.model
        self.api = self._file.api or ""
        self.dialect: str = self._file.dialect or "2020-12"
        self.skips_unused = self._file.skips_unused
        self.naming = self._file.names  # only an MCP client has one

        self.own_facts, self.sources = _own_facts(file), file.sources
        # Each family of models that it serves, with the pattern for their ids.
        self.served = {built_in(served.facts): served.models for served in file.serves}
        self.facts: Facts = self._all_facts()
        self._model_patterns = _model_patterns(self.facts)
        self._compiled: dict[Hashable, CompiledTarget] = {}

        self._variants: dict[str, str] = dict((self._file.variants or {}).items())
        self.is_strict = "ordinary" in self._variants
        self._own_variants = self._variants_with_own_facts(file) if path else {}

    def _all_facts(self) -> Facts:
        """Its parent's facts, then those of the models that it serves, and then its own."""
        facts = dict(self.parent.facts) if self.parent else {}
        for family, models in self.served.items():
            for rule, theirs in family.own_facts.items():
                limited = [each for fact in theirs for each in fact.for_models(models)]
                facts[rule] = facts.get(rule, []) + limited
        for rule, own in self.own_facts.items():
            facts[rule] = facts.get(rule, []) + own
        return facts

    def _variants_with_own_facts(self, file: TargetFile) -> dict[str, "Target"]:
        """A team's facts also hold in the variants: on "openai", they hold for strict tools too."""
        variants: dict[str, Target] = {}
        for kind, base in self._variants.items():
            if kind != "ordinary":
                variant = Target(
                    self.name, replace(file, extends=base, variants=None), self._built_in
                )
                variant.path, variant.origin = self.path, (Target.variant, (self, kind))
                variants[kind] = variant
        return variants

    def __reduce__(self) -> Recipe:
        return self.origin

    def __repr__(self) -> str:
        return f"<target {self.name}>"

    def variant(self, kind: str) -> "Target":
        """The same provider's target for strict or ordinary tools, or for a dialect.

        That is this target itself if it has no such variant.
        """
        name = self._variants.get(kind)
        return self._own_variants.get(kind) or (self._built_in(name) if name else self)

    def prefix_in_length(self, given: str) -> str:
        """The prefix that counts towards a name's length. Unless given, a client's shortest."""
        return given or (self.naming.prefix_for() if self.naming else "")

    def name_to_match(self, name: str, prefix: str) -> str:
        """What its patterns are matched with. A client sees a name before it adds the prefix."""
        return name if self.naming else prefix + name

    def family(self) -> list[str]:
        """The names that findings can carry when tools are checked for this target."""
        return [self.name, *(self.variant(k).name for k in self._variants if k != "ordinary")]

    def compile(self, request_kind: RequestKind) -> "CompiledTarget":
        """The facts that apply to a kind of request."""
        model = request_kind.model or self.model
        patterns = self._model_patterns if model else ()
        matching = frozenset(p for p in patterns if re.search(p, model or "", re.IGNORECASE))
        # Models that match the same patterns share a result, so new model names add no entries.
        key = (request_kind.api, request_kind.strict, request_kind.output, matching)
        if key not in self._compiled:
            applying = {
                rule: [fact for fact in facts if fact.holds_in(request_kind, matching)]
                for rule, facts in self.facts.items()
            }
            self._compiled.setdefault(key, CompiledTarget(self, request_kind, applying))
        return self._compiled[key]


class CompiledTarget:
    """A target's facts for one kind of request, by rule and value. Lint and downgrade ask here."""

    def __init__(self, target: Target, request_kind: RequestKind, applying: Facts) -> None:
        self.target, self.name = target, target.name
        self.request_kind = request_kind  # the first of those that share this result
        in_force = {rule: facts_in_force(facts) for rule, facts in applying.items()}
        self.by_rule = {rule: facts for rule, facts in in_force.items() if facts}
        self._rows: dict[str, Row] = {}

    def __reduce__(self) -> Recipe:
        return self.target.compile, (self.request_kind,)

    def __repr__(self) -> str:
        return f"<compiled target {self.name}>"

    def about(self, rule: str, value: str | None = None) -> tuple[Fact, ...]:
        """The facts that cover `value`, the gravest first."""
        row = self.row(rule)
        return row.get(value, row[None])

    def row(self, rule: str) -> Row:
        if rule not in self._rows:
            self._rows[rule] = row_of(self.by_rule.get(rule, []))
        return self._rows[rule]


def _inherit(file: TargetFile, parent: TargetFile) -> TargetFile:
    """The file, with its parent's value for each setting that it leaves out."""
    return replace(
        file,
        model=file.model or parent.model,
        api=file.api or parent.api,
        dialect=file.dialect or parent.dialect,
        skips_unused=file.skips_unused or parent.skips_unused,
        names=file.names or parent.names,
        variants=parent.variants if file.variants is None else file.variants,
    )


def _own_facts(file: TargetFile) -> Facts:
    """Its facts, each of which spares what is below the keywords that the provider skips."""
    if not file.skips_under:
        return file.facts
    return {
        rule: [replace(fact, unless_under=fact.unless_under + file.skips_under) for fact in facts]
        for rule, facts in file.facts.items()
    }


def _model_patterns(facts: Facts) -> set[str]:
    return {
        pattern
        for of_rule in facts.values()
        for fact in of_rule
        for pattern in (fact.models, fact.unless_models)
        if pattern
    }
