from phonecnn.report.section import Table
from phonecnn.report.table_view import columns, heading


def view(rows, **options):
    return {each.heading: each.cells for each in columns(Table("t", "T", rows, **options))}


def test_counts_have_no_decimals_and_a_figure_stands_beside_its_interval():
    rows = [
        {
            "items": 1031.0,
            "probe_accuracy": 0.9,
            "probe_accuracy_low": 0.85,
            "probe_accuracy_high": 0.95,
        },
        {
            "items": 2.0,
            "probe_accuracy": 0.5,
            "probe_accuracy_low": None,
            "probe_accuracy_high": None,
        },
    ]
    assert view(rows) == {
        "Items": [("1,031", ""), ("2", "")],
        "Probe accuracy": [("90.0%", "85.0% to 95.0%"), ("50.0%", "")],
    }


def test_a_users_accuracy_in_per_cent_and_a_small_rate_stay_as_they_are():
    assert view([{"accuracy": 93.5, "model.lr": 0.0015}]) == {
        "Accuracy": [("93.5", "")],
        "model.lr": [("0.0015", "")],
    }


def test_headings_reword_columns_and_cells_and_leave_some_to_the_file():
    headings = {"l0": "Active", "kind=a_b": "a or b", "q": ""}
    rows = [{"kind": "a_b", "label": "a_b", "l0": 0.5, "low": 0.25, "high": 1.0, "q": 1}]
    assert view(rows, headings=headings) == {
        "Kind": [("a or b", "")],
        "Label": [("a_b", "")],
        "Active": [("0.500", "0.250 to 1.000")],
    }


def test_a_machines_name_is_spelt_out():
    names = "val/balanced_accuracy", "best_auc", "n_h", "p", "test/dictionary/net.conv/feature_f1"
    assert [heading(name) for name in names] == [
        "Validation balanced accuracy",
        "Best AUC",
        "n_h",
        "p",
        "Test dictionary net.conv feature F1",
    ]


def test_settings_stay_exact_phones_stay_themselves_and_a_difference_is_in_points():
    row = {"data.split_seed": 20240101, "frame_rate": 49.95, "ʃ": 1, "ts": 2, "fall": 0.014}
    assert {key: cells[0][0] for key, cells in view([row], points=["fall"]).items()} == {
        "data.split_seed": "20240101",
        "Frame rate": "49.950",
        "ʃ": "1",
        "ts": "2",
        "Fall, in points": "1.4",
    }
