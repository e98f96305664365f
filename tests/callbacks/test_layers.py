"""The layer profile while a model trains."""

import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import LambdaCallback

from phonecnn import Results
from phonecnn.analyses.profile.analysis import LayerProfile
from phonecnn.callbacks.analyze import Analyze
from phonecnn.callbacks.any_model import AnyModel
from phonecnn.callbacks.layers import Layers
from phonecnn.data.tokens import Tokens
from phonecnn.errors import UserError
from tests.any_models import Net, blank_figures  # noqa: F401
from tests.autoencoders import SPARSE, trainer
from tests.commands import QUICK, SMALL_CORPUS, TINY, assert_same_weights, checkpoint, rows, train
from tests.followers import Follower
from tests.own_models import train_own
from tests.wandb_files import offline_runs

pytestmark = pytest.mark.usefixtures("blank_figures")

RESNET = [
    *SMALL_CORPUS,
    *QUICK,
    "model=phone_resnet",
    "model.channels=[2,2,4,4]",
    "data.per_class=5",
    "data.batch_size=32",
    "trainer.max_epochs=2",
]
PHONES_ONLY = ["callbacks=layers", "callbacks.layers.targets=[phone]"]


def history(folder):
    return checkpoint(folder)["callbacks"]["Layers"]["layers"]["rows"]


def test_a_resnet_trains_as_without_it_and_logs_its_profile(tmp_path):
    followed = [*PHONES_ONLY, "callbacks.layers.every_n_steps=7", "logger=wandb"]
    run = train(tmp_path / "with", *RESNET, *followed)
    assert_same_weights(run, train(tmp_path / "without", *RESNET, "callbacks=none"))
    last = checkpoint(run)["global_step"]
    steps = [*range(0, last, 7), last]
    assert len(steps) > 2 and last % 7
    assert [(x["step"], x["epoch"]) for x in history(run)] == [
        (step, pytest.approx(2 * step / last, abs=1e-3)) for step in steps
    ]
    table = Results(run).table("over_training").query("target == 'phone'")
    layer = table.layer.iloc[-1]
    (logged,), key = offline_runs(run), f"val_probe/{layer}/phone_accuracy"
    curve = {row["trainer/global_step"]: row[key] for row in logged.history if key in row}
    assert curve == dict(zip(steps, table[table.layer == layer].score, strict=True))


def test_a_resumed_run_has_the_history_and_the_log_of_a_whole_one(tmp_path):
    command = [*TINY, *PHONES_ONLY, "callbacks.layers.layers=[dense_relu1]", "logger=csv"]
    command += ["callbacks.layers.every_n_steps=4"]
    whole = train(tmp_path / "whole", *command)
    broken = ["+callbacks.stop._target_=tests.followers.SignalOnce", "+callbacks.stop.name=SIGINT"]
    broken += [f"+callbacks.stop.mark={tmp_path / 'mark'}"]
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "resumed", *command, *broken)
    resumed = train(tmp_path / "resumed", *command, *broken)
    assert history(resumed) == history(whole)
    key = "val_probe/dense_relu1/phone_accuracy"
    logs = [rows(folder / "logs" / "csv" / "metrics.csv") for folder in (whole, resumed)]
    first, second = ([(row["step"], row[key]) for row in log if row[key]] for log in logs)
    assert first == second and len(first) == len(history(whole))


@pytest.mark.slow
def test_a_users_classifier_is_followed_by_epochs_with_its_ends(tmp_path):
    longer = "trainer.max_epochs=3"
    asked = ["callbacks=layers", "callbacks.layers.every_n_epochs=2"]
    run = train_own(tmp_path / "with", longer, *asked, "callbacks.layers.targets=[height,duration]")
    assert_same_weights(run, train_own(tmp_path / "without", longer))
    table = Results(run).table("over_training")
    assert sorted(set(table.epoch)) == [0, 2, 3]
    assert {"phone", "height", "duration", "among vowels"} <= set(table.target)


@pytest.mark.slow
def test_an_autoencoder_is_followed_beside_its_kl(tmp_path):
    steps = ["+callbacks=[layers]", "callbacks.layers.every_n_steps=2"]
    run = train(tmp_path / "with", *SPARSE, *steps, "+callbacks.kl.every_n_steps=2")
    assert_same_weights(run, train(tmp_path / "without", *SPARSE))
    assert len(set(Results(run).table("over_training").step)) > 2


class Noisy(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.net, self.dropout = Net(), torch.nn.Dropout(0.5)

    def forward(self, waveforms):
        return self.dropout(self.net(waveforms))

    def training_step(self, batch):
        return self(batch + torch.randn_like(batch)).square().mean()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.01)


def test_a_users_trainer_goes_on_as_it_would_and_meets_no_test_speaker(tmp_path, monkeypatch):
    def fit(callbacks):
        torch.manual_seed(0)
        model, loader = Noisy(), torch.utils.data.DataLoader(torch.randn(6, 800), shuffle=True)
        own = trainer(tmp_path, 1, callbacks, precision="32-true", accumulate_grad_batches=2)
        own.fit(model, loader)
        return model.state_dict()

    corpus = {"synthetic_speakers": 8, "synthetic_utterances": 1, "targets": ["phone"]}
    options = {"analyses": [LayerProfile()], "every_n_steps": 2, "after_fit": False}
    callback, heard = AnyModel(None, ["net.conv"], 100, **options, **corpus), set()
    by_utterance = Tokens.by_utterance

    def noting(tokens, chosen=None):
        found = by_utterance(tokens, chosen)
        heard.update(utterance.speaker for utterance, _ in found)
        return found

    monkeypatch.setattr(Tokens, "by_utterance", noting)
    torch.testing.assert_close(fit([callback]), fit([]), rtol=0, atol=0)
    assert [row["step"] for row in callback.histories["layers"].rows] == [0, 2, 3]
    assert heard == {*callback.data.splits.train, *callback.data.splits.val}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Analyze(Follower(), every_n_steps=0), "every_n_steps"),
        (lambda: Layers(method="forest"), "probes.method"),
        (lambda: Layers(targets="voicing"), "is a list"),
        (lambda: Layers(abx_tokens=1), "abx_tokens"),
    ],
)
def test_bad_options_are_refused(make, message):
    with pytest.raises(UserError, match=message):
        make()


@pytest.mark.parametrize("option", ["layers=[nowhere]", "targets=[nothing]"])
def test_unknown_names_are_refused_before_training(tmp_path, option):
    with pytest.raises(UserError, match=r"nowhere|nothing"):
        train(tmp_path, *TINY, "callbacks=layers", f"callbacks.layers.{option}")
    assert not (tmp_path / "checkpoints").exists()


ONE_LAYER = [*PHONES_ONLY, "callbacks.layers.layers=[dense_relu1]"]


def test_early_stopping_between_two_looks_gets_a_last_one(tmp_path):
    stopping = ["callbacks.early_stopping.patience=1", "callbacks.early_stopping.min_delta=1"]
    stopping += ["trainer.max_epochs=9", "callbacks.layers.every_n_epochs=5"]
    run = train(tmp_path, *TINY, *ONE_LAYER, "callbacks=[layers,early_stopping]", *stopping)
    table = Results(run).table("over_training").query("target == 'phone'")
    assert list(table.step) == [0, checkpoint(run)["global_step"]]
    assert list(table.epoch) == [0, 2]


def follow_noisy(folder, *others, layers=("net.conv",), method="lda", ckpt_path=None, **limits):
    """Train on epochs of four steps, and give the trainer and the history."""
    corpus = {"synthetic_speakers": 8, "synthetic_utterances": 1, "targets": ["phone"]}
    options = {"every_n_epochs": limits.pop("every_n_epochs", 1), "after_fit": False}
    callback = AnyModel(
        None, layers, 100, None, [LayerProfile()], method=method, **options, **corpus
    )
    quiet = dict.fromkeys(("logger", "enable_progress_bar", "enable_checkpointing"), False)
    own = pl.Trainer(
        accelerator="cpu", default_root_dir=folder, callbacks=[callback, *others], **quiet, **limits
    )
    own.fit(Noisy(), torch.utils.data.DataLoader(torch.randn(4, 800)), ckpt_path=ckpt_path)
    return own, callback.histories["layers"].rows


def test_a_users_trainer_that_is_stopped_late_gets_a_last_look(tmp_path):
    stop = LambdaCallback(on_train_epoch_end=lambda own, _: setattr(own, "should_stop", True))
    _, seen = follow_noisy(tmp_path, stop, max_epochs=9, every_n_epochs=5)
    assert [(row["step"], row["epoch"]) for row in seen] == [(0, 0), (4, 1)]


def test_part_of_an_epoch_is_not_counted_as_a_whole_one(tmp_path):
    _, seen = follow_noisy(tmp_path, max_steps=5)
    assert [(row["step"], row["epoch"]) for row in seen] == [(0, 0), (4, 1), (5, 1.25)]


@pytest.mark.parametrize("changed", [{"method": "logistic"}, {"layers": ["net.rnn"]}])
def test_other_probes_start_a_history_of_their_own(tmp_path, changed):
    own, _ = follow_noisy(tmp_path, max_epochs=1)
    own.save_checkpoint(saved := tmp_path / "saved.ckpt")
    _, seen = follow_noisy(tmp_path, max_epochs=2, ckpt_path=saved, **changed)
    assert [row["step"] for row in seen] == [8] and "untrained" in seen[0]


def test_a_shareable_report_does_not_say_why_following_stopped(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("Cannot read Secret Speaker's file")

    monkeypatch.setattr(LayerProfile, "observe", fail)
    page = (train(tmp_path, *TINY, *ONE_LAYER, "report.shareable=true") / "report.html").read_text()
    assert "stopped early" in page and "Secret" not in page
