"""Links and journal entries as Redis holds them. store.lua reads the start of each."""

import json
import math
import struct

from crawler.storage.records import Fetch, LinkRow

PRIORITY = struct.Struct("<d")
TRAP_GROUP = struct.Struct("<q")

# Status, priority, tries, trap group; depth, flags, hops, reward; the lengths of three texts.
_HEAD = struct.Struct("<BdIq IHHd III")


def link_to_bytes(row: LinkRow) -> bytes:
    url, referrer, request = row.url.encode(), row.referrer.encode(), row.request.encode()
    head = _HEAD.pack(
        *(row.status, row.priority, row.tries, row.trap_group),
        *(row.depth, row.flags, row.hops, math.nan if row.reward is None else row.reward),
        *(len(url), len(referrer), len(request)),
    )
    return b"".join((head, url, referrer, request, row.link_features))


def link_from_bytes(key: int, record: bytes) -> LinkRow:
    status, priority, tries, group, depth, flags, hops, reward, *lengths = _HEAD.unpack_from(record)
    referrer_at = _HEAD.size + lengths[0]
    request_at = referrer_at + lengths[1]
    features_at = request_at + lengths[2]
    return LinkRow(
        key,
        record[_HEAD.size : referrer_at].decode(),
        depth,
        record[referrer_at:request_at].decode(),
        priority,
        record[features_at:],
        status,
        group,
        flags,
        tries,
        hops,
        record[request_at:features_at].decode(),
        None if math.isnan(reward) else reward,
    )


def fetch_to_json(fetch: Fetch) -> str:
    """Return a journal entry without `number` and `spent`, which Redis adds."""
    return json.dumps(fetch[:-2])


def fetch_from_bytes(number: int, record: bytes) -> Fetch:
    spent, _found, fields = record.split(b" ", 2)
    return Fetch._make((*json.loads(fields), number, int(spent)))
