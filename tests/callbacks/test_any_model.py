"""Where `AnyModel` writes under a user's own Trainer, and what it leaves alone."""

import shutil

import pytest
import pytorch_lightning as pl
import torch

from phonecnn import Results
from phonecnn.analyses.base import Analysis
from phonecnn.callbacks.any_model import AnyModel
from phonecnn.report.section import Section, Table
from tests.any_models import Net, blank_figures  # noqa: F401
from tests.autoencoders import trainer
from tests.transcribed import snapshot

pytestmark = pytest.mark.usefixtures("blank_figures")


class Mine(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = Net()

    def forward(self, waveforms):
        return self.net(waveforms)

    def test_step(self, batch):
        return None


class Says(Analysis):
    title = "Says"

    def __init__(self, name):
        self.name = name

    def compute(self, subject):
        return None

    def sections(self, result, history=()):
        table = Table(self.name, "Said", [{"n": 1}])
        return [Section(self.name, self.title, 1, [f"Said {self.name}."], tables=[table])]


def examine(folder, analysis):
    corpus = {"synthetic_speakers": 6, "synthetic_utterances": 2, "max_utterances": 6}
    callback = AnyModel(None, ["net.conv"], 100, analyses=[Says(analysis)], **corpus)
    loader = torch.utils.data.DataLoader(torch.zeros(1, 1))
    trainer(folder, 0, [callback], precision="32-true").test(Mine(), loader, verbose=False)


def test_a_new_models_report_has_nothing_of_the_earlier_one(tmp_path):
    examine(tmp_path, "first")
    examine(tmp_path, "second")
    page = (tmp_path / "report.html").read_text()
    assert "Said second." in page and "Said first." not in page
    assert not list(tmp_path.rglob("first.*"))


@pytest.mark.parametrize("name", ["report.html", "tables/splits.csv", "sections/corpus.npz", None])
def test_the_users_files_and_runs_stay_as_they_are(tmp_path, tiny_run, name):
    if name:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    else:
        shutil.copytree(tiny_run, tmp_path, dirs_exist_ok=True)
    before = snapshot(tmp_path)
    examine(tmp_path, "first")
    assert snapshot(tmp_path).items() >= before.items()
    assert "Said first." in (tmp_path / "phonecnn-report" / "report.html").read_text()


class Trained(Mine):
    def training_step(self, batch):
        return self(batch).square().mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def test_a_callback_that_is_used_again_forgets_the_earlier_model_and_keeps_its_seed(tmp_path):
    class Seeded(Says):
        def observe(self, subject):
            return {"seed": subject.seed}

    corpus = {"synthetic_speakers": 8, "synthetic_utterances": 1}
    callback = AnyModel(
        None, ["net.conv"], 100, analyses=[Seeded("seed")], every_n_epochs=1, seed=3, **corpus
    )
    for epochs in (2, 1):
        loader = torch.utils.data.DataLoader(torch.ones(1, 800))
        trainer(tmp_path, epochs, [callback], precision="32-true").fit(Trained(), loader)
    assert callback.histories["seed"].rows == [{"epoch": 1, "step": 1, "seed": 3}]
    assert Results(tmp_path).metrics["data/synthetic"] == 1
