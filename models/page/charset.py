"""The text of bytes whose stated charset may be missing or wrong."""

import re

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

_WESTERN = "cp1252"
_SAMPLE = 100_000
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")


def decode_html(body: bytes, stated: str | None = None) -> str:
    """`stated` is the charset of the Content-Type header."""
    if encoding := unicode_encoding(body):
        return body.decode(encoding, "replace")
    claims = [stated and resolve_encoding(stated), html_body_declared_encoding(body)]
    # Servers add the Western charset unasked, so it is the claim to believe last.
    believable = [claim for claim in claims if claim and not claim.startswith(("utf", _WESTERN))]
    if body.isascii():
        escaped = (claim for claim in believable if claim.startswith("iso2022"))
        return body.decode(next(escaped, "ascii"), "replace")
    if (text := _as_utf8(body)) is not None:
        return text
    for claim in believable:
        try:
            return body.decode(claim)
        except (UnicodeError, LookupError):
            continue
    return body.decode(legacy_encoding(body, western_stated=_WESTERN in claims), "replace")


def unicode_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark shows, or the zeros of UTF-16 without one."""
    if marked := read_bom(data)[0]:
        return "utf-8-sig" if marked == "utf-8" else marked[:6]
    head = data[:400]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 10 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def legacy_encoding(data: bytes, *, western_stated: bool = False) -> str:
    """The likeliest encoding of text that is not UTF-8."""
    from charset_normalizer import from_bytes  # rarely needed, and slow to import

    runs = _HIGH_RUN.findall(data)
    # Western text has an accent here and there; other scripts have whole words of such bytes.
    is_sparse = sum(map(len, runs)) < 1.5 * len(runs)
    if is_sparse and (western_stated or len(runs) < 20):
        return _WESTERN
    telling = [piece for piece in re.split(rb"[<>\n]", data) if not piece.isascii()]
    matches = from_bytes(b"\n".join(telling)[:_SAMPLE], preemptive_behaviour=False)
    best = matches.best()
    if best is None:
        return _WESTERN
    for match in matches:
        as_good = match.chaos <= best.chaos + 0.01 and match.coherence >= best.coherence - 0.02
        if is_sparse and as_good and _WESTERN in match.could_be_from_charset:
            return _WESTERN
    return best.encoding


def _as_utf8(body: bytes) -> str | None:
    """Text in another encoding is almost never valid UTF-8; a stray byte or two is forgiven."""
    try:
        return body.decode()
    except UnicodeDecodeError:
        text = body.decode(errors="replace")
    broken = text.count("\ufffd")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text if beyond_ascii >= 3 * broken else None


def is_binary(text: str) -> bool:
    head = text[:1024]
    controls = len(re.findall(r"[\x00-\x08\x0e-\x1a]", head))
    return head.startswith(("%PDF-", "PK\x03\x04", "GIF8")) or controls > max(4, len(head) / 25)
