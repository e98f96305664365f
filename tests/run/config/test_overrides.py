import pytest

from phonecnn.errors import UserError
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.composing import Composer


def configs(*overrides, multirun=False, config_dir=None):
    composer = Composer("train", Arguments(list(overrides), multirun, None, config_dir))
    return [composer.compose(job)[0] for job in composer.jobs()]


@pytest.mark.parametrize(
    "name", ["café", "a (1)", "a,b", "it's", "a=b", "${seed}", r"a\${b}", "[x]", "007", "x\\"]
)
def test_a_path_that_exists_is_that_path(tmp_path, name):
    (tmp_path / name).mkdir()
    (config,) = configs(
        f"data.root={tmp_path / name}", f"output_dir={tmp_path / name}", multirun=True
    )
    assert config["data"]["root"] == config["output_dir"] == str(tmp_path / name)


def test_home_and_relative_paths_become_absolute(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    roots = [each["data"]["root"] for each in configs("data.root=~/é,./12", multirun=True)]
    assert roots == [str(tmp_path / "é"), str(tmp_path / "12")]


def test_speakers_that_look_like_numbers_stay_as_typed():
    (config,) = configs(
        "data.test_speakers=[007, 1e5,1.10,1_0,'a,b',José,true]", "data.val_speakers=[]"
    )
    assert config["data"]["test_speakers"] == ["007", "1e5", "1.10", "1_0", "a,b", "José", "true"]
    assert config["data"]["val_speakers"] == []


def test_lists_of_speakers_can_be_swept():
    swept = configs("data.test_speakers=[1,2],[3]", multirun=True)
    assert [each["data"]["test_speakers"] for each in swept] == [["1", "2"], ["3"]]


def test_a_tier_and_a_pattern_stay_as_typed():
    (config,) = configs("data.tier=Zoë - phones", r"data.speaker_pattern=(\w{2,3})_")
    assert config["data"]["tier"] == "Zoë - phones"
    assert config["data"]["speaker_pattern"] == r"(\w{2,3})_"


def test_the_thesiss_protocol_yields_to_the_command_line():
    (config,) = configs("experiment=kemper2015", "features=mel", "model/design=time")
    assert (config["trainer"]["max_epochs"], config["test_checkpoint"]) == (372, "last")
    assert (config["features"]["kind"], config["model"]["kernels"][0]) == ("mel", [None, 3])


def test_a_users_own_config_folder_is_searched(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "mine.yaml").write_text("# @package _global_\nseed: 7\n")
    assert configs("experiment=mine", config_dir=tmp_path)[0]["seed"] == 7
    (tmp_path / "experiment").rename(tmp_path / "lab")
    assert configs("+lab=mine", "+trainer.profiler=simple", config_dir=tmp_path)[0]["seed"] == 7


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.dropuot=0.5", r"Did you mean model\.dropout"),
        ("+max_epochs=50", r"Did you mean trainer\.max_epochs"),
        ("+modle.dropout=0.5", r"Did you mean model\.dropout"),
        ("trainer.profiler=simple", "takes a plus"),
        ("features=wavelet", "gammatone"),
        ("model=lstm", "phone_cnn"),
        ("seed=1,2", "Add -m"),
        ("/some/corpus", "not an option"),
        ("data.root=", "empty"),
        ("model.dense=[1,", "Cannot read"),
        ("seed=${nowhere}", "nowhere"),
    ],
)
def test_a_bad_override_says_what_to_do(override, message):
    with pytest.raises(UserError, match=message):
        configs(override)
