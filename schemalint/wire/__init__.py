"""Each API's wire format: tools, requests, replies, streams and results."""
