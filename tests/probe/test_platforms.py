"""On Azure and Vertex, probe sends its requests where the official SDKs send theirs."""

import pytest
from anthropic import AnthropicVertex
from google import genai
from google.oauth2.credentials import Credentials
from openai import AzureOpenAI, OpenAI

from schemalint.wire.platforms import route
from tests.support import STRING, closed, tool

KEY, GOOGLE_TOKEN, ENTRA_TOKEN = "Zq81mW0pLx7TbN4vYc2R", "ya29.a0AfB_byC7", "eyJhbGci.eyJhdWQi.c2ln"
HI, VERSION = [{"role": "user", "content": "Hi"}], "?api-version=2026-10-01"
PROJECT, GEMINI = "/projects/p/locations/l", "--api gemini-generate-content"


def azure(url, **options):
    return AzureOpenAI(azure_endpoint=url, api_version="2026-10-01", **options)


def chat(client, model):
    client.chat.completions.create(model=model, messages=HI)


def google(url, model, **options):
    with genai.Client(http_options={"base_url": url}, **options) as client:
        client.models.generate_content(model=model, contents="Hi")


def express(url, model):
    google(url, model, vertexai=True, api_key=KEY)


def in_project(url, model):
    options = {"project": "p", "location": "l", "credentials": Credentials(GOOGLE_TOKEN)}
    google(url, model, vertexai=True, **options)


def claude(url, model):
    options = {"project_id": "p", "region": "l", "access_token": GOOGLE_TOKEN}
    client = AnthropicVertex(base_url=f"{url}/v1", **options)
    client.messages.create(model=model, messages=HI, max_tokens=1)


# What follows the host in --url, the other options, the model, the key, and the SDK's request.
CASES = [
    (VERSION, "", "my model", KEY, lambda url, m: chat(azure(url, api_key=KEY), m)),
    (f"/openai/{VERSION}", "", "m", KEY, lambda url, m: chat(azure(url, api_key=KEY), m)),
    (VERSION, "", "m", ENTRA_TOKEN, lambda url, m: chat(azure(url, azure_ad_token=ENTRA_TOKEN), m)),
    (f"/openai/deployments/d/chat/completions{VERSION}", "", "m", KEY,
     lambda url, m: chat(azure(url, api_key=KEY, azure_deployment="d"), m)),
    (f"/team{VERSION}", "--platform azure", "m", KEY,
     lambda url, m: chat(azure(f"{url}/team", api_key=KEY), m)),
    (VERSION, "--api openai-responses", "m", KEY,
     lambda url, m: azure(url, api_key=KEY).responses.create(model=m, input="Hi")),
    ("/openai/v1/", "--platform azure", "m", KEY,
     lambda url, m: chat(OpenAI(base_url=f"{url}/openai/v1/", api_key=KEY), m)),
    ("", "-t vertex-openapi", "gemini-3-pro", KEY, express),
    ("", "-t gemini --platform vertex", "meta/llama-4", KEY, express),
    ("", "-t vertex-openapi", "projects/p/locations/l/endpoints/7", KEY, express),
    (f"/v1beta1{PROJECT}", GEMINI, "gemini-3-pro", GOOGLE_TOKEN, in_project),
    (PROJECT, GEMINI, "gemini-3-pro", GOOGLE_TOKEN, in_project),
    (f"/v1{PROJECT}", "-t anthropic", "claude-opus-4-8@20260101", GOOGLE_TOKEN, claude),
    ("", GEMINI, "tunedModels/x", KEY, lambda url, m: google(url, m, api_key=KEY)),
]  # fmt: skip


@pytest.mark.parametrize(("ending", "options", "model", "key", "sdk"), CASES)
def test_as_the_sdk_does(ending, options, model, key, sdk, serve, cli, write, monkeypatch):
    monkeypatch.setenv("MY_KEY", key)
    write("t.json", tool(closed(code=STRING)))
    server = serve()
    sdk(server.url, model)
    own = ["--url", server.url + ending, "--model", model, "--key-env", "MY_KEY"]
    result = cli("probe", *own, *options.split(), "--yes", "t.json")
    assert result.exit_code == 0 and key not in result.output
    theirs, ours = server.seen[:2]
    assert ours.path == theirs.path
    for name in ("authorization", "api-key", "x-goog-api-key"):
        assert ours.headers[name] == theirs.headers[name]
    for field in ("model", "anthropic_version"):
        assert ours.body.get(field) == theirs.body.get(field)


@pytest.mark.parametrize(
    ("url", "api", "start"),
    [
        (f"https://r.openai.azure.com/{VERSION}", "openai-chat", "/openai/deployments/m/"),
        (f"https://r.services.ai.azure.com/models{VERSION}", "openai-chat", "/models/chat/"),
        ("https://europe-west4-aiplatform.googleapis.com", GEMINI[6:], "/v1beta1/publishers/"),
        ("https://generativelanguage.googleapis.com", GEMINI[6:], "/v1/models/m:"),
    ],
)
def test_the_host_shows_the_platform(url, api, start):
    assert route(url, api, "m", None).path.startswith(start)  # nothing is sent


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--platform azure", "api-version"),
        ("--platform vertex -t anthropic", "/v1/projects/P/locations/L"),
        ("-t gemini --model ../x", "may not hold"),
    ],
)
def test_what_is_missing_is_named_before_anything_is_sent(options, complaint, serve, probe, write):
    write("t.json", tool(closed(code=STRING)))
    result = probe(server := serve(), *options.split(), "t.json")
    assert result.exit_code == 2 and complaint in result.output and not server.seen
