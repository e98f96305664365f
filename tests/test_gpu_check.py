"""The parts of `make gpu-check` that need no GPU."""

import torch

from benchmarks import gpu_check
from tests.mock_gpu import MockGpu

CASES = """
import pytest

@pytest.mark.parametrize("number", [0, 1, 2])
def test_a_number(number):
    assert number

def test_two_gpus():
    pytest.skip()
"""


def test_without_a_gpu_it_says_so_and_fails(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert gpu_check.main() == 1
    assert capsys.readouterr().out == "Nothing was checked. There is no GPU.\n"


def test_the_table_counts_each_tests_outcomes(tmp_path):
    (tmp_path / "test_cases.py").write_text(CASES)
    report = tmp_path / "tests.xml"
    options = ["-m", "pytest", str(tmp_path), f"--junitxml={report}"]
    assert gpu_check.run_within(120, *options, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1") == 1
    _, *lines = gpu_check.outcome_table(report)
    assert [" ".join(line.split()) for line in lines] == ["a number 2 1 0", "two gpus 0 0 1"]


def test_a_part_that_runs_out_of_time_fails_the_check(monkeypatch, capsys):
    assert gpu_check.run_within(0.3, "-c", "import time; time.sleep(60)") is None
    codes = iter([None, 0])
    monkeypatch.setattr(gpu_check, "run_within", lambda *_, **__: next(codes))
    with MockGpu(monkeypatch):
        assert gpu_check.main() == 1
    assert "The tests ran out of time. The benchmark passed." in capsys.readouterr().out
