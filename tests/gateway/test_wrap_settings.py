"""A wrapped client keeps all that the given one was set up with, or is refused."""

import asyncio
import gc
import gzip
import hashlib
import threading

import anthropic
import httpx
import httpx2
import openai
import pytest
from google import genai
from google.oauth2.credentials import Credentials

import schemalint
from tests.clients.provider import Reply, json_reply, provider, stream_reply
from tests.gateway.sdks import (
    CONTENTS,
    MESSAGES,
    SDKS,
    anthropic_client,
    call_in,
    genai_client,
    openai_client,
    reply_of,
)
from tests.gateway.support import ARGUMENTS, CHAT, NAME, SENT_NAME, TARGET, calling

pytestmark = pytest.mark.slow  # each makes several real clients
RESTORED = NAME, ARGUMENTS
AWS = {"aws_access_key": "a", "aws_secret_key": "b", "aws_region": "us-east-1"}


def with_and_without(client):
    return client, schemalint.wrap(client, TARGET)


def envelope(seen):
    """All of a request but its body."""
    varying = ("content-length", "idempotency-key")
    return seen.method, seen.path, sorted(pair for pair in seen.headers if pair[0] not in varying)


FLAVOURS = {
    "openai": ("openai-chat", lambda url: openai_client(url, organization="o", default_headers={"X-A": "1"}, default_query={"q": "1"}, timeout=7)),
    "azure": ("openai-chat", lambda url: openai.AzureOpenAI(azure_endpoint=url, api_key="k", api_version="2024-10-21")),
    "azure-deployment": ("openai-chat", lambda url: openai.AzureOpenAI(azure_endpoint=url, azure_deployment="d", azure_ad_token_provider=lambda: "t", api_version="1")),
    "azure-responses": ("openai-responses", lambda url: openai.AzureOpenAI(azure_endpoint=url, azure_deployment="d", api_key="k", api_version="1")),
    "openai-bedrock": ("openai-responses", lambda url: openai.BedrockOpenAI(base_url=f"{url}/v1", api_key="k", aws_region="us-east-1")),
    "anthropic": ("anthropic-messages", lambda url: anthropic_client(url, default_headers={"anthropic-beta": "b"}, timeout=7)),
    "anthropic-vertex": ("anthropic-messages", lambda url: anthropic.AnthropicVertex(base_url=url, region="r", project_id="p", access_token="t")),
    "anthropic-foundry": ("anthropic-messages", lambda url: anthropic.AnthropicFoundry(base_url=url, api_key="k")),
    "anthropic-mantle": ("anthropic-messages", lambda url: anthropic.AnthropicBedrockMantle(base_url=url, api_key="k", aws_region="us-east-1")),
    "genai": ("gemini-generate-content", lambda url: genai_client(url, headers={"X-A": "1"}, timeout=70_000, api_version="v1alpha")),
    "genai-interactions": ("gemini-interactions", lambda url: genai_client(url, headers={"X-A": "1"})),
    "genai-vertex": ("gemini-generate-content", lambda url: genai.Client(vertexai=True, project="p", location="l", credentials=Credentials("t"), http_options={"base_url": url})),
}  # fmt: skip


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_only_the_body_differs(mock, flavour):
    api, make = FLAVOURS[flavour]
    given, client = with_and_without(make(mock.url))
    for stream in (False, True):
        reply_of(api, given, stream)
        assert call_in(reply_of(api, client, stream)) == RESTORED
        assert envelope(mock.seen[-1]) == envelope(mock.seen[-2])


@pytest.mark.parametrize("library", [httpx2, httpx])
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("stream", [False, True])
def test_the_users_http_client_still_sends(mock, library, is_async, stream):
    def signed(request):
        request.headers["x-signature"] = hashlib.sha256(request.content).hexdigest()
        return request

    async def aread(response):
        heard.append(await response.aread())

    heard, kind = [], library.AsyncClient if is_async else library.Client
    hooks = {"response": [aread if is_async else lambda response: heard.append(response.read())]}
    own = kind(auth=signed, event_hooks=hooks, cookies={"c": "1"}, headers={"x-own": "1"})
    client = schemalint.wrap(openai_client(mock.url, is_async, http_client=own), TARGET)
    assert call_in(reply_of("openai-chat", client, stream, is_async)) == RESTORED
    headers = dict(mock.seen[0].headers)
    assert headers["x-signature"] == hashlib.sha256(mock.seen[0].content).hexdigest()
    assert (headers["cookie"], headers["x-own"]) == ("c=1", "1")
    assert SENT_NAME.encode() in heard[0]  # its hooks see what is on the wire


@pytest.mark.parametrize("how", ["proxy", "mount", "environment"])
def test_proxies_and_mounts_stay(mock, monkeypatch, how):
    with provider(calling()) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        if how == "environment":
            monkeypatch.setenv("http_proxy", proxy.url)
        mounts = {"http://": httpx2.HTTPTransport(proxy=proxy.url)}
        options = {"proxy": {"proxy": proxy.url}, "mount": {"mounts": mounts}}.get(how)
        own = options and httpx2.Client(**options)
        client = schemalint.wrap(openai_client(mock.url, http_client=own), TARGET)
        assert call_in(reply_of("openai-chat", client)) == RESTORED
    assert proxy.seen[0].path.startswith(mock.url) and not mock.seen


def test_a_redirect_is_followed_as_before(mock):
    moved = Reply(b"", 307, [("location", "/moved/chat/completions")])
    mock.answer = lambda seen: calling()(seen) if "moved" in seen.path else moved
    client = schemalint.wrap(openai_client(mock.url), TARGET)
    assert call_in(reply_of("openai-chat", client)) == RESTORED
    assert mock.seen[0].content == mock.seen[1].content


@pytest.mark.parametrize("stream", [False, True])
def test_a_compressed_reply_is_restored(mock, stream):
    def compressed(seen):
        content, status, headers = calling()(seen)
        packed = gzip.compress(b"".join(content) if stream else content)
        return Reply([packed[:30], packed[30:]], status, (*headers, ("content-encoding", "gzip")))

    mock.answer = compressed
    client = schemalint.wrap(openai_client(mock.url), TARGET)
    assert call_in(reply_of("openai-chat", client, stream)) == RESTORED


@pytest.mark.parametrize("api", SDKS)
@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_errors_and_retries_are_the_same(mock, api, status):
    headers = (("content-type", "application/json"), ("retry-after-ms", "1"))
    error = json_reply({"error": {"message": "No.", "code": status}}, status)
    mock.answer, outcomes = lambda seen: error._replace(headers=headers), []
    for client in with_and_without(SDKS[api].client(mock.url)):
        mock.seen.clear()
        with pytest.raises(Exception, match="No") as raised:
            reply_of(api, client)
        outcomes.append((raised.type, str(raised.value), len(mock.seen)))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("stream", [False, True])
def test_a_timeout_is_the_same(mock, stream):
    def stalling():
        yield b" "
        over.wait(10)

    over, kinds = threading.Event(), []
    mock.answer = lambda seen: (stream_reply if stream else Reply)(stalling())
    for client in with_and_without(openai_client(mock.url, timeout=0.1, max_retries=0)):
        with pytest.raises((openai.APITimeoutError, httpx2.ReadTimeout)) as raised:
            reply_of("openai-chat", client, stream)
        kinds.append(raised.type)
    over.set()
    assert kinds[0] is kinds[1]


@pytest.mark.parametrize("api", ["openai-chat", "anthropic-messages"])
def test_copies_of_a_wrapped_client_are_wrapped(mock, api):
    client = schemalint.wrap(SDKS[api].client(mock.url), TARGET)
    client.api_key = "assigned"
    own = httpx2.Client(headers={"x-own": "1"})
    for copy in (client.with_options(timeout=5).copy(), client.copy().copy(http_client=own)):
        assert call_in(reply_of(api, copy)) == RESTORED
        assert "assigned" in str(mock.seen[-1].headers)
    assert ("x-own", "1") in mock.seen[-1].headers


def test_closing_closes_the_shared_connections_as_with_any_copy(mock):
    given, client = with_and_without(openai_client(mock.url))
    with client:
        assert not client.is_closed()
    assert client.is_closed() and given.is_closed()


def test_a_stream_that_is_left_gives_its_connection_back(mock):
    own = httpx2.Client(limits=httpx2.Limits(max_connections=1), timeout=2)
    client = schemalint.wrap(openai_client(mock.url, http_client=own, max_retries=0), TARGET)
    client.chat.completions.create(**CHAT, stream=True).close()
    with client.chat.completions.create(**CHAT, stream=True) as stream:
        next(stream)
    assert call_in(reply_of("openai-chat", client)) == RESTORED


@pytest.mark.parametrize("api", ["openai-chat", "anthropic-messages", "gemini-generate-content"])
@pytest.mark.parametrize("kept", [0, 1], ids=["given", "wrapped"])
def test_either_client_outlives_the_other(mock, api, kept):
    client = with_and_without(SDKS[api].client(mock.url))[kept]
    gc.collect(1)
    assert call_in(reply_of(api, client))[0] == NAME


def test_openais_aiohttp_client(mock):
    client = openai_client(mock.url, True, http_client=openai.DefaultAioHttpClient())
    assert call_in(reply_of("openai-chat", schemalint.wrap(client, TARGET), True, True)) == RESTORED


def test_the_async_half_of_google_genai_on_one_loop_after_another(mock):
    client = schemalint.wrap(genai_client(mock.url).aio, TARGET)
    for _ in range(2):
        assert call_in(asyncio.run(client.models.generate_content(**CONTENTS))) == RESTORED


def test_options_for_one_request_of_google_genai(mock):
    config = CONTENTS["config"] | {"http_options": {"headers": {"x-once": "1"}}}
    client = schemalint.wrap(genai_client(mock.url), TARGET)
    reply = client.chats.create(model="m", config=config).send_message("Hi")
    assert call_in(reply) == RESTORED and ("x-once", "1") in mock.seen[0].headers


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda url: anthropic.AnthropicBedrock(base_url=url, **AWS), "signature"),
        (lambda url: anthropic.AsyncAnthropicBedrockMantle(base_url=url, **AWS), "signature"),
        (lambda url: genai_client(url, async_client_args={"ssl": False}), '"ssl"'),
        (lambda url: openai_client(url).chat, "wrap that client first"),
        (lambda url: openai.OpenAI, "takes a client"),
        (lambda url: httpx2.Client(), "takes a client"),
    ],
)
def test_what_cannot_be_wrapped_is_refused(mock, make, reason):
    with pytest.raises(schemalint.UsageError, match=reason):
        schemalint.wrap(make(mock.url), TARGET)


def test_a_request_that_turns_out_to_be_signed_is_refused(mock):
    signature = {"Authorization": "AWS4-HMAC-SHA256 Credential=a"}
    client = schemalint.wrap(anthropic_client(mock.url, default_headers=signature), TARGET)
    with pytest.raises(anthropic.BadRequestError, match="signature covers the body"):
        client.messages.create(**MESSAGES)
    assert not mock.seen
