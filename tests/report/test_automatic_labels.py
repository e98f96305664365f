import pytest

from phonecnn.report.sections.sweep import jobs_section
from phonecnn.store.run_folder import RunFolder, SweepJob


@pytest.mark.parametrize("automatic", [False, True])
def test_a_sweep_says_if_its_labels_are_automatic(tmp_path, automatic):
    folder = RunFolder(tmp_path)
    folder.write_config({"provenance": {"automatic_labels": automatic}})
    folder.metrics_file.write_text("{}")
    caveats = jobs_section([SweepJob(folder, {})]).caveats
    assert any("labels are automatic" in each for each in caveats) == automatic
