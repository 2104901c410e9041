"""The Redis server, for tests."""

import pytest

from benchmarks.support import redis
from benchmarks.support.redis import free_port, wait_until

__all__ = ["RedisServer", "free_port", "wait_until"]


class RedisServer(redis.RedisServer):
    """Skips the test where Redis is not installed."""

    def __init__(self, folder):
        if not redis.PROGRAM:
            pytest.skip("redis-server is not installed")
        pytest.importorskip("redis")
        super().__init__(folder)
