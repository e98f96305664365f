import pytest

from phonecnn.errors import UserError
from tests.commands import TINY, metrics, train


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("trainer.accumulate_grad_batches=0", "accumulate_grad_batches is 0"),
        ("trainer.check_val_every_n_epoch=0", "check_val_every_n_epoch is 0"),
        ("trainer.max_steps=0", "max_steps is 0"),
        ("trainer.limit_train_batches=0", "limit_train_batches is 0"),
        ("trainer.max_time=5", "days:hours"),
        ("+model.seed=3", "no model.seed"),
        ("+data.seed=3", "no data.seed"),
        ("logger=null", "none, not null"),
    ],
)
def test_an_option_that_cannot_work_is_named(tmp_path, capsys, override, message):
    with pytest.raises(UserError, match=message):
        train(tmp_path, *TINY, override)
    assert "Traceback" not in capsys.readouterr().err


def test_a_model_that_trained_in_another_precision_is_tested(tiny_run, tmp_path):
    double = metrics(train(tmp_path, *TINY, "trainer.precision=64"))
    assert double["data/test_items"] == metrics(tiny_run)["data/test_items"]
    assert 0 <= double["test/accuracy"] <= 1
