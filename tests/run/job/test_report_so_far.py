import pytest

from phonecnn.analyses.tokens.analysis import TokenFiles
from phonecnn.run.job import concluding
from tests.any_models import OWN, analyze, blank_figures  # noqa: F401

pytestmark = pytest.mark.usefixtures("blank_figures")
ASKED = [*OWN, "layers=[conv]", "ask=[layers,tokens]"]


def test_the_profile_is_shown_before_the_next_analysis_starts(tmp_path, monkeypatch, capsys):
    seen, compute = [], TokenFiles.compute

    def looking(analysis, subject):
        seen.extend([capsys.readouterr().out, (tmp_path / "report.html").read_text()])
        assert not (tmp_path / "metrics.json").exists()
        return compute(analysis, subject)

    monkeypatch.setattr(TokenFiles, "compute", looking)
    analyze(tmp_path, *ASKED, "report.shareable=true")
    printed, page = seen
    assert all("Layer conv identifies" in each for each in seen)
    assert str(tmp_path / "report.html") in printed
    assert "not complete. Still to come: Tokens." in page and "This is a shareable report" in page
    assert "Still to come" not in (tmp_path / "report.html").read_text()
    assert not (tmp_path / ".set-aside").exists()


def test_a_job_that_was_stopped_after_it_starts_again(tmp_path, monkeypatch):
    def stopping(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TokenFiles, "compute", stopping)
        analyze(tmp_path, *ASKED)
    assert "Still to come" in (tmp_path / "report.html").read_text()
    analyze(tmp_path, *ASKED)
    assert "Still to come" not in (tmp_path / "report.html").read_text()
    assert not (tmp_path / ".set-aside").exists()


def test_the_analyses_go_on_if_it_cannot_be_written(tmp_path, monkeypatch, capsys):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(concluding, "write_page_so_far", full)
    analyze(tmp_path, *ASKED)
    assert "could not be written: No space" in capsys.readouterr().out
    assert (tmp_path / "metrics.json").exists()
