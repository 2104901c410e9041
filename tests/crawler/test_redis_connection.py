from contextlib import closing

import pytest

from models.errors import FocusError
from tests.support.redis import RedisServer

pytest.importorskip("redis")

from crawler.extras.redis.store import RedisStore


@pytest.mark.heavy
def test_a_server_that_evicts_keys_is_named_at_the_start_and_as_the_cause(tmp_path, caplog):
    with RedisServer(tmp_path) as server:
        RedisStore(server.url, "job", create=True, worker_timeout=600).close()
        assert caplog.text == ""
        server.client.config_set("maxmemory", "100mb")
        server.client.config_set("maxmemory-policy", "allkeys-lru")
        with closing(RedisStore(server.url, "job", create=True, worker_timeout=600)) as store:
            assert "maxmemory-policy allkeys-lru" in caplog.text
            server.client.flushall()
            with pytest.raises(FocusError, match="evicts keys"):
                store.progress()
