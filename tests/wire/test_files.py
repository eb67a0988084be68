"""Files in a handler's result, where a provider has types or a form of its own."""

import typing

import pytest
from google.genai._gaos.types import interactions

import schemalint
from schemalint import File, Toolset
from tests.support import obj, tool
from tests.wire.replies import whole

OFFICE = "application/vnd.openxmlformats-officedocument"


def messages(target, api, file):
    toolset = Toolset(tool(obj()), target, api=api)
    return toolset.run(whole(api, [("c1", "act", {})]), lambda call: file)


@pytest.mark.parametrize(
    ("file", "block"),
    [
        (File(b"%PDF", "application/pdf", "a.pdf"), {"type": "document_url", "document_url": "data:application/pdf;base64,JVBERg==", "document_name": "a.pdf"}),
        (File(b"RIFF", "audio/x-wav"), {"type": "input_audio", "input_audio": "UklGRg=="}),
    ],
)  # fmt: skip
def test_mistral_gets_a_file_in_its_own_form(file, block):
    own, others = (messages(target, "openai-chat", file) for target in ("mistral", "openai"))
    assert own[-1]["content"][-1] == block != others[-1]["content"][-1]
    assert schemalint.lint({"model": "m", "messages": own}, "mistral") == []
    findings = schemalint.lint({"model": "m", "messages": others}, "mistral")
    assert "nested-file" in [finding.value for finding in findings]


def listed(kind):
    literal, _ = typing.get_args(getattr(interactions, f"{kind.title()}ContentMimeType"))
    return typing.get_args(literal)


@pytest.mark.parametrize("kind", ["image", "audio", "video", "document"])
def test_interactions_carry_every_type_that_the_sdk_lists(kind):
    for media_type in set(listed(kind)) - {"text/csv"}:  # which goes as text
        [block] = messages("gemini", "gemini-interactions", File(b"data", media_type))[-1]["result"]
        assert block["type"] == kind and block["mime_type"] in listed(kind)


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("audio/x-wav", "audio/wav"),
        ("audio/mp4", "audio/m4a"),
        ("video/quicktime", "video/mov"),
        ("image/x-ms-bmp", "image/bmp"),
        (f"{OFFICE}.wordprocessingml.document", f"{OFFICE}.wordprocessingml.document"),
    ],
)
def test_interactions_get_a_type_under_the_sdks_name(given, sent):
    [block] = messages("gemini", "gemini-interactions", File(b"data", given))[-1]["result"]
    assert block["mime_type"] == sent


def test_interactions_leave_out_a_type_that_the_sdk_does_not_list():
    result = messages("gemini", "gemini-interactions", File(b"data", "audio/midi"))[-1]["result"]
    assert "cannot carry" in result
