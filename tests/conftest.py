import gc
import os
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
from helpers import TINY, ok
from hypothesis import settings
from unrendered import blank_figures

TESTS = Path(__file__).parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_ambient_openai():
    """No test may spend a developer's key, or reach the client's default address."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("OPENAI_")]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True, scope="session")
def own_digests(tmp_path_factory):
    """Remembered digests go in a scratch folder. Downloaded models stay where they are."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", f"{home}/huggingface"))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def quick_garbage_collection():
    """Searching torch and transformers for garbage took up to a quarter of the tests' time.

    A local model freezes them too, but thaws them when it closes, and hundreds do.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(100_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gc, "freeze", lambda: None)
        patch.setattr(gc, "unfreeze", lambda: None)
        yield


def is_of_reports(item):
    return item.path.is_relative_to(TESTS / "report")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole file, or all the tests of reports, to make slow fixtures once."""
    for item in items:
        group = "report" if is_of_reports(item) else str(item.path.relative_to(TESTS))
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with nullcontext() if is_of_reports(item) else blank_figures():
        return (yield)


FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        path = shutil.which("chromium") or driver.chromium.executable_path
        if not Path(path).exists():
            pytest.skip("needs Chromium")
        yield driver.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a page. A console error or a request fails the test."""
    page, problems = browser.new_page(offline=True), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)

    def open_report(path):
        own = path.as_uri()
        page.on("request", lambda request: request.url == own or problems.append(request.url))
        page.goto(own)
        return page

    yield open_report
    page.close()
    assert problems == []


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.yaml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="session")
def scored(tmp_path_factory, tiny_config):
    """A small stub run, up to its scores. Tests must not change it."""
    out = tmp_path_factory.mktemp("scored") / "run"
    ok("score", "--config", tiny_config, "--out", out)
    return out


@pytest.fixture(scope="session")
def reported(tmp_path_factory, scored):
    """The same with its report. Tests must not change it."""
    out = shutil.copytree(scored, tmp_path_factory.mktemp("reported") / "run")
    ok("report", "--out", out)
    return out


@pytest.fixture
def run(scored, tmp_path):
    """A copy to change, at a path with a space in it."""
    return shutil.copytree(scored, tmp_path / "my run")
