import numpy as np
import pytest
import torch

from calibration.made_subjects import sections_of
from phonecnn.analyses.kl.analysis import PhoneSeparation, _codes
from phonecnn.analyses.kl.phone_kl import CONTRAST
from phonecnn.callbacks.bottleneck_kl import BottleneckKL
from phonecnn.data.context import ContextData
from phonecnn.data.segments import SegmentData
from phonecnn.encoders.families import encoder_of
from phonecnn.errors import UserError
from phonecnn.models.autoencoders.sparse_ae import SparseAutoencoder
from phonecnn.models.phone_cnn.model import PhoneCNN
from phonecnn.models.phone_resnet.model import PhoneResNet
from phonecnn.report.section_files import load_sections
from phonecnn.subject.subject import Subject
from tests.autoencoders import small_data, trainer


def convnet_and_data():
    data = SegmentData(synthetic_speakers=6, synthetic_utterances=2, per_class=4)
    data.setup()
    return PhoneCNN(data.front_end, data.classes, dense=[24], dropout=0.5), data


@pytest.mark.parametrize(("layer", "named"), [("conv2", "conv2"), (None, "dense_relu1")])
def test_it_follows_a_convnet_and_leaves_its_training_as_it_was(tmp_path, layer, named):
    watched, plain = convnet_and_data(), convnet_and_data()
    callback = BottleneckKL(layer, min_frames=2, components=1, max_width=2)
    trainer(tmp_path, 1, [callback], precision="32-true").fit(*watched)
    trainer(tmp_path, 1, precision="32-true").fit(*plain)
    torch.testing.assert_close(watched[0].state_dict(), plain[0].state_dict(), rtol=0, atol=0)
    (section,) = load_sections(tmp_path)
    assert [(row["epoch"], row["layer"]) for row in callback.histories["kl"].rows] == [
        (0, named),
        (1, named),
    ]
    (accuracy,) = callback.histories["kl"].rows[1]["accuracy"][CONTRAST]
    assert section.metrics[f"kl_accuracy/{CONTRAST}"] == pytest.approx(accuracy) and accuracy > 0.5
    assert any("of the test speakers, with full" in note for note in section.notes)


def test_an_unknown_layer_is_refused_before_training(tmp_path):
    with pytest.raises(UserError, match="no layer 'conv9'"):
        trainer(tmp_path, 1, [BottleneckKL("conv9")], precision="32-true").fit(*convnet_and_data())


def test_too_little_speech_is_said_and_fails_nothing(tmp_path):
    data = small_data()
    model = SparseAutoencoder(data.front_end, data.classes, members=1, planned_epochs=2)
    trainer(tmp_path, 2, [BottleneckKL(frames=5000, min_frames=5000)]).fit(model, data)
    (section,) = load_sections(tmp_path)
    assert not section.error
    assert not section.metrics
    assert not section.findings
    assert "no two phones have 5000 frames" in section.notes[1]


def test_a_history_of_the_papers_estimator_alone_is_continued(tmp_path):
    data = small_data()
    model = SparseAutoencoder(data.front_end, data.classes, members=1, planned_epochs=2)
    callback = BottleneckKL(min_frames=40, em_steps=2)
    old = {"epoch": 0, "stage": 1, "layer": "encoder", "paper_kl": {CONTRAST: [1e6]}}
    callback.load_state_dict({"kl": {"rows": [old]}})
    trainer(tmp_path, 2, [callback]).fit(model, data)
    (section,) = load_sections(tmp_path)
    rows = next(table.rows for table in section.tables if table.name == "kl")
    first, second, *_ = (row for row in rows if row["class"] == CONTRAST)
    assert (first["kl"], first["accuracy"], first["paper_kl"]) == (None, None, 1e6)
    assert second["accuracy"] > 0.5


def test_it_takes_the_probes_vector_of_a_phone_and_the_same_before_the_relu():
    data = ContextData(synthetic_speakers=6, synthetic_utterances=2)
    data.setup()
    model = PhoneResNet(data.front_end, data.classes, channels=[2, 2, 4, 4])
    subject, chosen = Subject(encoder_of(model), data), np.array([7, 2, 7, 30])
    before, after = _codes(subject, "stem", "test", chosen)
    tokens = np.flatnonzero(subject.tokens.split == "test")[chosen]
    np.testing.assert_allclose(after[0], subject.activations("stem.relu")[tokens], atol=1e-6)
    np.testing.assert_allclose(before[0], subject.activations("stem.norm")[tokens], atol=1e-6)
    (section,) = sections_of(PhoneSeparation(min_frames=6, components=1), subject)
    assert section.metrics[f"kl_accuracy/{CONTRAST}"] > 0.5
