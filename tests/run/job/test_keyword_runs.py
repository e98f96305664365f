import pytest
import torch
import yaml

import phonecnn
from phonecnn.data.clips import ClipData
from phonecnn.errors import UserError
from phonecnn.models.keyword_cnn.model import KeywordCNN
from tests.commands import assert_same_weights, checkpoint, finish, metrics, rows, start, train
from tests.keywords import SMALL_KEYWORDS
from tests.wandb_files import offline_runs

PROTOCOL = [
    "experiment=tenbosch2018_genealogy",
    *SMALL_KEYWORDS[:-1],
    "trainer.max_steps=11",
    "model.lr_drop_step=5",
]


@pytest.fixture
def without_figures(monkeypatch):
    """Drawing takes most of a small job's time."""
    monkeypatch.setattr("phonecnn.run.job.concluding.write_report", lambda folder, *_, **__: folder)


def test_words_stay_text_and_a_loaded_model_labels_as_the_test_did(tmp_path, without_figures):
    train(tmp_path, *SMALL_KEYWORDS, "data.words=[yes,no,on,off]")
    saved = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert saved["data"]["words"] == ["yes", "no", "on", "off"]
    model = phonecnn.load(tmp_path)
    assert model.classes.labels == ["_silence_", "_unknown_", "no", "off", "on", "yes"]
    data = ClipData(**{key: value for key, value in saved["data"].items() if key != "_target_"})
    data.setup()
    (batch,) = data.test_dataloader()
    items, tested = data.items["test"], model.test_step(batch, 0).softmax(1)
    for index in (items.label > 0).nonzero()[0]:
        clip = items.utterances[items.utterance[index]]
        assert clip.num_samples < 16000
        given = torch.tensor(list(model.probabilities(clip.audio).values()))
        torch.testing.assert_close(given, tested[index])
        assert model.label(clip.audio) == model.classes.labels[tested[index].argmax()]


@pytest.mark.parametrize("command", [[*SMALL_KEYWORDS, "trainer.max_epochs=3"], PROTOCOL])
def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, monkeypatch, without_figures, command):
    command, rates, stops = [*command, "hydra.mode=RUN"], {}, []

    def watch(model, *_):
        rates[model.global_step] = model.trainer.optimizers[0].param_groups[0]["lr"]
        if model.global_step in stops:
            raise UserError(f"Stopped in step {stops.pop(0)}.")

    monkeypatch.setattr(KeywordCNN, "on_train_batch_start", watch)
    whole, expected = train(tmp_path / "whole", *command), dict(rates)
    stops += [4, 8]
    for _ in range(2):
        with pytest.raises(UserError, match="Stopped"):
            train(tmp_path / "resumed", *command)
    assert_same_weights(whole, train(tmp_path / "resumed", *command))
    assert rates == expected
    logs = (checkpoint(tmp_path / name)["callbacks"]["EpochLog"] for name in ("whole", "resumed"))
    assert next(logs) == next(logs)
    if "model.lr_drop_step=5" in command:
        assert list(rates.values()) == pytest.approx([1e-3] * 5 + [1e-4] * 6)
        assert checkpoint(whole)["global_step"] == 11


def test_a_sweep_writes_its_genealogy_without_callbacks_and_shows_a_failure(
    tmp_path, monkeypatch, without_figures
):
    monkeypatch.setattr(KeywordCNN, "on_fit_start", lambda model: 1 / (model.settings["n_h"] - 8))
    overrides = [*SMALL_KEYWORDS, "model.n_h=4,8,2", "reducers.genealogy.draws=19"]
    with pytest.raises(UserError, match="not complete"):
        train(tmp_path, *overrides, multirun=True)
    wide, narrow = (
        phonecnn.load(next(tmp_path.glob(f"*n_h-{width}"))).network.conv1.weight.flatten(1)
        for width in (4, 2)
    )
    best = torch.cosine_similarity(wide[:, None], narrow, dim=2).arccos().rad2deg().min(1)
    links = rows(tmp_path / "tables" / "genealogy.csv")
    assert list(links[0])[:5] == ["n_h", "filter", "parent_n_h", "parent", "angle_deg"]
    assert [int(link["parent"]) for link in links] == best.indices.tolist()
    assert [float(x["angle_deg"]) for x in links] == pytest.approx(best.values.tolist(), abs=1e-3)
    assert "n_h=8 (failed)" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_the_genealogy_goes_to_wandb(tmp_path):
    train(tmp_path, *SMALL_KEYWORDS, "logger=wandb", "model.n_h=2,4", multirun=True)
    (run,) = offline_runs(tmp_path / "wandb")
    assert run.keys >= {"figures/genealogy", "figures/accuracy_by_n_h", "tables/genealogy"}
    assert run.keys >= {"genealogy/two_children_p", "genealogy/shifted_angle_p"}


@pytest.mark.slow
def test_two_ranks_train_as_one_does_even_if_one_has_no_clip(tmp_path, without_figures):
    plain = ["model.dropout=0", "data.shift_ms=0", "data.noise_share=0", "model.optimizer=sgd"]
    command = [*SMALL_KEYWORDS, *plain, "model.lr=0.05", "data.batch_size=23"]
    one, two = train(tmp_path / "one", *command), tmp_path / "two"
    assert metrics(one)["data/train_items"] % 23 == 1
    finish(start(*command, "trainer.devices=2", "trainer.strategy=ddp", f"output_dir={two}"))
    assert_same_weights(one, two, tolerance=1e-5)


@pytest.mark.slow
def test_the_deconvnet_runs_by_default_on_words(tmp_path):
    command = [each for each in SMALL_KEYWORDS if each != "callbacks=none"]
    page = (
        train(tmp_path, *command, "callbacks.deconvnet.max_cards=2") / "report.html"
    ).read_text()
    assert "conv2" in page and "<audio" in page
    assert "vowel" not in page.lower()
