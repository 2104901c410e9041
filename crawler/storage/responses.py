"""A response as the job keeps it: an HTTP message, compressed."""

import zlib
from http import HTTPStatus

from scrapy.http import Response

# The body is kept decoded, so these would no longer be true. Cookies are credentials.
_DROPPED_HEADERS = {b"content-encoding", b"content-length", b"transfer-encoding", b"set-cookie"}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def response_to_bytes(response: Response) -> bytes:
    """Return a response as the job stores it."""
    head = [f"HTTP/1.1 {response.status} {_PHRASES.get(response.status, '')}".encode()]
    head += [
        name + b": " + value
        for name, values in response.headers.items()
        if name.lower() not in _DROPPED_HEADERS
        for value in values
    ]
    head.append(b"Content-Length: %d" % len(response.body))
    return zlib.compress(b"\r\n".join([*head, b"", response.body]), 1)


def http_message(data: bytes) -> bytes:
    """Return a stored response as an HTTP message."""
    return zlib.decompress(data)
