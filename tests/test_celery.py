"""The connections on which workers are woken."""

import pytest
from redis import Redis

from quotaportal import celery

QUEUE = "unread"


@pytest.fixture
def redis(redis_server, settings, monkeypatch):
    settings.REDIS_URL = redis_server.url
    monkeypatch.setattr(celery, "_paused_until", 0)
    with Redis.from_url(redis_server.url) as client:
        celery.wake("task", ["first"], queue=QUEUE)
        client.delete(QUEUE)
        yield client
        client.delete(QUEUE)


def test_messages_share_a_connection(redis):
    before = redis.info()["total_connections_received"]
    for number in range(5):
        celery.wake("task", [number], queue=QUEUE)
    assert (redis.llen(QUEUE), redis.info()["total_connections_received"]) == (5, before)


def test_a_connection_that_redis_dropped_costs_no_message(redis):
    assert redis.client_kill_filter(_type="normal", skipme=True)
    celery.wake("task", ["next"], queue=QUEUE)
    assert redis.llen(QUEUE) == 1
