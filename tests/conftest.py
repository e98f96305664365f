import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

REAL_SPEECH = Path(__file__).parents[2] / "shared" / "data"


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
