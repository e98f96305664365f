import pytest
import pytorch_lightning as pl
import torch

from phonecnn.callbacks.analyze import Analyze
from phonecnn.callbacks.scores import Scores
from phonecnn.data.segments import SegmentData
from phonecnn.models.phone_cnn.model import PhoneCNN
from phonecnn.report.section_files import load_sections
from tests.followers import Follower


@pytest.mark.parametrize(
    ("entry", "split"), [("fit", "val"), ("validate", "val"), ("test", "test")]
)
def test_analyses_run_in_a_users_own_trainer(tmp_path, entry, split):
    data = SegmentData(per_class=4, synthetic_speakers=6, synthetic_utterances=2)
    data.setup()
    model = PhoneCNN(data.front_end, data.classes, dense=[8])
    trainer = pl.Trainer(
        accelerator="cpu",
        max_epochs=1,
        default_root_dir=tmp_path,
        callbacks=[Analyze(Follower()), Scores()],
        logger=False,
        enable_checkpointing=False,
    )
    getattr(trainer, entry)(model, datamodule=data)
    sections = {section.name: section for section in load_sections(tmp_path)}
    assert sections["followed"].findings == [split]
    assert all(section.synthetic and not section.error for section in sections.values())
    assert torch.is_grad_enabled()
    if split == "val":
        for name in ("val/accuracy", "val/balanced_accuracy"):
            logged = trainer.callback_metrics[name].item()
            assert sections["scores"].metrics[name] == pytest.approx(logged)
