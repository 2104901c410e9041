"""A pipeline for `-s ITEM_PIPELINES` that meets a full disk."""

import errno


class FullDisk:
    def process_item(self, item):
        if item["url"].endswith("/birds/6"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return item
