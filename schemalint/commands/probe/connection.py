"""The one place that sends requests to a provider: to one URL, and only so many."""

import os
import re
from collections.abc import Callable
from concurrent.futures import Future
from email.utils import mktime_tz, parsedate_tz
from threading import Thread
from time import sleep, time
from typing import Any, NamedTuple

import httpx2

from schemalint import __version__, jsondata, secrets
from schemalint.errors import SchemalintError, UsageError
from schemalint.jsondata import Json
from schemalint.text import clip, counted
from schemalint.wire import endpoints, platforms

_TRIES = 3  # for one request, while the server is busy or failing
_LONGEST_WAIT = 120  # seconds, that Retry-After may ask for
_LARGEST_ANSWER = 4_000_000  # bytes
_LONGEST_WORDS = 400
_REFUSING = (400, 422)
_HINTS = {
    401: "check the key, which --key-env names",
    403: "check the key, which --key-env names",
    404: "check the model, and that --url is the base URL as the provider's SDK takes it",
}


class CouldNotTell(SchemalintError):
    """The server's answer says nothing about the tools."""


class ServerError(CouldNotTell):
    """The server kept failing on one request."""


class TooLong(CouldNotTell):
    """The request is more than the model can read."""


class _Answer(NamedTuple):
    status: int
    text: str
    retry_after: str | None


def read_key(variable: str | None) -> str | None:
    if variable is None:
        return None
    # A value that is not a variable's name may be the key itself, so the error does not show it.
    name = variable if re.fullmatch("[A-Z_][A-Z0-9_]*", variable) else "that --key-env names"
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UsageError(f"the environment variable {name} is not set")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"the environment variable {name} holds characters that no key has")
    return key


class EndpointClient:
    def __init__(
        self,
        base_url: str,
        api: str,
        model: str,
        key: str | None,
        timeout: float,
        show_status: Callable[[str], None],
        platform: str | None = None,
    ) -> None:
        self.api, self.model, self.endpoint = api, model, endpoints.get_endpoint(api)
        self.sent = self.most_requests = 0  # nothing goes out until `allow` is called
        self._key, self._timeout, self._show_status = key, timeout, show_status
        base = _checked_url(base_url)
        route = platforms.route(str(base), api, model, key, platform)
        self._url, self._body = base.copy_with(path=route.path), route.body
        secrets.remember(key or "")
        secrets.remember_parts(base_url)
        self.address = secrets.redact(str(self._url.copy_with(query=None, fragment=None)))
        headers = {"Content-Type": "application/json", "User-Agent": f"schemalint/{__version__}"}
        # The environment's proxies and .netrc would bring in other hosts and other credentials.
        self._client = httpx2.Client(
            headers=headers | route.headers,
            timeout=timeout,
            follow_redirects=False,
            trust_env=False,
        )

    @property
    def exposes_key(self) -> bool:
        is_local = re.fullmatch(r"localhost|127(\.\d+){3}|::1", self._url.host)
        return bool(self._key) and self._url.scheme == "http" and not is_local

    def allow(self, requests: int) -> None:
        self.most_requests = requests

    def close(self) -> None:
        self._client.close()

    def refusal(self, fields: Json) -> str | None:
        """The server's words if it refuses a request with these fields, or None if it replies."""
        body = jsondata.encode(self._body | fields)
        status, text, _ = self._patiently(body)
        value = _parsed(text)
        if status == 200 and self.endpoint.is_reply(value):
            return None
        said = " ".join((endpoints.error_text(value) or text).split())
        said = secrets.redact_log(said[: 10 * _LONGEST_WORDS])
        words = clip(said, _LONGEST_WORDS) or f"HTTP {status}, with no message"

        def mentions(phrases: re.Pattern[str]) -> bool:
            """Whether the server's answer has one of the phrases.

            A phrase that is also in our request does not count, since the server may only be
            quoting it.
            """
            return any(found[0].encode() not in body for found in phrases.finditer(text))

        if status == 413 or (status in _REFUSING and mentions(endpoints.ABOUT_THE_LENGTH)):
            raise TooLong(f"the request is too long for this model: {words}")
        if status in _REFUSING and not mentions(endpoints.ABOUT_THE_ACCOUNT):
            return None if mentions(endpoints.ABOUT_THE_OUTPUT) else words
        if 300 <= status < 400:
            raise CouldNotTell(f"HTTP {status} is a redirect, which is never followed")
        if status < 300:
            raise CouldNotTell(f"the answer is no reply of {self.api}: {words}")
        hint = f" ({_HINTS[status]})" if status in _HINTS else ""
        raise (ServerError if status >= 500 else CouldNotTell)(f"HTTP {status}: {words}{hint}")

    def _patiently(self, body: bytes) -> _Answer:
        for attempt in range(1, _TRIES):
            answer = self._post(body)
            if answer.status not in (408, 429) and answer.status < 500:
                return answer
            self._wait(answer, otherwise=attempt * (2 if answer.status == 429 else 0.25))
        answer = self._post(body)
        if answer.status >= 500:  # other requests may follow this one
            self._wait(answer, otherwise=0)
        return answer

    def _wait(self, answer: _Answer, otherwise: float) -> None:
        seconds = _seconds(answer.retry_after or "", otherwise)
        if seconds > _LONGEST_WAIT:
            raise CouldNotTell(f"HTTP {answer.status}: the server asks to wait {seconds:,.0f} s")
        self._show_status(f"HTTP {answer.status}; waiting {seconds:.0f} s")
        sleep(seconds)

    def _post(self, body: bytes) -> _Answer:
        if self.sent >= self.most_requests:
            limit = counted(self.most_requests, "request")
            raise CouldNotTell(f"the limit of {limit} is reached; --max-requests raises it")
        self.sent += 1
        self._show_status(f"request {self.sent} of at most {self.most_requests}")
        # The client's own time-out starts again with each byte, so a thread makes the exchange.
        answer: Future[_Answer] = Future()
        Thread(target=self._settle, args=[answer, body], daemon=True).start()
        try:
            return answer.result(self._timeout)
        except (TimeoutError, httpx2.TimeoutException):
            late = f"no answer within {self._timeout:g} s; --timeout allows longer"
            raise CouldNotTell(late) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            reason = secrets.redact_log(str(error)) or type(error).__name__
            raise CouldNotTell(f"no answer from {self.address}: {reason}") from None

    def _settle(self, answer: Future[_Answer], body: bytes) -> None:
        try:
            answer.set_result(self._exchange(body))
        except Exception as error:
            answer.set_exception(error)

    def _exchange(self, body: bytes) -> _Answer:
        received = bytearray()
        with self._client.stream("POST", self._url, content=body) as response:
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > _LARGEST_ANSWER:
                    raise CouldNotTell(f"the answer is over {_LARGEST_ANSWER:,} bytes long")
        text = received.decode("utf-8-sig", errors="replace")
        return _Answer(response.status_code, text, response.headers.get("Retry-After"))


def _checked_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
        usable = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 65536
    except (httpx2.InvalidURL, UnicodeError):
        usable = False
    if not usable:
        raise UsageError("--url has to be an address such as http://127.0.0.1:8080/v1")
    if url.userinfo:
        raise UsageError("--url may not hold a password; name the key's variable with --key-env")
    return url


def _parsed(text: str) -> Any:
    try:
        return jsondata.parse(text.encode(), unique_keys=False)
    except ValueError:
        return None


def _seconds(retry_after: str, otherwise: float) -> float:
    """Retry-After is a number of seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return max(mktime_tz(date) - time(), 0) if date else otherwise
    except (ValueError, OverflowError):
        return otherwise
