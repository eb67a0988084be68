"""One module for each agent framework. Importing it needs that framework."""

from schemalint import versions

# The oldest release of each framework that its integration's tests were run with. An older one may
# import, and then run a call that was cut off.
OLDEST = {"langchain": "1.5", "openai-agents": "0.28", "pydantic-ai-slim": "2.54"}


def require(distribution: str) -> None:
    if advice := versions.missing(distribution, OLDEST[distribution]):
        raise ModuleNotFoundError(f"this integration {advice}")
