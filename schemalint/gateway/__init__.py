"""The round trip over HTTP: `schemalint.wrap` and `schemalint gateway`."""
