import os
import signal
import sys
import time
from dataclasses import replace
from functools import partial

import pytest

from phonecnn.errors import UserError
from phonecnn.report import side_by_side as module
from phonecnn.report.section import Section
from phonecnn.report.section_files import save_section
from phonecnn.report.side_by_side import side_by_side
from phonecnn.report.style import Style
from phonecnn.report.writing import write_report
from tests.report.test_writing import bars

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture
def two_helpers(monkeypatch):
    monkeypatch.setattr(module, "_spare_cores", lambda: 2)


def sign(file):
    with file.open("a") as lines:
        lines.write(f"{os.getpid()}\n")


def wait_for(file):
    deadline = time.monotonic() + 60
    while not file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.usefixtures("two_helpers")
def test_each_task_is_done_once_and_while_the_block_runs(tmp_path):
    files = [tmp_path / str(number) for number in range(9)]
    with side_by_side([partial(sign, file) for file in files]):
        wait_for(files[0])
    signers = [int(file.read_text()) for file in files]
    assert signers[0] != os.getpid()


@pytest.mark.usefixtures("two_helpers")
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stalled"])
def test_the_task_of_a_lost_helper_is_done_again(tmp_path, monkeypatch, fate):
    parent = os.getpid()
    monkeypatch.setattr(module, "_PATIENCE", 0.2)

    def deadly():
        sign(tmp_path / "tried")
        if os.getpid() != parent:
            os.kill(os.getpid(), fate)

    with side_by_side([deadly, partial(sign, tmp_path / "other")]):
        wait_for(tmp_path / "tried")
    first, second = map(int, (tmp_path / "tried").read_text().split())
    assert first != second == parent


@pytest.mark.usefixtures("two_helpers")
def test_an_error_in_a_helper_is_raised_here_and_leaves_no_process(tmp_path):
    def failing():
        sign(tmp_path / "tried")
        raise UserError("It does not draw.")

    with pytest.raises(UserError, match="does not draw"), side_by_side([failing, lambda: None]):
        wait_for(tmp_path / "tried")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "tried").read_text().split()[0]), 0)


def test_a_report_is_the_same_on_any_number_of_cores(tmp_path, monkeypatch):
    for number, labels in enumerate(["ab", "cde", "fghi"]):
        figure = replace(bars(list(labels)), name=labels)
        save_section(tmp_path, Section(labels, labels, number, figures=[figure]))
    written = []
    for spare in (0, 2):
        monkeypatch.setattr(module, "_spare_cores", lambda spare=spare: spare)
        output = write_report(tmp_path, Style(dpi=30), tmp_path / str(spare)).parent
        files = [output / "report.html", *(output / "figures").iterdir()]
        written.append({file.name: file.read_bytes() for file in files})
    assert written[0] == written[1] and len(written[0]) == 7
