"""Replicas on a Ray cluster of this machine, on loopback. Opt in with PKGX_TEST_RAY=1."""

import asyncio
import os

import pytest
from tiny_models import ask, open_folder, run_all

from pkgx.core.errors import RunError
from pkgx.models.protocol import CallError, ScoreRequest

pytestmark = pytest.mark.skipif(
    os.environ.get("PKGX_TEST_RAY") != "1", reason="set PKGX_TEST_RAY=1 to start a Ray cluster"
)

REQUESTS = [
    ask(f"who wrote {n}", temperature=0.7, seed=n, max_tokens=2 + 4 * n, conversation=str(n // 3))
    for n in range(24)
]


@pytest.fixture(scope="module", autouse=True)
def _end_the_cluster():
    yield
    import ray

    ray.shutdown()


def kill(actor):
    actor.__ray_call__.remote(lambda _: os._exit(1))


def assert_same(replies, expected):
    assert [reply.text for reply in replies] == [reply.text for reply in expected]
    logprobs = [token.logprob for reply in expected for token in reply.tokens]
    assert [t.logprob for r in replies for t in r.tokens] == pytest.approx(logprobs, abs=1e-4)


def test_two_replicas_answer_as_one_process_does(checkpoint):
    one, two = open_folder(checkpoint()), open_folder(checkpoint(), replicas=2)
    calls = [*REQUESTS, ScoreRequest(REQUESTS[0].messages, "Nile"), ask("?" * 3000)]
    *expected, expected_scores, expected_error = run_all(one, calls)
    *replies, scores, error = run_all(two, calls)
    assert two.identity == one.identity
    assert_same(replies, expected)
    assert scores == pytest.approx(expected_scores, abs=1e-4)
    assert (type(error), str(error)) == (CallError, str(expected_error))


def test_a_replica_killed_midway_loses_no_reply_but_losing_all_stops_the_run(checkpoint, caplog):
    async def scenario(model):
        await asyncio.gather(*map(model.generate, REQUESTS[:6]))
        homes = dict(model._homes)
        assert homes["0"] is not homes["1"]
        calls = [asyncio.create_task(model.generate(request)) for request in REQUESTS]
        await calls[0]
        assert model._homes["0"] is homes["0"]
        assert model._load[homes["0"]] > 0
        kill(homes["0"])
        replies = await asyncio.gather(*calls)
        assert "a replica was lost to Actor" in caplog.text
        assert caplog.messages[-1].endswith("1 left")

        kill(homes["1"])
        with pytest.raises(RunError, match="every replica was lost"):
            await model.score(ScoreRequest(REQUESTS[0].messages, "?" * 1900))
        await model.aclose()
        return replies

    replies = asyncio.run(scenario(open_folder(checkpoint(), replicas=2)))
    assert_same(replies, run_all(open_folder(checkpoint()), REQUESTS))
