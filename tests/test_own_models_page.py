import re

import pytest

from tests.commands import ROOT, SMALL_CORPUS, metrics, rows, run_script

SMALL = " ".join([*SMALL_CORPUS, "data.per_class=10", "report.dpi=40"])


@pytest.mark.slow
def test_the_page_leads_from_a_module_to_a_sweep_a_report_and_a_model(tmp_path):
    page = (ROOT / "docs/own-models.md").read_text("utf-8")
    network, loading, module = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (commands,) = re.findall(r"```bash\n(.*?)```", page, re.DOTALL)
    assert len(network.splitlines()) <= 15
    (tmp_path / "my_nets.py").write_text(network + module)
    (tmp_path / "loading.py").write_text(loading)
    (own,) = re.findall(r"`(model=own .*?)`", page)
    commands += (
        f"python train.py {own} trainer.max_epochs=1 callbacks=none output_dir=outputs/own\n"
    )
    commands = (
        commands.replace("train.py", f"train.py {SMALL}")
        + f"PYTHONPATH=$PWD:{ROOT} python loading.py"
    )
    assert run_script(commands, tmp_path).splitlines()[-1].startswith("Conv2d(1, 4,")
    outputs = tmp_path / "outputs"
    assert len(rows(outputs / "widths/tables/genealogy.csv")) == 4
    assert {x["layer"] for x in rows(outputs / "widths/001-width-4/tables/features.csv")} == {
        "conv1",
        "conv2",
    }
    assert [x["layer"] for x in rows(outputs / "layers/tables/layers.csv")] == ["conv1", "conv2"]
    assert "test/accuracy" in metrics(outputs / "own")
