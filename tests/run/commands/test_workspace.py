from types import SimpleNamespace

import pytest
from wandb_workspaces.workspaces import Workspace

from phonecnn.errors import UserError
from phonecnn.run.commands.workspace import save_workspaces
from phonecnn.run.config.arguments import Arguments
from tests.any_models import BRIEF, LAYERS_ONLY, analyze, save_recogniser
from tests.autoencoders import SPARSE, TANH
from tests.commands import TINY, train
from tests.keywords import SMALL_KEYWORDS
from tests.wandb_files import offline_runs

LOGGED = "logger=wandb"
# With fewer test speakers, selectivity and most KL values have no valid result.
ENOUGH = [
    "data.synthetic_speakers=10",
    "data.synthetic_utterances=3",
    "data.test_speakers=[voice01,voice02,voice03,voice04,voice05]",
]


def recogniser(folder):
    model = folder.with_name(f"{folder.name}-model")
    return [f"source=hf:{save_recogniser('wavlm', model, blank=5.3, initializer_range=0.5)}"]


def uses(folder):
    """A recogniser with random weights writes no phone that could be steered."""
    analyze(folder / "text", *recogniser(folder), *BRIEF, *LAYERS_ONLY, LOGGED)
    run = train(folder / "run", *TINY, *ENOUGH, "data.per_class=60", "model.dropout=0")
    analyze(folder / "classes", f"source={run}", "ask=[steering]", LOGGED, corpus=[])


RUNS = {
    "phones": lambda to: train(to, *TINY, *ENOUGH, "callbacks=deconvnet", LOGGED),
    "keywords": lambda to: train(to, *SMALL_KEYWORDS, "model.n_h=2,4", LOGGED, multirun=True),
    "kl": lambda to: train(to, *SPARSE, *ENOUGH, LOGGED),
    "morphing": lambda to: train(to, *TANH, "model.n_h=5,6", LOGGED, multirun=True),
    "layers": lambda to: analyze(to, *recogniser(to), "analyses.units.cards=0", LOGGED),
    "uses": uses,
}


@pytest.fixture
def saved(monkeypatch):
    """Give what the command would send, by kind."""
    sent = {}

    def save(workspace):
        assert workspace._to_model().spec
        sent[workspace.name.split()[-1]] = workspace
        return SimpleNamespace(url="saved")

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "save", save)
        patch.setattr("phonecnn.run.job.wandb_run.choose_mode", lambda asked: "online")
        save_workspaces(Arguments(["entity=team"]))
    return sent


def keys_of(panel):
    if hasattr(panel, "table_name"):
        return [panel.table_name]
    return (
        getattr(panel, "media_keys", None) or getattr(panel, "metrics", None) or [panel.x, *panel.y]
    )


def test_each_kind_of_experiment_gets_a_workspace(saved):
    assert set(saved) == set(RUNS)


def test_offline_it_says_to_log_in():
    with pytest.raises(UserError, match="wandb login"):
        save_workspaces(Arguments(["entity=team"]))


@pytest.mark.slow
@pytest.mark.parametrize("kind", RUNS)
def test_every_panel_shows_a_key_that_its_runs_log(saved, tmp_path, kind):
    RUNS[kind](tmp_path)
    wanted = saved[kind].runset_settings.filters
    runs = [run for run in offline_runs(tmp_path) if any(repr(tag) in wanted for tag in run.tags)]
    panels = [panel for section in saved[kind].sections for panel in section.panels]
    shown = {key for panel in panels for key in keys_of(panel)}
    assert len(shown) >= 8
    assert shown - {key for run in runs for key in run.keys} == set()
