import json
import subprocess
import sys

import pytest

from phonecnn.errors import UserError
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.sweep.running import run_command
from tests.commands import ROOT, SMALL_CORPUS, TINY, train

HUB = "source=hf:any/model"
MISTAKES = [
    ("train", ["model.dropuot=0.1"], "Did you mean model.dropout"),
    ("train", ["data.root=nowhere"], "nowhere, which does not exist"),
    ("train", ["data.root=.", "data.speakers=who.csv"], "who.csv, which is not a file"),
    ("train", ["features.compression=lg"], "Choose one of: log1p"),
    ("train", ["data.root=.,nowhere", "hydra.mode=MULTIRUN"], "nowhere, which does not exist"),
    ("analyze", ["source=nowhere"], "A model on the hub starts with hf:"),
    ("analyze", [HUB, "weights=tuned.pt"], "tuned.pt, which is not a file"),
    ("analyze", [HUB, "pooling=midle"], "Choose one of: middle_third"),
    ("analyze", [HUB, "probes.method=svm"], "Choose one of: lda"),
    ("analyze", [HUB, "layers=[3,block4]"], "There is no layer 'block4'"),
    ("analyze", [HUB, "analyses.units.layers=[last]"], "There is no layer 'last'"),
    ("analyze", [HUB, *SMALL_CORPUS, "probes.targets=[vocing]"], "'vocing' is not one of phone"),
]
SCRIPT = """
import json, sys
from phonecnn.errors import UserError
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.sweep.running import run_command
said = []
for command, typed, _ in json.loads(sys.argv[1]):
    try:
        run_command(command, Arguments(typed))
    except UserError as error:
        said.append((str(error), "torch" in sys.modules))
print(json.dumps(said))
"""


def test_mistakes_are_refused_without_torch_and_leave_no_folder(tmp_path):
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{SCRIPT}"
    command = [sys.executable, "-c", code, json.dumps(MISTAKES)]
    said = json.loads(subprocess.check_output(command, cwd=tmp_path).splitlines()[-1])
    for (message, has_torch), (_, typed, wanted) in zip(said, MISTAKES, strict=True):
        assert wanted in message and not has_torch, typed
    assert not list(tmp_path.glob("outputs/*"))


def test_a_sweep_for_a_cluster_may_name_files_that_only_its_nodes_see(tmp_path, monkeypatch):
    launched = []

    def launch(composer, plans, *_):
        launched.extend(plans)
        raise UserError("They are in the queue.")

    monkeypatch.setattr("phonecnn.run.sweep.running.launch", launch)
    typed = [
        *TINY,
        f"data.root={tmp_path / 'scratch'}",
        "seed=0,1",
        "hydra/launcher=submitit_slurm",
    ]
    with pytest.raises(UserError, match="in the queue"):
        train(tmp_path / "sweep", *typed, multirun=True)
    assert len(launched) == 2


@pytest.mark.parametrize("data", ["clips", "segments"])
def test_a_data_module_is_left_to_find_its_own_targets(tmp_path, monkeypatch, data):
    monkeypatch.setattr("phonecnn.run.sweep.running._run_single", lambda *_: reached.append(data))
    reached = []
    run_command(
        "analyze",
        Arguments([HUB, f"data={data}", "probes.targets=[accent]", f"output_dir={tmp_path}"]),
    )
    assert reached == [data]
