"""The pages that explain rules and targets."""

from collections.abc import Iterator
from textwrap import fill, indent

from schemalint.targets import GRADES, Fact, Target, get_target, target_names
from schemalint.targets.pages import rule_pages
from schemalint.text import series

# It is no rule of the linter's, so it has neither facts nor cases.
_PROBE_PAGE = (
    "`schemalint probe` sent the tool to your endpoint, and the endpoint refused it.",
    "The finding quotes the server, which refused twice and accepted a plain tool before and "
    "after. Change the keyword, or run `schemalint probe --learn FILE` and convert for that file.",
)


def what_and_why(rule: str) -> tuple[str, str]:
    page = rule_pages().get(rule)
    return (page.what, page.why) if page else _PROBE_PAGE


def list_rules() -> Iterator[str]:
    width = max(map(len, rule_pages()))
    for rule, page in sorted(rule_pages().items()):
        yield f"{rule:{width}}  {page.what}\n"


def list_targets() -> Iterator[str]:
    targets = [get_target(name) for name in target_names()]
    for target in targets:
        yield f"{target.name:22}{target.api:25}{target.title}\n"


def explain(rule: str) -> Iterator[str]:
    what, why = what_and_why(rule)
    yield f"{rule}\n\n{fill(what, 88)}\n\n{fill(why, 88)}\n"
    if (page := rule_pages().get(rule)) is None:
        return
    for title, example in ((f"Reported for {page.target}", page.failing), ("Better", page.passing)):
        yield f"\n{title}:\n{indent(_laid_out(example), '  ')}\n"
    if page.fix:
        yield f"\n{fill(f'--fix: {page.fix}', 88)}\n"
    yield "\nEvidence (a target also has the facts of the one that it extends):\n"
    for target in all_targets():
        label = target.name if target.name in target_names() else target.title
        for fact in target.own_facts.get(rule, ()):
            yield f"  {label}: {statement(fact)}\n"
            yield from (f"    {line}\n" for line in _evidence(fact, target))


def _laid_out(example: str) -> str:
    return "\n".join(fill(line, 86, subsequent_indent="  ") for line in example.splitlines())


def all_targets() -> list[Target]:
    """Every target, with those that exist only to be extended."""
    named = [get_target(name) for name in target_names()]
    return list(dict.fromkeys(t for own in named for t in (own.parent, *own.served, own) if t))


def statement(fact: Fact) -> str:
    parts = [
        fact.values and series(fact.values, most=99),
        fact.all_but and f"all but {series(fact.all_but, most=99)}",
        fact.limit is not None and f"above {fact.limit:,}",
        fact.pattern and f"unless it matches {fact.pattern}",
        fact.apis and f"on {series(fact.apis)}",
        fact.models and f"for models like {fact.models}",
        fact.unless_models and f"except for models like {fact.unless_models}",
        fact.strict and f"with strict {series(fact.strict, 'or')}",
    ]
    scope = "; ".join(part for part in parts if isinstance(part, str))
    return f"{fact.effect} ({scope})" if scope else fact.effect


def _evidence(fact: Fact, target: Target) -> Iterator[str]:
    source = target.sources.get(fact.source or "", fact.source)
    yield ", ".join(filter(None, (GRADES[fact.grade], fact.date, source)))
    for wording in fact.wordings:
        yield f"The provider says: {wording}"
    if fact.note:
        yield fact.note
