import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score

from calibration.made_frames import fitter_of, planted_code
from phonecnn import Dictionary, UserError
from phonecnn.analyses.dictionary.codes import sparse_codes
from phonecnn.analyses.dictionary.fitting import CHECKPOINTS, recipe_for
from phonecnn.analyses.dictionary.kinship import descent, recurrence
from phonecnn.analyses.dictionary.variance import explained_variance
from phonecnn.analyses.workplace import Workplace
from phonecnn.models.dictionary.model import DictionaryModel

RECIPE = recipe_for(3000, 16, size=32, k=2, steps=130, lr=0.02, seed=0)


@pytest.fixture(scope="module")
def values():
    return 50 * planted_code(np.random.default_rng(0), 3000, 16, 24, 2)[0].astype(np.float32)


@pytest.fixture(scope="module")
def fitted(values):
    with fitter_of(values) as fitter:
        return fitter.fit(RECIPE)


@pytest.mark.parametrize(
    ("frames", "units", "size", "k", "steps"),
    [
        (154_000, 768, 3072, 32, 1503),
        (40_000, 768, 768, 32, 500),
        (900, 768, 128, 32, 500),
        (2_000_000, 768, 8192, 32, 19_531),
        (14_000, 128, 256, 8, 500),
        (900, 144, 48, 9, 500),
        (150_000, 5, 96, 1, 1464),
    ],
)
def test_the_defaults_follow_the_frames_and_the_units(frames, units, size, k, steps):
    recipe = recipe_for(frames, units, None, None, None, 0.003, 0)
    assert (recipe.size, recipe.k, recipe.steps) == (size, k, steps)


def test_the_saved_form_takes_the_layers_own_values_and_keeps_about_k(values, fitted):
    codes = fitted.encode(values)
    assert (codes > 0).sum(1).float().mean() == pytest.approx(2, abs=0.1)
    assert r2_score(values, fitted.decode(codes), multioutput="variance_weighted") > 0.8
    torch.testing.assert_close(fitted.decoder.norm(dim=1), torch.ones(32))
    with fitter_of(values) as fitter:
        found = sparse_codes(fitted, fitter.frames, np.arange(0, 3000, 2), fitter.device)
    np.testing.assert_allclose(found.toarray(), codes[::2], atol=1e-3)


def test_the_variance_and_its_control_are_scikit_learns(values):
    others = (values[:900] * 1.3 + 20).astype(np.float32)
    with fitter_of(values) as fitter, fitter_of(others) as scored:
        edit, speaker = fitter.spread.pca(3), np.arange(900) % 6
        found = explained_variance(scored.frames, np.arange(900), speaker, lambda _, x: edit(x))
    pca = PCA(3).fit(values.astype(float))
    wanted = r2_score(
        others, pca.inverse_transform(pca.transform(others)), multioutput="variance_weighted"
    )
    assert found.value == pytest.approx(wanted, abs=1e-4)
    assert found.estimate.low < wanted < found.estimate.high


def test_an_interrupted_fit_resumes_to_the_same_weights_and_curves(
    values, fitted, tmp_path, monkeypatch
):
    learn, steps, logged = DictionaryModel.learn, [], []

    def breaking(model, step):
        steps.append(step)
        if len(steps) == 120:
            raise OSError("The power failed.")
        return learn(model, step)

    monkeypatch.setattr(DictionaryModel, "learn", breaking)
    workplace = Workplace(tmp_path, lambda row, step: logged.append((step, row)))
    with fitter_of(values, workplace) as fitter:
        with pytest.raises(OSError, match="power"):
            fitter.fit(RECIPE)
        resumed = fitter.fit(RECIPE)
        assert steps[120:] == list(range(100, 130))
        assert torch.equal(resumed.rebuild(values), fitted.rebuild(values))
        assert [step for step, _ in logged] == [100, 100, 130] and logged[0] == logged[1]
        assert logged[2][1]["dictionary/made/train_explained_variance"] > 0.8

        assert torch.equal(fitter.fit(RECIPE).decoder, fitted.decoder) and len(steps) == 150
        (checkpoint,) = (tmp_path / CHECKPOINTS).iterdir()
        checkpoint.write_bytes(checkpoint.read_bytes()[:-99])
        assert torch.equal(fitter.fit(RECIPE).decoder, fitted.decoder) and len(steps) == 280
    with fitter_of(values[::-1], workplace) as fitter:
        assert not torch.equal(fitter.fit(RECIPE).decoder, fitted.decoder)


def test_a_feature_is_switched_off_and_the_rest_of_the_frame_stays(values, fitted):
    frames = torch.from_numpy(values).view(30, 100, 16)
    codes = fitted.encode(frames)
    feature = int(codes.sum((0, 1)).argmax())
    rest = frames - fitted.decode(codes)
    taken, codes[..., feature] = codes[..., feature].clone(), 0
    wanted = fitted.decode(codes) + rest
    torch.testing.assert_close(fitted.without([feature])(frames), wanted, atol=1e-2, rtol=0)
    control = frames - fitted.without([feature], along=[feature - 1])(frames)
    torch.testing.assert_close(control.norm(dim=2), taken, atol=1e-2, rtol=0)
    for wrong in ([32], [-1], [1.5], ["a"]):
        with pytest.raises(UserError, match="from 0 to 31"):
            fitted.without(wrong)


def test_a_file_gives_the_dictionary_back_or_a_message(values, fitted, tmp_path):
    (path := tmp_path / "a.safetensors").write_bytes(fitted.to_bytes())
    loaded = Dictionary.load(str(path))
    assert loaded.layer == "made" and torch.equal(loaded.encode(values), fitted.encode(values))
    path.write_bytes(path.read_bytes()[:-9])
    for wrong, message in ((path, "damaged"), (tmp_path, "no file")):
        with pytest.raises(UserError, match=message):
            Dictionary.load(wrong)
    with pytest.raises(UserError, match="16 units"):
        loaded.encode(values.T)


def test_recurrence_and_descent_find_planted_kin_in_any_basis():
    torch.manual_seed(0)
    axes, parents = torch.linalg.qr(torch.randn(60, 60))[0], torch.randn(20, 60)
    half = torch.cat([parents[:10] + 0.1 * torch.randn(10, 60), torch.randn(30, 60)])
    found = recurrence(parents, half, axes, seed=0)
    assert found.share == 0.5 and found.chance == 0 and (found.cosine[:10] > 0.98).all()

    lineage = torch.tensor([0] * 5 + [1, 1, 2, 2, 3, 3, 3] + list(range(4, 12)))
    tree = descent([parents, parents[lineage] + 0.1 * torch.randn(20, 60)], axes, seed=0)
    assert tree.parent.tolist() == lineage.tolist()
    assert tree.angle.mean() == pytest.approx(np.degrees(np.arctan(0.1)), abs=0.7)
    np.testing.assert_allclose(tree.children["found"], np.array([8, 8, 2, 1, 1]) / 20)
