"""How to fail a whole reply so that the client asks again. `Wire.failure` writes the body."""

STATUS = 502  # the SDKs of OpenAI, Anthropic and Google all count it as worth a retry
HEADERS = {"x-should-retry": "true"}
