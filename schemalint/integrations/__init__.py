"""One module for each agent framework. Importing it needs that framework."""

from schemalint import versions

# The oldest release of each framework that passes the tests of its integration. An older one may
# import, and then run a call that was cut off.
OLDEST = {"langchain": "1.7", "openai-agents": "0.30", "pydantic-ai-slim": "2.54"}


def require(distribution: str) -> None:
    if advice := versions.missing(distribution, OLDEST[distribution]):
        raise ModuleNotFoundError(f"this integration {advice}")
