import gc
import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

REAL_SPEECH = Path(__file__).parents[2] / "shared" / "data"


def pytest_sessionstart():
    """Let Ctrl-C interrupt, as in a terminal. A script's background job starts with it ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Spare the garbage collector all that has been imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keep the tests away from the user's cache, W&B account and network."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PHONECNN_CACHE", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("NETRC", str(home / "netrc"))
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        patch.delenv("WANDB_API_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def real_speech():
    """The folder of real corpora, which is not part of the repository."""
    folder = Path(os.environ.get("PHONECNN_TEST_DATA", REAL_SPEECH))
    if not folder.is_dir():
        pytest.skip("no real speech: set PHONECNN_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run of a small phone convnet. Copy it before you change it."""
    from tests.commands import TINY, train

    return train(tmp_path_factory.mktemp("tiny") / "run", *TINY)


@pytest.fixture(scope="session")
def analysed_run(tmp_path_factory):
    """`tiny_run` again, with the convnet's analyses and W&B. Copy it before you change it."""
    from tests.commands import TINY, train

    analyses = ["callbacks=deconvnet", "callbacks.deconvnet.every_n_epochs=1", "logger=wandb"]
    return train(tmp_path_factory.mktemp("analysed") / "run", *TINY, *analyses)


@pytest.fixture
def browser_page():
    """An offline page in the chromium on PATH. A script error or a request fails the test."""
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (program := next(found, None)):
        pytest.skip("no chromium on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        page, faults = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
        yield page
        assert not faults
