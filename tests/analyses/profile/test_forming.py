"""When a contrast appears, on scores whose answer is known."""

import numpy as np
import pytest

from phonecnn.analyses.profile.forming import Course, untrained_ceiling
from phonecnn.analyses.profile.report.forming import forming_section
from phonecnn.stats.scoring import Scored


def scored(accuracy, speakers):
    wrong = np.tile(np.arange(1000) >= round(1000 * accuracy), speakers)
    return Scored.of(wrong * 1.0, np.repeat(np.arange(speakers), 1000)).plain()


def section(curves, speakers=6, untrained=(0.29, 0.3, 0.3, 0.3, 0.31)):
    """`curves` has each layer's accuracy at the steps 0, 100, 200 and so on."""

    def row(accuracies):
        return {"phone": {k: scored(x, speakers) for k, x in zip(curves, accuracies, strict=True)}}

    steps = enumerate(zip(*curves.values(), strict=True))
    history = [{"step": 100 * index, "scores": row(values)} for index, values in steps]
    draws = [row([value] * len(curves)) for value in untrained]
    history[0] |= {"untrained": draws, "split": "val", "method": "Made up."}
    return forming_section(Course.of(history))


def test_a_contrast_appears_where_it_rises_for_good():
    found = section(
        {
            "dips": [0.3, 0.6, 0.3, 0.5, 0.76, 0.8],
            "early": [0.3, 0.3, 0.5, 0.5, 0.5, 0.5],
            "fades": [0.9, 0.9, 0.9, 0.9, 0.9, 0.3],
        }
    )
    (onset,), rows = (table.rows for table in found.tables)
    assert found.metrics == {"appears/phone": 200}
    assert (onset["first_layers"], onset["layer"], onset["most_from"]) == ("early", "dips", 400)
    assert onset["final_gain"] == pytest.approx(0.5)
    assert [row["step"] for row in rows if row["stays_above"]] == [
        300,
        400,
        500,
        200,
        300,
        400,
        500,
    ]
    assert "From step 200 on" in found.findings[0] and "not shown at step 100" in found.findings[0]


def test_a_gain_within_the_spread_of_untrained_copies_is_not_shown():
    found = section({"one": [0.3, 0.4]}, untrained=(0.2, 0.25, 0.3, 0.35, 0.4))
    assert not found.metrics and "no layer is shown" in found.findings[0]
    assert section({"one": [0.3, 0.4]}).metrics == {"appears/phone": 100}


def test_few_speakers_give_the_figure_and_no_verdict():
    found = section({"one": [0.3, 0.9]}, speakers=4)
    assert not found.findings and not found.metrics
    assert "Name more data.val_speakers" in found.notes[-1]
    assert found.figures[0].data["panels"][0]["values"][0] == pytest.approx([0, 6 / 7])


def test_a_further_copy_passes_the_ceiling_as_often_as_promised():
    draws = np.random.default_rng(0).normal(0.3, 0.02, (5000, 6))
    passed = [last > untrained_ceiling(others, 0.1) for *others, last in draws]
    assert np.mean(passed) == pytest.approx(0.1, abs=0.012)


@pytest.mark.parametrize(("untrained", "grey", "cut"), [(0.3, 0, 0), (1, 1, 0), (0.9, 0, 1)])
def test_the_caption_explains_cells_that_are_off_the_scale(untrained, grey, cut):
    caption = section({"one": [0.3, 0.9]}, untrained=[untrained] * 5).figures[0].caption
    assert ("grey" in caption, "below -1" in caption) == (grey, cut)
