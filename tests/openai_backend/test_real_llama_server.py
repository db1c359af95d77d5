"""The whole pipeline through the real SDK and a real llama-server. Slow, so it is opt-in."""

import json
import os
import socket
import subprocess
import time
from urllib.request import ProxyHandler, build_opener

import pytest
from command import pkgx, records

WEIGHTS = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
BINARY, GGUF = os.environ.get("PKGX_LLAMA_SERVER"), os.environ.get("PKGX_GGUF")
TINY = {
    "graph": {"roots": [{"name": "France", "type": "country"}], "depth": 2, "max_nodes": 8},
    "chains": {"counts": {"2-hop": 2}},
    "distractors": {"formats": ["sentence"]},
    "probe": {"temperature": 0, "belief_shift": False, "screen": False},
    "max_error_rate": 0.5,  # so small a model often runs on until it is cut off
}

pytestmark = pytest.mark.skipif(
    not (BINARY and GGUF),
    reason="PKGX_LLAMA_SERVER and PKGX_GGUF (SmolLM2-135M-Instruct, float32) are not both set",
)


@pytest.fixture(scope="module")
def llama_url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "-c", "4096", "-np", "2"]
    with subprocess.Popen([BINARY, "-m", GGUF, *options], stderr=subprocess.DEVNULL) as process:
        try:
            while not is_up(f"http://127.0.0.1:{port}/health"):
                assert process.poll() is None, "llama-server did not start"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def is_up(url):
    try:
        build_opener(ProxyHandler({})).open(url).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize(("api", "prompt_format"), [("chat", "template"), ("completions", "plain")])
def test_greedy_confidences_agree_with_the_local_backend(tmp_path, llama_url, api, prompt_format):
    served = {"name": "openai/smollm2", "base_url": llama_url, "api": api, "concurrency": 2}
    local = {"name": WEIGHTS, "dtype": "float32", "prompt_format": prompt_format}
    for name, config in (
        ("served", {"model": served}),
        ("local", {"model": local, "borrow": str(tmp_path / "served")}),
    ):
        (tmp_path / f"{name}.yaml").write_text(json.dumps(TINY | config))
        done = pkgx("run", "--config", tmp_path / f"{name}.yaml", "--out", tmp_path / name)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "served" / "report" / "index.html").exists()

    rounds = zip(*(records(tmp_path / name, "probes") for name in ("served", "local")), strict=True)
    hops, differences = 0, []
    for ours, theirs in rounds:
        hops += len(ours.get("answers", []))
        for a, b in zip(ours.get("answers", []), theirs.get("answers", []), strict=False):
            if a["reply"].strip() != b["reply"].strip():
                break  # a near tie went the other way, and the conversations part
            if a.get("confidence") is not None:
                differences.append(abs(a["confidence"] - b["confidence"]))
    print(
        f"\n{api}: {len(differences)} of {hops} hops compared, at most {max(differences):.5f} apart"
    )
    assert len(differences) >= 0.8 * hops
    assert max(differences) <= 0.02
