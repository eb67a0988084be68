import asyncio
import json
from contextlib import asynccontextmanager
from datetime import date
from typing import Annotated

import agents
import anthropic
import fastmcp
import pydantic_ai
import pytest
from anthropic.lib.tools import ToolError as AnthropicError
from fastmcp.dependencies import Depends
from langchain.tools import ToolRuntime
from langchain_core import tools as langchain
from mcp import types
from mcp.server import Server, mcpserver
from pydantic import BaseModel, field_validator
from pydantic_ai import toolsets

import schemalint
from schemalint import InputError, Tool, Toolset, UsageError
from tests.python.support import declared, received, reply, result
from tests.support import STRING, errors, obj


def served(kind):
    def serve(function):
        server = kind("test")
        server.tool()(function)
        return server

    return serve


# How each framework makes a tool, its context, and its error for the model.
FRAMEWORKS = {
    "agents": (
        lambda f: agents.function_tool(f, strict_mode=False),
        agents.RunContextWrapper[int],
        None,
    ),
    "anthropic": (anthropic.beta_tool, None, AnthropicError),
    "langchain": (langchain.tool, ToolRuntime, langchain.ToolException),
    "pydantic-ai": (pydantic_ai.Tool, pydantic_ai.RunContext[int], pydantic_ai.ModelRetry),
    "pydantic-ai-toolset": (lambda f: toolsets.FunctionToolset([f]), pydantic_ai.RunContext, None),
    "fastmcp": (served(fastmcp.FastMCP), fastmcp.Context, fastmcp.exceptions.ToolError),
    "fastmcp-tool": (fastmcp.tools.Tool.from_function, fastmcp.Context, None),
    "mcp": (served(mcpserver.MCPServer), mcpserver.Context, mcpserver.exceptions.ToolError),
}


def book(day: date, note: str | None = None) -> str:
    """Book a day."""
    return f"{day:%d %b} {note}"


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_frameworks_tool_is_declared_parsed_and_run(name):
    tool, arguments = FRAMEWORKS[name][0](book), {"day": "2027-01-02"}
    assert "02 Jan None" in result(tool, "book", arguments, asynchronous="mcp" in name)
    assert received([tool], arguments) == {"day": date(2027, 1, 2)}
    [entry] = Toolset(tool, "gemini").tools[0]["functionDeclarations"]
    assert entry.keys() == {"name", "description", "parametersJsonSchema"}
    assert (entry["name"], entry["description"]) == ("book", "Book a day.")
    assert "_meta" not in json.dumps(Toolset(tool, "mcp").tools)
    assert "set_to_null" not in json.dumps(Toolset(tool, "openai-strict").tools)
    assert errors(tool, "anthropic") == []
    assert Toolset(tool, "openai")._catalogue.shared is Toolset(tool, "openai")._catalogue.shared


@pytest.mark.parametrize("name", [name for name in FRAMEWORKS if FRAMEWORKS[name][1]])
def test_a_context_is_not_shown_and_not_made_up(name):
    make, context, _ = FRAMEWORKS[name]

    def find(runtime: context, q: str):
        """Find."""

    for tool in (make(find), find):
        assert list(declared(tool)["input_schema"]["properties"]) == ["q"]
        if tool is find or "mcp" not in name:  # a server brings a context of its own
            with pytest.raises(UsageError, match="run it in its framework or pass one as 'find'"):
                result(tool, "find", {"q": "a"})
        assert result(Tool(tool, handler=lambda q: q), "find", {"q": "a"}) == "a"


def test_injected_values_are_not_shown_in_a_plain_function():
    def find(
        q: str,
        user: Annotated[str, langchain.InjectedToolArg],
        db: str = Depends(str),
        ctx: fastmcp.Context | None = None,
    ): ...

    assert list(declared(find)["input_schema"]["properties"]) == ["q"]


@pytest.mark.parametrize("name", [name for name in FRAMEWORKS if FRAMEWORKS[name][2]])
def test_only_a_frameworks_own_error_reaches_the_model(name):
    make, _, visible = FRAMEWORKS[name]

    def fail(kindly: bool):
        """Fail."""
        raise visible("Try later.") if kindly else OSError("secret")

    kind, other = (
        result(make(fail), "fail", {"kindly": kindly}, asynchronous="mcp" in name)
        for kindly in (True, False)
    )
    assert kind.startswith("error: ") and "Try later." in kind
    assert other.startswith("error: ") and "secret" not in other


async def later(n: int) -> str:
    """Wait."""
    return f"got {n}"


@pytest.mark.parametrize(
    "make", [anthropic.beta_async_tool, langchain.tool, pydantic_ai.Tool, agents.function_tool]
)
def test_async_tools(make):
    assert result(make(later), "later", {"n": 1}, asynchronous=True) == "got 1"
    with pytest.raises(UsageError, match="arun"):
        result(make(later), "later", {"n": 1})


class Checking(toolsets.FunctionToolset):
    async def call_tool(self, *arguments):
        return "refused"


@pytest.mark.parametrize(
    "tool",
    [
        agents.function_tool(later, needs_approval=True),
        agents.function_tool(later, is_enabled=False),
        agents.function_tool(later, tool_input_guardrails=[agents.tool_input_guardrail(print)]),
        pydantic_ai.Tool(later, requires_approval=True),
        pydantic_ai.Tool(later, prepare=lambda ctx, definition: None),
        toolsets.FunctionToolset([later], requires_approval=True),
        toolsets.FunctionToolset([later]).approval_required(),
        Checking([later]),
        fastmcp.tools.Tool.from_function(later, auth=lambda ctx: False),
        Tool(fastmcp.FastMCP().tool(lambda n: n, name="a", auth=lambda ctx: False), "later"),
    ],
)
def test_a_frameworks_guard_is_never_gone_round(tool):
    with pytest.raises(UsageError, match=r"no handler.*run it in its framework"):
        result(tool, "later", {"n": 1}, asynchronous=True)


class Pay(BaseModel):
    amount: int

    @field_validator("amount")
    @classmethod
    def double(cls, amount):
        return 2 * amount


class Subclassed(langchain.BaseTool):
    name: str = "pay"
    description: str = "Pay."

    def _run(self, amount: int):
        return str(2 * amount)


def pay(payment: Pay):
    return str(payment.amount)


@pytest.mark.parametrize(
    "tool",
    [
        pydantic_ai.Tool(pay),
        pydantic_ai.Tool.from_schema(
            lambda amount: str(2 * amount), "pay", "", Pay.model_json_schema()
        ),
        langchain.StructuredTool(name="pay", args_schema=Pay, func=lambda amount: str(amount)),
        langchain.StructuredTool(
            name="pay", args_schema=Pay.model_json_schema(), func=lambda amount: str(2 * amount)
        ),
        Subclassed(),
    ],
)
def test_other_ways_to_make_a_tool_validate_once(tool):
    assert result(tool, "pay", {"amount": 2}) == "4"


def test_a_langchain_tool_of_one_string():
    assert result(langchain.Tool("up", str.upper, "Up."), "up", {"__arg1": "a"}) == "A"


def test_pydantic_ai_definitions_and_nested_toolsets():
    definition = pydantic_ai.ToolDefinition(name="out", metadata={"secret": 1}, timeout=3)
    inner = toolsets.FunctionToolset([book]).prefixed("cal").renamed({"reserve": "cal_book"})
    whole = toolsets.CombinedToolset([inner, toolsets.ExternalToolset([definition])])
    assert [tool["name"] for tool in Toolset(whole, "anthropic").tools] == ["reserve", "out"]
    assert result(whole, "reserve", {"day": "2027-01-02"}) == "02 Jan None"
    [entry] = Toolset([definition], "gemini").tools[0]["functionDeclarations"]
    assert entry.keys() <= {"name", "parametersJsonSchema"}


def test_an_anthropic_tool_keeps_its_fields():
    tool = anthropic.beta_tool(book, cache_control={"type": "ephemeral"})
    assert declared(tool)["cache_control"] == {"type": "ephemeral"}


def test_a_server_is_read_afresh_and_inside_a_running_loop():
    server = served(fastmcp.FastMCP)(book)

    async def names():
        return [tool["name"] for tool in Toolset(schemalint.Namespace("s", server), "mcp").tools]

    assert asyncio.run(names()) == ["s__book"]
    server.tool(later)
    assert asyncio.run(names()) == ["s__book", "s__later"]


def test_a_low_level_server():
    async def list_tools(context, params):
        first = not (params and params.cursor)
        tool = types.Tool(name="a" if first else "b", input_schema=obj(q=STRING))
        return types.ListToolsResult(tools=[tool], next_cursor="more" if first else None)

    async def call_tool(context, params):
        return types.CallToolResult(content=[types.TextContent(text=f"ran {params.name}")])

    server = Server("test", on_list_tools=list_tools, on_call_tool=call_tool)
    assert "ran b" in result(server, "b", {"q": "x"}, asynchronous=True)


@pytest.mark.parametrize(
    ("thing", "advice"),
    [
        (agents.Agent("a"), r"pass its \.tools"),
        (agents.WebSearchTool(), "WebSearchTool is not a tool; pass"),
        (Subclassed, "pass an instance"),
        (pydantic_ai.Agent(), r"pass its \.toolsets"),
        (
            toolsets.FunctionToolset([book]).filtered(print),
            r"only during a run; pass its \.wrapped",
        ),
    ],
)
def test_what_is_not_a_tool_is_told_what_to_pass(thing, advice):
    with pytest.raises(InputError, match=advice):
        Toolset([thing], "openai")


def test_a_pydantic_ai_agents_toolsets():
    assert declared(pydantic_ai.Agent(tools=[book]).toolsets)["name"] == "book"


PNG = {"type": "base64", "media_type": "image/png", "data": "cG5n"}
URL = "data:image/png;base64,cG5n"
TEXT = {"type": "text", "text": "Look."}


@pytest.mark.parametrize(
    ("make", "output"),
    [
        (anthropic.beta_tool, [TEXT, {"type": "image", "source": PNG}]),
        (langchain.tool, [TEXT, {"type": "image", "base64": "cG5n", "mime_type": "image/png"}]),
        (langchain.tool, [TEXT, {"type": "image_url", "image_url": {"url": URL}}]),
        (
            agents.function_tool,
            [agents.ToolOutputText(text="Look."), agents.ToolOutputImage(image_url=URL)],
        ),
        (
            pydantic_ai.Tool,
            pydantic_ai.ToolReturn(
                "Look.",
                content=[pydantic_ai.BinaryContent(b"png", media_type="image/png")],
                metadata="private",
            ),
        ),
    ],
)
def test_a_frameworks_image_goes_as_an_image(make, output):
    def look():
        """Look."""
        return output

    [block] = Toolset(make(look), "anthropic").run(reply("look", {}))[1]["content"]
    assert block["content"] == [TEXT, {"type": "image", "source": PNG}]


def test_a_results_metadata_stays_private():
    def count():
        return pydantic_ai.ToolReturn([1, 2], metadata="private")

    for tool in (pydantic_ai.Tool(count), count, Tool(obj(), "count", handler=count)):
        assert result(tool, "count", {}) == "[1,2]"
    assert result(count, "count", {}, {"count": count}) == "[1,2]"

    async def count_later():
        return count()

    decorated = Tool(lambda: count_later(), "count")
    assert result(decorated, "count", {}, asynchronous=True) == "[1,2]"


@pytest.mark.parametrize("kind", [fastmcp.FastMCP, mcpserver.MCPServer])
def test_a_tool_that_waits_for_the_user_has_not_succeeded(kind):
    def ask() -> types.InputRequiredResult:
        return types.InputRequiredResult(request_state="later")

    assert result(served(kind)(ask), "ask", {}, asynchronous=True).startswith(
        "error: The tool did not finish"
    )


@pytest.mark.parametrize("output", [["a", "b"], [{"type": "text", "text": "Hi", "author": "Ann"}]])
def test_a_list_that_is_not_content_blocks_stays_json(output):
    def rows():
        """Rows."""
        return output

    assert json.loads(result(anthropic.beta_tool(rows), "rows", {})) == output


def test_an_sdk_servers_middleware_hides_and_refuses():
    async def guard(context, call_next):
        if context.method == "tools/call":
            return types.CallToolResult(content=[types.TextContent(text="No.")], is_error=True)
        answer = await call_next(context)
        return answer | {"tools": answer["tools"][:1]} if context.method == "tools/list" else answer

    server = mcpserver.MCPServer("test", middleware=[guard])
    server.tool()(later), server.tool()(book)
    assert declared(server)["name"] == "later"
    assert result(server, "later", {"n": 1}, asynchronous=True) == "error: No."


def test_an_sdk_server_starts_its_lifespan_for_a_call_but_not_for_a_listing():
    @asynccontextmanager
    async def lifespan(server):
        started.append(server)
        yield "database"

    def use(context: mcpserver.Context):
        return context.request_context.lifespan_context

    server, started = mcpserver.MCPServer("test", lifespan=lifespan), []
    server.tool()(use)
    assert declared(server) and not started
    assert result(server, "use", {}, asynchronous=True) == "database"


def test_a_namespace_entry_alone_is_no_request():
    find = {"type": "function", "name": "find", "parameters": {"type": "object"}}
    entry = {"type": "namespace", "name": "crm", "description": "CRM", "tools": [find]}
    assert Toolset(entry, "anthropic").tools[0]["name"] == "crm__find"


def test_an_agents_namespace_keeps_tools_of_one_name_apart():
    def find(answer):
        return agents.function_tool(lambda: answer, name_override="find")

    crm = agents.tool_namespace(
        name="crm", description="CRM", tools=[find("a"), agents.function_tool(book)]
    )
    tools = [*crm, *agents.tool_namespace(name="hr", description="HR", tools=[find("b")])]
    toolset = Toolset(tools, "openai", api="openai-responses")
    assert [(group["name"], len(group["tools"])) for group in toolset.tools] == [
        ("crm", 2),
        ("hr", 1),
    ]
    call = {
        "type": "function_call",
        "call_id": "c",
        "namespace": "hr",
        "name": "find",
        "arguments": "{}",
    }
    assert toolset.run({"status": "completed", "output": [call]})[-1]["output"] == "b"
    assert result(tools, "crm__find", {}) == "a"


def test_a_server_that_does_not_start_says_why():
    @asynccontextmanager
    async def lifespan(server):
        raise OSError("no database")
        yield

    with pytest.raises(InputError, match="no database"):
        declared(Server("test", lifespan=lifespan))
