import json

import pytest

from tests.commands import TINY, rows, train


@pytest.mark.slow
def test_cards_filter_sort_and_play(tmp_path, browser_page):
    speakers = "data.test_speakers=[voice01,voice02,voice03,voice04]", "data.val_speakers=[]"
    run = train(tmp_path, *TINY, *speakers, "data.synthetic_utterances=4", "callbacks=deconvnet")
    page = browser_page
    page.goto((run / "report.html").as_uri())
    features = [x for x in rows(run / "tables/features.csv") if x["top_inputs"]]
    cards = page.locator(".card:visible")
    assert cards.count() == 6
    page.click(".more")
    assert cards.count() == len(features)

    page.select_option("[data-facet=Layer]", "conv2")
    page.select_option(".sort", "likeness to the input")
    second = [row for row in features if row["layer"] == "conv2"]
    second.sort(key=lambda row: -float(row["input_rho"]))
    assert cards.locator("h3").all_inner_texts() == [f"conv2 · {row['unit']}" for row in second]

    cards.locator("button", has_text="part").first.click()
    page.wait_for_function("document.getElementById('player').readyState >= 2")
    assert 0.1 < page.evaluate("document.getElementById('player').duration") < 1

    page.select_option("[data-facet=Layer]", "")
    page.select_option("[data-facet='Phone class']", "plosives")
    assert 0 < cards.count() < len(features)
    for card in cards.all():
        assert "plosives" in json.loads(card.get_attribute("data-facets"))["Phone class"]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


@pytest.mark.slow
def test_the_page_fits_a_narrow_screen_and_its_contents_stay_in_view(analysed_run, browser_page):
    page = browser_page
    page.goto((analysed_run / "report.html").as_uri())
    assert 0 < page.locator("#findings li").count() <= 5 and page.locator("header img").count() == 1
    missing = "[...document.links].filter((x) => !document.getElementById(x.hash.slice(1))).length"
    assert page.evaluate(missing) == 0
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 700})
        page.locator("nav a", has_text="Corpus").focus()
        page.keyboard.press("Enter")
        page.wait_for_selector("nav a[aria-current]:text('Corpus')")
        assert page.locator("nav").bounding_box()["y"] == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert max(row.bounding_box()["height"] for row in page.locator("tr:visible").all()) < 200
        page.evaluate("scrollTo(0, 0)")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open]), nav:visible, button:visible").count() == 0
