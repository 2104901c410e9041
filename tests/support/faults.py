"""Components that meet a full disk or another passing fault."""

import errno


class FullDisk:
    """For `ITEM_PIPELINES`."""

    def process_item(self, item):
        if item["url"].endswith("/birds/6"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return item


class FullCache:
    """For `DOWNLOADER_MIDDLEWARES`."""

    def process_response(self, request, response):
        if request.url.endswith("/birds/6"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return response


class LostDatabase:
    """For `ITEM_PIPELINES`."""

    def process_item(self, item):
        if item["url"].endswith("/birds/2"):
            raise ConnectionResetError
        return item
