"""The text of bytes whose stated charset may be missing or wrong."""

import re

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

_WESTERN = "cp1252"
_ON_THE_WEB = [f"cp{number}" for number in (*range(1250, 1259), 866, 874, 932)]
_ON_THE_WEB += ["iso8859_2", "iso8859_5", "iso8859_7", "koi8_r", "euc_jp", "gb18030", "big5"]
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
    is_text = not re.search(rb"[\x01-\x08]", head[1::2] if even > odd else head[::2])
    if is_text and max(even, odd) > len(head) / 4 > 10 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def legacy_encoding(data: bytes, *, western_stated: bool = False) -> str:
    """The likeliest encoding of text that is not UTF-8."""
    from charset_normalizer import from_bytes  # rarely needed, and slow to import

    runs = _HIGH_RUN.findall(data)
    # Western text has an accent or two in a word; other scripts have whole words of such bytes.
    is_sparse = sum(len(run) for run in runs if len(run) > 2) < 0.2 * sum(map(len, runs))
    if is_sparse and (western_stated or len(runs) < 20):
        return _WESTERN
    telling = [piece for piece in re.split(rb"[<>\n]", data) if not piece.isascii()]
    sample = b"\n".join(telling)[:_SAMPLE]
    # Windows' Korean accepts Japanese bytes too, but as syllables that Korean hardly uses.
    rare_in_korean = len(re.findall(rb"[\x80-\xa0]", sample)) > 0.1 * len(sample)
    candidates = _ON_THE_WEB if rare_in_korean else [*_ON_THE_WEB, "cp949"]
    matches = from_bytes(sample, cp_isolation=candidates, preemptive_behaviour=False)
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
