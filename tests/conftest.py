"""What every test shares: one thread, a cache of its own, and a skip where the benchmarks are absent."""

import os
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from tstlib.corpora.benchmarks import BENCHMARKS, data_folder

# Set before torch or numpy loads. Small tensors are quicker on one thread, and sums come out in the same order.
for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["MPLBACKEND"] = "Agg"
os.environ["TSTLIB_PRETRAINED"] = "0"  # a test of the pretrained scores asks for them

DATA = data_folder().resolve()  # read now: by default it lies in the cache folder, which is about to move


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TSTLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TSTLIB_DATA", str(DATA))
        yield


def pytest_collection_modifyitems(items):
    if all((DATA / benchmark.folder / "sentiment.test.0").is_file() for benchmark in BENCHMARKS.values()):
        return
    skip = pytest.mark.skip(reason="needs the benchmarks: run `tstlib data fetch`, or set TSTLIB_DATA to their folder")
    for item in items:
        if item.get_closest_marker("benchmarks"):
            item.add_marker(skip)


@pytest.fixture(scope="module")
def chromium():
    """A browser for pages that a test writes itself. The built book has its own, whose absence is a failure."""
    from playwright.sync_api import sync_playwright

    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH, or at CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def changes_under():
    """The ``--set`` pairs of the first command after a heading of a manual's page."""

    def changes(page, heading):
        command = page.partition(heading)[2].split("```")[1]
        return dict(word.split("=") for word in command.partition("--set")[2].split() if "=" in word)

    return changes


@pytest.fixture
def waits(monkeypatch):
    """Put the stand-in accelerator in the machine, where ``auto`` picks it. The value counts the waits for it."""
    monkeypatch.delenv("TSTLIB_DEVICE", raising=False)
    monkeypatch.syspath_prepend(Path(__file__).parent / "devices")
    with import_module("stand_in").accelerator() as counted:
        yield counted
