"""One agent loop for any provider: python examples/agent.py openai|anthropic|gemini|bedrock

Each SDK reads its key from the environment. Only `ask` knows the provider.
"""

import sys
from typing import Any

from pydantic import BaseModel

import schemalint

QUESTION = "Unassign issue OPS-7."
MOST_TURNS = 20


class update_issue(BaseModel):
    """Change an issue. Fields that are left out keep their values."""

    key: str
    assignee: str | None = None


def update(key: str, **changes: Any) -> dict[str, Any]:
    print(f"{key}: {changes}")
    return {"updated": key}


def ask(provider: str, tools: list[Any], messages: list[Any]) -> Any:
    if provider == "openai":
        import openai

        return openai.OpenAI().responses.create(model="gpt-6-sol", input=messages, tools=tools)
    if provider == "anthropic":
        import anthropic

        claude = anthropic.Anthropic().messages
        return claude.create(
            model="claude-sonnet-5-6", max_tokens=999, messages=messages, tools=tools
        )
    if provider == "gemini":
        from google import genai

        with genai.Client() as client:
            model = "gemini-3.8-flash"
            return client.models.generate_content(
                model=model, contents=messages, config={"tools": tools}
            )
    import boto3  # type: ignore[import-not-found, unused-ignore]

    return boto3.client("bedrock-runtime").converse(
        modelId="global.anthropic.claude-sonnet-5-6", messages=messages, toolConfig={"tools": tools}
    )


# For each provider: the target, the API and the first message.
START: dict[str, tuple[str, str | None, Any]] = {
    "openai": ("openai-strict", "openai-responses", {"role": "user", "content": QUESTION}),
    "anthropic": ("anthropic-strict", None, {"role": "user", "content": QUESTION}),
    "gemini": ("gemini", None, {"role": "user", "parts": [{"text": QUESTION}]}),
    "bedrock": ("bedrock", None, {"role": "user", "content": [{"text": QUESTION}]}),
}


def main(provider: str) -> str | None:
    """Returns what went wrong, if anything did."""
    target, api, question = START[provider]
    toolset = schemalint.Toolset([update_issue], target=target, api=api)
    messages = [question]
    for _ in range(MOST_TURNS):
        turn = toolset.read(ask(provider, toolset.tools, messages))
        messages += toolset.run(turn, {"update_issue": update})
        if turn.status == "done":
            print(turn.text)
            return None
        if turn.status not in ("calls", "continue"):
            return f"No answer: {turn.status} ({turn.reason})."
    return f"No answer after {MOST_TURNS} turns."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
