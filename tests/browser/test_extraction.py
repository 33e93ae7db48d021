"""From a cohort's catalogue to a fit with its own signatures, on a phone."""

from playwright.sync_api import expect

from tests.browser.test_explore import serious
from tests.browser.test_journey import drawn
from tests.support.extraction import simulate


def test_extract_choose_a_rank_save_and_fit(page):
    upload = {"name": "cohort.tsv", "mimeType": "text/plain", "buffer": simulate()[0].to_tsv()}
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/extract")
    page.locator("[name=files]").set_input_files(upload)
    page.get_by_label("Ranks", exact=True).fill("3-5")
    page.get_by_text("More options").click()
    page.get_by_label("Runs", exact=True).fill("3")
    page.get_by_role("button", name="Extract signatures").click()
    expect(page.locator("#answer")).to_contain_text("4 signatures were extracted from 24")

    page.get_by_role("link", name="Show rank 3").click()
    expect(page.locator("#answer")).to_contain_text("You chose rank 3")
    signatures = [f"signature-{n}" for n in (1, 2, 3)]
    assert drawn(page) == ["silhouettes", "errors", "solutions", *signatures, "exposures"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert serious(page) == []

    page.get_by_role("button", name="Save as a private set").click()
    expect(page.get_by_role("heading", name="cohort, rank 3")).to_be_visible()
    assert serious(page) == []
    page.get_by_role("link", name="Fit tumours with it").click()
    page.locator("[name=files]").set_input_files(upload)
    page.get_by_role("button", name="Fit signatures").click()
    expect(page.locator("#answer")).to_contain_text("New_A")

    page.goto("/extract/sets")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".lead")).to_contain_text("You have none yet")
