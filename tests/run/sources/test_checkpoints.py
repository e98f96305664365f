"""One checkpoint, and several, as the source."""

import json
import shutil

import pytest
import torch

import phonecnn
from phonecnn.errors import UserError
from phonecnn.run.sources.series import find_checkpoints
from tests.any_models import OWN, Net, analyze, blank_figures, save_tiny, scores_of  # noqa: F401
from tests.commands import TINY, checkpoint, rows, train

pytestmark = pytest.mark.usefixtures("blank_figures")

PROFILE = ["ask=[layers]", "probes.targets=[phone]"]


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """The folder of a run's checkpoints, whose names sort in another order than their steps."""
    folder = tmp_path_factory.mktemp("kept") / "secret [run]"
    train(folder, *TINY, "callbacks=keep_checkpoints", "trainer.limit_train_batches=6")
    return folder / "checkpoints" / "kept"


def by_step(folder):
    return sorted(folder.glob("*.ckpt"), key=lambda file: int(file.stem.removeprefix("step-")))


def phone_scores(folder, unit="step"):
    table = rows(folder / "tables" / "over_training.csv")
    return {int(row[unit]): float(row["score"]) for row in table if row["target"] == "phone"}


def test_a_pattern_gives_each_checkpoints_own_profile_by_step(kept, tmp_path):
    files, options = by_step(kept), [*PROFILE, "layers=[dense_relu1]", "report.shareable=true"]
    assert len(files) == 2 and files != sorted(files)
    scores = phone_scores(analyze(tmp_path / "all", f"source={kept}/*.ckpt", *options, corpus=[]))
    assert [f"step-{step}.ckpt" for step in scores] == [file.name for file in files]
    for file, score in zip(files, scores.values(), strict=True):
        subject = phonecnn.open(file, layers=["dense_relu1"])
        saved = torch.load(file, weights_only=True)["state_dict"]
        torch.testing.assert_close(subject.encoder.model.state_dict(), saved, rtol=0, atol=0)
        assert scores_of(subject, "dense_relu1")["phone"].value == pytest.approx(score, abs=1e-4)
    assert "secret" not in (tmp_path / "all" / "report.html").read_text()


@pytest.mark.slow
def test_a_list_drops_copies_and_a_sweep_still_compares_checkpoints(kept, tmp_path):
    first, last = by_step(kept)
    options = {"layers": ["dense_relu1"], "ask": ["layers"], "logger": "none"}
    listed = [kept.parent / "last.ckpt", last, first]
    result = phonecnn.analyze(listed, output_dir=tmp_path / "list", **options)
    assert list(phone_scores(result.folder))[1:] == [checkpoint(kept.parents[1])["global_step"]]
    command = [f"source={first},{last}", *PROFILE, "layers=[dense_relu1]"]
    sweep = analyze(tmp_path / "sweep", *command, multirun=True, corpus=[])
    assert len(rows(sweep / "tables" / "models.csv")) == 2


def test_checkpoints_of_other_runs_are_refused(kept, tiny_run, tmp_path):
    first, _ = by_step(kept)
    with pytest.raises(UserError, match="different runs"):
        listed = f"source=['{first}',{tiny_run}/checkpoints/last.ckpt]"
        analyze(tmp_path / "two", listed, *PROFILE, corpus=[])
    with pytest.raises(UserError, match="not in the folder of one of our runs"):
        phonecnn.open(shutil.copy(first, tmp_path))
    other = shutil.copytree(tiny_run, tmp_path / "other")
    saved = torch.load(first, weights_only=True)
    saved["phonecnn"]["seed"] += 1
    torch.save(saved, other / "stray.ckpt")
    with pytest.raises(UserError, match="is of another run"):
        phonecnn.open(other / "stray.ckpt")
    with pytest.raises(UserError, match="A subject is one model"):
        phonecnn.open(kept / "*.ckpt")
    with pytest.raises(UserError, match="add -m"):
        phonecnn.analyze([other, tiny_run], output_dir=tmp_path / "runs")


def save_net(path, seed=0, drift=0.0, step=None):
    torch.manual_seed(seed)
    state = {key: x + drift * torch.randn_like(x) for key, x in Net().state_dict().items()}
    path.parent.mkdir(exist_ok=True)
    torch.save(state if step is None else {"state_dict": state, "global_step": step}, path)


def test_weights_go_by_their_saved_step_and_a_changed_file_is_noticed(tmp_path):
    for name, step in (("a-9", 30), ("b-1", 200), ("c-5", 4)):
        save_net(tmp_path / f"{name}.pt", drift=step / 10_000, step=step)
    command = [*OWN, "layers=[conv]", *PROFILE, f"weights={tmp_path}/*.pt"]
    assert list(phone_scores(analyze(tmp_path / "out", *command))) == [4, 30, 200]
    analyze(tmp_path / "out", *command)
    save_net(tmp_path / "c-5.pt", drift=0.01, step=4)
    with pytest.raises(UserError, match="The model has changed"):
        analyze(tmp_path / "out", *command)
    with pytest.raises(UserError, match="Add layers to ask"):
        analyze(tmp_path / "tokens", *command, "ask=[tokens]")


@pytest.mark.parametrize(
    ("second", "options", "reason"),
    [
        ("one/step-2.pt", {"seed": 1}, "no more alike than by chance"),
        ("two/step-2.pt", {}, "side by side"),
        ("one/step-1-again.pt", {"drift": 0.01}, "both are of step 1"),
        ("one/step-1-again.pt", {}, "Give just one"),
        ("one/final.pt", {}, "order of the checkpoints is not known"),
    ],
)
def test_weights_that_are_no_series_are_refused(tmp_path, second, options, reason):
    save_net(tmp_path / "one" / "step-1.pt")
    save_net(tmp_path / second, **options)
    with pytest.raises(UserError, match=reason):
        analyze(tmp_path / "out", *OWN, *PROFILE, f"weights={tmp_path}/*/*.pt")


@pytest.mark.parametrize(
    ("names", "unit", "steps"),
    [
        (["epoch=0-step=90.pt", "epoch=1-step=180.pt"], "step", [90, 180]),
        (["w2v2_epoch_9_loss0.31.pt", "w2v2_epoch_10_loss0.25.pt"], "epoch", [9, 10]),
        (["net_2.pt", "net_10.pt"], "checkpoint", [2, 10]),
        (["checkpoint-500/net.pt", "checkpoint-1000/net.pt"], "step", [500, 1000]),
        (["loss0.31.pt", "loss0.25.pt"], None, None),
        (["step_500.pt", "step_1k.pt", "step_2k.pt"], None, None),
        (["net_20.pt", "net_30.pt", "net_final_fp16.pt"], None, None),
        (["epoch1_step100.pt", "epoch1_step200.pt", "epoch2_step50.pt"], None, None),
    ],
)
def test_names_give_the_order_of_files_that_hold_no_step(tmp_path, names, unit, steps):
    for name in names:
        save_net(tmp_path / name)
    config = {"source": {}, "weights": [str(tmp_path / name) for name in reversed(names)]}
    if unit is None:
        with pytest.raises(UserError, match="not known"):
            find_checkpoints(config)
    else:
        assert [(x.unit, x.step) for x in find_checkpoints(config)] == [(unit, x) for x in steps]


def test_hub_folders_are_followed_unless_they_are_of_other_trainings(tmp_path):
    def save(step, losses, **options):
        folder = save_tiny("wav2vec2", tmp_path / f"checkpoint-{step}", **options)
        log = [{"step": 500 * number, "loss": x} for number, x in enumerate(losses, 1)]
        state = {"global_step": step, "log_history": log}
        (folder / "trainer_state.json").write_text(json.dumps(state))

    save(500, [3.0])
    save(1000, [3.0, 2.0])
    command = [f"source=hf:{tmp_path}/checkpoint-*", "layers=[1]", *PROFILE]
    assert list(phone_scores(analyze(tmp_path / "out", *command))) == [500, 1000]
    for losses, blocks, reason in (([3.1, 2.0], 2, "different losses"), ([3.0], 1, "architecture")):
        save(1000, losses, blocks=blocks)
        with pytest.raises(UserError, match=reason):
            analyze(tmp_path / f"blocks{blocks}", *command)
