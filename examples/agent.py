"""One agent loop for any provider: python examples/agent.py openai|anthropic|gemini|bedrock

Each SDK reads its key from the environment. Only `ask` knows the provider.
"""

import sys
from typing import Any

from pydantic import BaseModel

import schemalint

QUESTION = "Unassign issue OPS-7."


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

        completions = openai.OpenAI().chat.completions
        return completions.create(model="gpt-5", messages=messages, tools=tools)
    if provider == "anthropic":
        import anthropic

        claude = anthropic.Anthropic().messages
        return claude.create(
            model="claude-sonnet-5", max_tokens=999, messages=messages, tools=tools
        )
    if provider == "gemini":
        from google import genai

        with genai.Client() as client:
            model = "gemini-2.5-flash"
            return client.models.generate_content(
                model=model, contents=messages, config={"tools": tools}
            )
    import boto3  # type: ignore[import-not-found, unused-ignore]

    return boto3.client("bedrock-runtime").converse(
        modelId="us.amazon.nova-pro-v1:0", messages=messages, toolConfig={"tools": tools}
    )


START: dict[str, tuple[str, Any]] = {
    "openai": ("openai-strict", {"role": "user", "content": QUESTION}),
    "anthropic": ("anthropic-strict", {"role": "user", "content": QUESTION}),
    "gemini": ("gemini", {"role": "user", "parts": [{"text": QUESTION}]}),
    "bedrock": ("bedrock", {"role": "user", "content": [{"text": QUESTION}]}),
}


def main(provider: str) -> None:
    target, question = START[provider]
    toolset = schemalint.Toolset([update_issue], target=target)
    messages = [question]
    while toolset.calls(reply := ask(provider, toolset.tools, messages)):
        messages += toolset.run(reply, {"update_issue": update})


if __name__ == "__main__":
    main(sys.argv[1])
