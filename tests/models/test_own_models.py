"""A user's network or Lightning module: trained, scored, resumed, reopened and analysed."""

import math
import shutil

import numpy as np
import pytest
import soundfile
import torch
from torch import nn

import phonecnn
from phonecnn import UserError
from phonecnn.analyses.causes.analysis import UnitAblation
from phonecnn.analyses.genealogy.filter_angles import angles
from phonecnn.models.network_classifier import NetworkClassifier
from tests import own_models
from tests.any_models import analyze, blank_figures  # noqa: F401
from tests.commands import assert_same_weights, checkpoint, metrics, rows, train
from tests.own_models import BRIEF, FITTED, Mine, Net, train_own

pytestmark = pytest.mark.usefixtures("blank_figures")
TRUST = ["tests"]
MINE = ["model=own", "model._target_=tests.own_models.Mine", *BRIEF, "callbacks=none"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train_own(tmp_path_factory.mktemp("own"), "model.warp=0.1")


def classifier(network="Net", seed=0, **options):
    named = {"_target_": f"tests.own_models.{network}", **options}
    return NetworkClassifier(*FITTED, seed, network=named)


@pytest.mark.parametrize("data", ["segments", "context", "clips"])
def test_a_plain_network_labels_new_audio_as_its_test_did(tmp_path, data):
    train_own(tmp_path, f"data={data}", "model.time_mask=0.1", "model.lr=0.01")
    model, subject = phonecnn.load(tmp_path, trust=TRUST), phonecnn.open(tmp_path, trust=TRUST)
    tested = subject.tokens.query("split == 'test'")
    assert (tested.prediction == tested.scored_as).mean() == metrics(tmp_path)["test/accuracy"]
    assert tested.prediction.nunique() > 1
    for file, own in list(tested.groupby("file"))[:6]:
        path = subject.corpus.root / file
        if data != "clips":
            assert model.label_intervals(path, own[["start", "end"]].values) == list(own.prediction)
        elif soundfile.info(path).duration <= 1:
            assert [model.label(path)] == list(own.prediction)


def test_a_run_that_is_extended_equals_one_that_ran_through(run, tmp_path):
    train_own(tmp_path, "model.warp=0.1", "trainer.max_epochs=1")
    assert_same_weights(train_own(tmp_path, "model.warp=0.1"), run)


def test_the_seed_sets_the_weights_and_a_wider_layer_inherits_no_filter():
    def filters(**options):
        return classifier(**options).network.conv.weight[:, 0].detach().double().numpy()

    state = torch.get_rng_state()
    first, again = classifier().state_dict(), classifier().at_start().state_dict()
    torch.testing.assert_close(first, again, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), state)
    assert angles(filters(), filters(seed=1)).min() > 20 < angles(filters(), filters(width=8)).min()


def test_it_reopens_only_with_trust(run, tmp_path):
    for trust in ([], ["test"], ["tests.other"]):
        with pytest.raises(UserError, match=r"add tests to trust=\["):
            phonecnn.load(run, trust=trust)
    with pytest.raises(UserError, match=r"add tests to trust=\["):
        analyze(tmp_path / "a", f"source={run}", corpus=[])
    asked = "trust=[tests]", "ask=[layers,ablation]", "callbacks=[kl,deconvnet]"
    found = analyze(tmp_path / "b", f"source={run}", *asked, "analyses.ablation.draws=2", corpus=[])
    assert metrics(found)["test/accuracy"] == metrics(run)["test/accuracy"]
    assert {x["layer"] for x in rows(found / "tables" / "ablation.csv")} == {"conv", "hidden"}
    assert {x["layer"] for x in rows(found / "tables" / "features.csv")} == {"conv"}


@pytest.mark.parametrize("target", ["os.mkdir", "tests.own_models.torch.load", "torch.hub.load"])
def test_trust_reaches_no_further_than_the_package(run, tmp_path, target):
    folder, saved = shutil.copytree(run, tmp_path / "run"), checkpoint(run, "best")
    saved["phonecnn"]["settings"]["network"]["width"] = [{"_target_": target}]
    torch.save(saved, folder / "checkpoints" / "best.ckpt")
    with pytest.raises(UserError, match="imports no code that a folder names"):
        phonecnn.load(folder, trust=TRUST)


def test_changed_code_does_not_get_the_old_weights(run, monkeypatch):
    monkeypatch.setattr(own_models.functional, "max_pool2d", own_models.functional.avg_pool2d)
    with pytest.raises(UserError, match="no longer gives the outputs"):
        phonecnn.load(run, trust=TRUST)
    with pytest.raises(UserError, match="no longer gives the outputs"):
        train_own(run, "model.warp=0.1")


@pytest.mark.parametrize(
    "option",
    [
        "+callbacks.mean._target_=pytorch_lightning.callbacks.WeightAveraging",
        "trainer.precision=bf16-true",
        "trainer.precision=64-true",
    ],
)
def test_averaged_or_cast_weights_are_not_taken_for_changed_code(tmp_path, option):
    train_own(tmp_path, option, "model.lr=0.01", "model.warp=0.1")
    saved = checkpoint(tmp_path, "best")["state_dict"]["network.conv.weight"]
    assert torch.equal(phonecnn.load(tmp_path, trust=TRUST).network.conv.weight, saved.float())


def test_a_network_without_convolutions_trains_under_the_defaults(tmp_path):
    named = "model=classifier", "+model.network._target_=tests.own_models.Recurrent"
    page = (train(tmp_path, *named, *BRIEF) / "report.html").read_text()
    assert "no convolution that a ReLU follows" in page and "test/accuracy" in metrics(tmp_path)
    subject = phonecnn.open(tmp_path, trust=TRUST)
    assert subject.activations("rnn").shape[1] == 8 and subject.encoder.layer("rnn").timing
    gru, output = 3 * 8 * (40 + 8 + 2), 9 * len(subject.data.classes.labels)
    assert metrics(tmp_path)["model/parameters"] == gru + 8 + output
    (layer,) = UnitAblation(share=0.5, draws=1).compute(subject).layers
    assert {len(each.units) for each in layer.phones} == {4}


def test_a_lightning_module_gets_scores_a_genealogy_and_its_own_class_back(tmp_path):
    options = (
        "+model.width=2,4",
        "+model.last._target_=torch.nn.Tanh",
        "reducers.genealogy.draws=19",
    )
    train(tmp_path, *MINE, *options, multirun=True)
    links = rows(tmp_path / "tables" / "genealogy.csv")
    assert [(x["n_h"], x["parent_n_h"]) for x in links] == [("4", "2")] * 4
    job = tmp_path / "001-width-4"
    model = phonecnn.load(job, trust=TRUST)
    assert type(model) is Mine and isinstance(model.network[1], nn.Tanh)
    assert "test/accuracy" in metrics(job)
    assert "train/mine" in rows(job / "tables" / "learning_curves.csv")[0]
    with pytest.raises(UserError, match="add tests to trust"):
        phonecnn.load(job)


def test_python_takes_the_classes_themselves(run, tmp_path):
    data = {"synthetic_speakers": 6, "synthetic_utterances": 2, "per_class": 6, "batch_size": 32}
    options = {"data": data, "trainer": {"max_epochs": 2}, "callbacks": None, "logger": None}
    model = {"name": "classifier", "network": {"_target_": Net}, "warp": 0.1}
    assert phonecnn.train(model=model, output_dir=tmp_path / "a", **options).metrics == metrics(run)
    phonecnn.train(model={"_target_": Mine, "width": 3}, output_dir=tmp_path / "b", **options)
    assert phonecnn.load(tmp_path / "b", trust=TRUST).network[0].conv.out_channels == 3


def test_the_untrained_control_comes_from_the_constructor(run, monkeypatch):
    subject, make = phonecnn.open(run, trust=TRUST), Net.__init__

    def with_a_rule(self, *values, **options):
        make(self, *values, **options)
        nn.init.constant_(self.conv.bias, 0.25)

    monkeypatch.setattr(Net, "__init__", with_a_rule)
    assert np.all(subject.untrained().encoder.network.conv.bias.detach().numpy() == 0.25)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model=classifier"], "Name your network's class"),
        (
            ["model=own", "model._target_=tests.own_models.Plain"],
            "no subclass of phonecnn.Classifier",
        ),
        ([*MINE[:2], "+model.depth=3"], "unexpected keyword argument 'depth'"),
        (["model=classifier", "+model.network._target_=torch.nn.Linear"], "take input_shape and"),
        (["model=phone_cnn", "data=context"], "phone_cnn takes data=segments"),
    ],
)
def test_a_bad_choice_is_refused_before_training(tmp_path, overrides, message):
    with pytest.raises(UserError, match=message):
        train(tmp_path, *overrides, *BRIEF)
    assert not (tmp_path / "checkpoints").exists()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"forward": lambda self, x: x}, "must not override forward"),
        ({"on_save_checkpoint": lambda self, saved: None}, r"must call super\(\).on_save"),
        ({"summed_loss": lambda self, *x: nn.functional.cross_entropy(*x)}, "the sum over"),
        ({"monitor": "test/accuracy"}, "must start with val/"),
        ({"configure_optimizers": own_models.Plain.configure_optimizers}, "configure_optimizers"),
        ({"__init__": lambda self: None}, "must take front_end, classes and seed"),
        ({"__init__": lambda self, **x: phonecnn.Classifier.__init__(self, **x)}, "self.network"),
    ],
)
def test_a_module_that_breaks_the_contract_is_told_how(parts, message):
    with pytest.raises(UserError, match=message):
        type("Broken", (Mine,), parts | {"__module__": __name__})(
            front_end=FITTED[0], classes=FITTED[1]
        )


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (lambda x: x.softmax(1), "take out its softmax"),
        (lambda x: x[:, :2], r"It gives \(3, 2\)"),
        (lambda x: x - x.mean(0), "same logits in any batch"),
        (lambda x: x @ x[:2], "It fails"),
    ],
)
def test_a_network_that_breaks_the_contract_is_told_how(monkeypatch, last, message):
    forward = Net.forward
    monkeypatch.setattr(Net, "forward", lambda self, x: last(forward(self, x)))
    with pytest.raises(UserError, match=message):
        classifier()


def test_a_module_in_the_usual_lightning_style_is_seeded_reopened_and_logs_no_path(tmp_path):
    options = [*MINE, "model._target_=tests.own_models.Usual", "+model.notes=/home/ann/secret"]
    options += ["+model.optimizer={_target_:torch.optim.Adam,_partial_:true}", "logger=csv"]
    first, second = train(tmp_path / "a", *options), train(tmp_path / "b", *options)
    assert_same_weights(first, second)
    losses = [float(x["val/loss"]) for x in rows(first / "tables" / "learning_curves.csv")]
    assert metrics(first)["val/loss"] == min(losses) < max(losses)
    assert metrics(first)["generation/turned_deg"] < 10
    assert not any("secret" in x.read_text() for x in (first / "logs" / "csv").iterdir())
    assert phonecnn.load(first, trust=TRUST).hparams.notes == "/home/ann/secret"
    with pytest.raises(UserError, match=r"schedule of .* ends before epoch 3"):
        train(first, *options, "trainer.max_epochs=3")


def test_a_start_that_the_seed_does_not_set_is_refused():
    def unseeded(input_shape, classes):
        network = nn.Sequential(nn.Flatten(), nn.Linear(math.prod(input_shape), classes))
        nn.init.constant_(network[1].bias, np.random.default_rng().random())
        return network

    with pytest.raises(UserError, match="differ under one seed"):
        NetworkClassifier(*FITTED, network=unseeded)


@pytest.mark.slow
def test_two_devices_train_it_and_share_its_batch_statistics(tmp_path):
    train_own(
        tmp_path, "trainer.devices=2", "optimizer=sgd", "scheduler=cosine", "test_checkpoint=last"
    )
    found = phonecnn.open(tmp_path, trust=TRUST).token_arrays
    model, items = (
        phonecnn.load(tmp_path, trust=TRUST),
        found.items(np.flatnonzero(found.split == "val")),
    )
    guess = model(items.read(np.arange(len(items)))).argmax(1).numpy()
    fold = model.classes.fold
    assert (fold[guess] == fold[items.label]).mean() == pytest.approx(
        metrics(tmp_path)["val/accuracy"]
    )
