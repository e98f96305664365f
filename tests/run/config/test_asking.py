import pytest

from phonecnn.errors import UserError
from phonecnn.run.config.arguments import Arguments
from phonecnn.run.config.asking import with_asked
from phonecnn.run.config.composing import single_config


def asked(*overrides):
    return with_asked(single_config("analyze", Arguments(list(overrides))))


@pytest.mark.parametrize(
    ("overrides", "names"),
    [
        ([], "layers units lens recordings tokens"),
        (
            ["ask=all"],
            "layers units lens erasure steering ablation removal continua dictionary recordings "
            "tokens",
        ),
        (
            ["ask=all", "analyses.continua=null"],
            "layers units lens erasure steering ablation removal dictionary recordings tokens",
        ),
        (
            ["ask=[all,frames]"],
            "frames layers units lens erasure steering ablation removal continua dictionary "
            "recordings tokens",
        ),
        (["analyses.frames.layers=[3]"], "frames layers units lens recordings tokens"),
        (["ask=[removal]"], "removal"),
        (["ask=removal", "analyses.removal=null"], ""),
        (
            ["analyses.units=null", "analyses.ablation.draws=19"],
            "layers lens ablation recordings tokens",
        ),
        (["ask=[layers]", "+analyses.mine._target_=my.Analysis"], "layers mine"),
    ],
)
def test_ask_and_the_options_choose_the_analyses(overrides, names):
    assert [name for name, each in asked(*overrides)["analyses"].items() if each] == names.split()


def test_only_a_list_stands_in_for_a_runs_own_callbacks():
    assert "callbacks" not in asked() and "callbacks" not in asked("ask=all")
    assert asked("ask=[layers]")["callbacks"] == {}
    assert list(asked("ask=[layers]", "callbacks=kl")["callbacks"]) == ["kl"]


def test_added_callbacks_never_replace_named_ones_in_silence():
    with pytest.raises(UserError, match="would replace callbacks=kl"):
        asked("callbacks=kl", "+callbacks=[layers]")


def test_an_unknown_name_lists_the_real_ones():
    with pytest.raises(UserError, match=r"'probe'\. Choose among: frames, layers, units"):
        asked("ask=[probe]")
