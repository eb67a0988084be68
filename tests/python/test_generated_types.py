"""Generated Python types, and arguments with one thing wrong, missing or extra."""

import copy
import dataclasses
import json
import random
from collections import Counter
from collections.abc import Callable
from datetime import date
from functools import reduce
from itertools import count
from operator import or_
from typing import Annotated, Any, Literal, NamedTuple, NotRequired

import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    create_model,
)
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from schemalint import Tool, Toolset

KEYS = ["a", "b", "c", "d"]
WRONG = [None, True, 0, 7, 9000, 1.5, "", "x", "OPEN", " ab ", "soon", "20270105", "5", [], {}]


class Kind(NamedTuple):
    hint: Any
    sample: Callable[[], Any]


def lower(value):
    return value.lower() if type(value) is str else value


def capped(number):
    if number > 100:
        raise ValueError("too large")
    return number


class Generator:
    def __init__(self, seed):
        self.rng, self.numbers = random.Random(seed), count()

    def one_of(self, *values):
        return lambda: self.rng.choice(values)

    def kind(self, depth):
        makers = [self.scalar] * 2
        if depth:
            makers += [
                self.record,
                self.union,
                self.tagged,
                self.items,
                self.mapping,
                self.optional,
            ]
        return self.rng.choice(makers)(depth - 1)

    def scalar(self, _):
        stripped = StringConstraints(strip_whitespace=True, max_length=2)
        return self.rng.choice(
            [
                Kind(int, self.one_of(1, 2)),
                Kind(str, self.one_of("p", "q")),
                Kind(bool, self.one_of(True, False)),
                Kind(date, self.one_of("2027-01-02")),
                Kind(Annotated[int, AfterValidator(capped)], self.one_of(3)),
                Kind(Annotated[Literal["open"], BeforeValidator(lower)], self.one_of("OPEN")),
                Kind(Annotated[str, stripped], self.one_of("ab", "ab  ")),
            ]
        )

    def optional(self, depth):
        inner = self.kind(depth)
        return Kind(inner.hint | None, lambda: self.rng.choice([None, inner.sample()]))

    def items(self, depth):
        inner = self.kind(depth)
        return Kind(list[inner.hint], lambda: [inner.sample(), inner.sample()])

    def mapping(self, depth):
        inner, key = self.kind(depth), self.rng.choice([int, str])
        return Kind(dict[key, inner.hint], lambda: {"1": inner.sample()})

    def union(self, depth):
        kinds = [self.rng.choice([self.record] * 3 + [self.kind])(depth) for _ in range(3)]
        return self.joined(kinds)

    def tagged(self, depth):
        union = self.joined([self.model(self.fields(depth), tag) for tag in ("one", "two")])
        if self.rng.random() < 0.5:
            return union
        return Kind(Annotated[union.hint, Field(discriminator="tag")], union.sample)

    def joined(self, kinds):
        hint = reduce(or_, [kind.hint for kind in kinds])
        return Kind(hint, lambda: self.rng.choice(kinds).sample())

    def fields(self, depth):
        """By key, the kind and whether it is required."""
        keys = self.rng.sample(KEYS, self.rng.randint(1, 3))
        return {key: (self.kind(max(depth, 0)), self.rng.random() < 0.6) for key in keys}

    def record(self, depth):
        make = self.rng.choice([self.model, self.model, self.dataclass, self.typed_dict])
        return make(self.fields(depth))

    def sampler(self, fields, **fixed):
        def sample():
            sent = [key for key, (_, needed) in fields.items() if needed or self.rng.random() < 0.5]
            return fixed | {key: fields[key][0].sample() for key in sent}

        return sample

    def model(self, fields, tag=None):
        declared = {}
        for key, (kind, needed) in fields.items():
            name = self.rng.choice([key, f"{key}_"])
            declared[name] = (kind.hint, Field(... if needed else None, alias=key))
        if self.rng.random() < 0.4:
            declared["secret"] = (SkipJsonSchema[int], 0)
        if tag:
            declared["tag"] = (Literal[tag], self.rng.choice([..., tag]))
        config = ConfigDict(extra=self.rng.choice(["ignore", "ignore", "forbid", "allow"]))
        model = create_model(f"M{next(self.numbers)}", __config__=config, **declared)
        return Kind(model, self.sampler(fields, **({"tag": tag} if tag else {})))

    def dataclass(self, fields):
        declared = [
            (key, kind.hint) if needed else (key, kind.hint, None)
            for key, (kind, needed) in fields.items()
        ]
        made = dataclasses.make_dataclass(f"D{next(self.numbers)}", declared, kw_only=True)
        return Kind(made, self.sampler(fields))

    def typed_dict(self, fields):
        hints = {
            k: own.hint if needed else NotRequired[own.hint] for k, (own, needed) in fields.items()
        }
        return Kind(TypedDict(f"T{next(self.numbers)}", hints), self.sampler(fields))

    def spoil(self, value):
        """The value with one thing wrong, missing or extra."""
        value = copy.deepcopy(value)
        holder = self.rng.choice([own for own in containers(value) if own] or [value])
        steps = list(holder) if type(holder) is dict else range(len(holder))
        action = self.rng.choice(["wrong", "wrong", "missing", "extra"])
        if action == "extra" and type(holder) is dict:
            key = self.rng.choice([*KEYS, "secret", "a_", "01", "other"])
            holder[key] = self.rng.choice([7, "p", *holder.values()])
        elif action == "missing" and steps:
            del holder[self.rng.choice(steps)]
        elif steps:
            holder[self.rng.choice(steps)] = self.rng.choice(WRONG)
        return json.loads(json.dumps(value))


def containers(value):
    if type(value) in (dict, list):
        yield value
        for item in value.values() if type(value) is dict else value:
            yield from containers(item)


def holds(parsed, sent):
    """Whether everything that was sent is in the parsed value, and no hidden field is set."""
    if isinstance(parsed, BaseModel):
        fields = type(parsed).model_fields
        if "secret" in fields and parsed.secret != 0:
            return False
        dumped = {own.alias or name: vars(parsed)[name] for name, own in fields.items()}
        dumped.pop("secret", None)
        extras = {key: own for key, own in (parsed.model_extra or {}).items() if key not in fields}
        return holds(dumped | extras, sent)
    if dataclasses.is_dataclass(parsed):
        return holds(vars(parsed), sent)
    if type(sent) is dict:
        dumped = {str(int(key)) if type(key) is int else key: own for key, own in parsed.items()}
        names = {key: str(int(key)) if int in map(type, parsed) else key for key in sent}
        is_whole = len(set(names.values())) == len(sent) and dumped.keys() >= set(names.values())
        return is_whole and all(holds(dumped[names[key]], sent[key]) for key in sent)
    if type(sent) is list:
        return len(parsed) == len(sent) and all(map(holds, parsed, sent))
    if type(sent) is str:
        return type(parsed) in (str, date) and str(parsed).lower().strip() == sent.lower().strip()
    return type(parsed) is type(sent) and parsed == sent


def lacks_a_tag(parsed):
    if isinstance(parsed, BaseModel) and "tag" in vars(parsed).keys() - parsed.model_fields_set:
        return True
    if isinstance(parsed, BaseModel) or dataclasses.is_dataclass(parsed):
        parsed = vars(parsed)
    members = parsed.values() if type(parsed) is dict else parsed if type(parsed) is list else ()
    return any(map(lacks_a_tag, members))


def strictly(adapter, sent):
    try:
        return adapter.validate_json(json.dumps(sent), strict=True)
    except ValidationError:
        return None


@pytest.mark.parametrize("first_seed", [0, pytest.param(1700, marks=pytest.mark.slow)])
def test_what_is_ok_arrives_whole_and_what_the_type_takes_is_ok(first_seed):
    seen = Counter()
    for seed in range(first_seed, first_seed + 60):
        generator = Generator(seed)
        kind = generator.model(generator.fields(2))
        toolset, adapter = Toolset(Tool(kind.hint, "f"), "anthropic"), TypeAdapter(kind.hint)
        for attempt in range(40):
            sent = generator.spoil(kind.sample()) if attempt % 8 else kind.sample()
            call = toolset.validate("f", sent, repair=False)
            taken = strictly(adapter, sent)
            if call.ok:
                assert call.arguments == sent and holds(call.parsed, sent), (seed, sent)
                seen["ok"] += 1
            elif taken is None:
                seen["invalid"] += 1
            elif not holds(taken, sent):
                seen["would be lost"] += 1
            else:
                has_unknown_key = "unknown-key" in {problem.cause for problem in call.problems}
                assert has_unknown_key or lacks_a_tag(taken), (seed, sent, call.feedback)
    assert seen["ok"] > 500 and seen["invalid"] > 500 and seen["would be lost"] > 100, seen
