"""The kept responses as WARC 1.1, each followed by a metadata record with its verdict."""

import logging
from io import BytesIO
from typing import BinaryIO

from crawler.output.damage import skip_if_damaged
from crawler.output.export.pages import Selection, selected
from crawler.output.export.tables import as_json
from crawler.storage.base import Store
from crawler.storage.records import Part
from crawler.storage.responses import http_message
from crawler.utils.caller import given
from crawler.workflows.jobs import stored_settings
from models.errors import FocusError, MissingExtraError

logger = logging.getLogger(__name__)

_INFO = {"software": "focused-crawler", "format": "WARC File Format 1.1"}


def write_warc(
    store: Store, selection: Selection, file: BinaryIO, name: str, *, compress: bool
) -> int:
    try:
        from warcio.warcwriter import WARCWriter
    except ImportError as error:
        raise MissingExtraError("WARC", "warc") from error
    writer = WARCWriter(file, gzip=compress, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record(name, _INFO))

    def write(url: str, kind: str, content: bytes, headers: dict[str, str], mime: str = "") -> str:
        record = writer.create_warc_record(
            url, kind, BytesIO(content), len(content), mime, warc_headers_dict=headers
        )
        # warcio has digested the payload. It would now percent-encode headers that are not ASCII.
        record.http_headers, record.raw_stream = None, BytesIO(content)
        record.length = len(content)
        writer.write_record(record)
        return str(record.rec_headers["WARC-Record-ID"])

    count = missing = 0
    for fetch, item, parts in selected(store, selection, [Part.RESPONSE]):
        if Part.RESPONSE not in parts:
            missing += 1
            continue
        message = None
        with skip_if_damaged(fetch):
            message = http_message(parts[Part.RESPONSE])
        if message is None:
            continue
        date = {"WARC-Date": fetch.fetched_at.replace("+00:00", "Z")}
        response = write(fetch.url, "response", message, date)
        fields = as_json({key: value for key, value in item.items() if key != "text"})
        about = date | {"WARC-Refers-To": response}
        write(fetch.url, "metadata", fields, about, "application/json")
        count += 1
    if not count and (missing or not stored_settings(store).get("FOCUS_KEEP_RESPONSES")):
        setting = given("FOCUS_KEEP_RESPONSES", True)
        raise FocusError(f"WARC needs the responses: crawl with {setting}.")
    if missing:
        logger.warning("Left out, as fetched without FOCUS_KEEP_RESPONSES: %d pages.", missing)
    return count
