"""The site in Chromium, against a real server and worker."""

import re

import pytest
from playwright.sync_api import expect

from sigatlas.hrdetect.scoring import assess
from sigatlas.hrdetect.signatures import choose_panels
from sigatlas.hrdetect.simulating import Simulator
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.examples import EXAMPLE_VCF
from sigatlas_app.settings import Settings
from tests.support import simulated, tumours


def drop(page, name, text):
    script = "([n, x]) => { const t = new DataTransfer(); t.items.add(new File([x], n)); return t }"
    page.dispatch_event(
        ".drop", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])}
    )


def drawn(page):
    expect(page.locator("body[data-drawn]")).to_be_attached()
    return page.locator("figure.plot:has(.main-svg)").evaluate_all(
        "all => all.map(f => f.dataset.name)"
    )


def test_drop_a_vcf_mend_its_genome_and_read_the_result(page):
    page.goto("/")
    page.get_by_role("link", name="Analyse your files").click()
    expect(page.locator("#installed")).to_contain_text("example-chrx")
    drop(page, "tumour.vcf", EXAMPLE_VCF.read_text())
    expect(page.locator(".chosen")).to_contain_text("tumour.vcf")
    page.get_by_label("Organ").select_option("Breast")
    page.get_by_role("button", name="Fit signatures").click()

    expect(page.get_by_text("This analysis failed")).to_be_visible()
    page.get_by_label("Genome").select_option("example-chrx")
    page.get_by_role("button", name="Run again").click()
    expect(page.locator("#answer")).to_contain_text(
        re.compile(r"Of 2,787 .* from\s+Breast_[BC]", re.S)
    )
    assert drawn(page) == ["exposures", "catalogue", "model", "residual", "presence", "conversion"]
    page.get_by_text("Run again with other options").click()
    page.get_by_label("Method").select_option("bootstrap")
    page.get_by_role("button", name="Run again").click()
    expect(page.locator("#methods th").nth(1)).to_have_text("Bootstrap (lead)")
    assert drawn(page) == [
        "exposures", "catalogue", "model", "residual", "replicates", "correlations",
        "trade-off-1", "trade-off-2", "conversion",
    ]  # fmt: skip
    for name, start in [
        ("Download catalogue as SVG", b"<svg"),
        ("Download catalogue as PNG", b"\x89PNG"),
    ]:
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        assert download.value.path().read_bytes().startswith(start)

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete this analysis").click()
    expect(page.locator("tbody .badge")).to_have_text(["done", "failed"])


def test_the_cohort_example_leads_to_a_sample_and_a_signature_on_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})

    def fits():
        return page.evaluate("document.documentElement.scrollWidth") <= 375

    page.goto("/analyse")
    assert fits()
    page.get_by_role("button", name="Try this example: 21 breast").click()
    expect(page.locator("#answer")).to_contain_text("21 samples")
    assert drawn(page) == ["exposures", "prevalence", "heatmap", "errors"]
    assert fits()
    page.locator("[data-name=exposures] .point").first.scroll_into_view_if_needed()
    bars = page.locator("[data-name=exposures] .nsewdrag").bounding_box()
    first = page.locator("[data-name=exposures] .xtick").first.text_content()
    page.mouse.move(bars["x"] + 12, bars["y"] + bars["height"] / 2)
    page.locator(".hovertext").wait_for()
    page.mouse.click(bars["x"] + 12, bars["y"] + bars["height"] / 2)
    expect(page.locator("h1")).to_have_text(first)
    assert len(drawn(page)) == 6
    assert fits()
    page.locator("#exposures").get_by_role("link", name="RefSig2", exact=True).click()
    expect(page.locator("h1")).to_contain_text("RefSig2")
    assert drawn(page) == ["RefSig2", "prevalence", "dendrogram", "spread"]
    assert fits()


def test_a_bad_option_keeps_the_form_and_own_signatures_are_fitted(page):
    page.goto("/analyse")
    drop(page, "x.tsv", simulated.catalogue_text(simulated.tumours(2), ["<i>a</i>", "b"]))
    page.get_by_text("More options").click()
    own = simulated.catalogue_text(simulated.signatures().profiles[:2], ["<b>x</b>", "y"])
    page.get_by_label("Your own signatures").set_input_files(
        {"name": "own.tsv", "mimeType": "text/plain", "buffer": own.encode()}
    )
    page.get_by_label("Only these signatures").fill("z")
    page.get_by_label("Only these signatures").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("own.tsv has no signature z")
    page.get_by_label("Only these signatures").fill("")
    page.get_by_label("Only these signatures").press("Enter")
    drawn(page)
    assert "<i>a</i>" in page.locator("[data-name=exposures] .xtick").all_text_contents()
    expect(page.locator("[data-name=exposures] .legend")).to_contain_text("<b>x</b>")


def test_progress_is_live_and_can_be_cancelled(page):
    page.goto("/analyse")
    drop(page, "x.tsv", simulated.catalogue_text(simulated.tumours(200)))
    page.get_by_text("More options").click()
    page.get_by_label("Method").select_option("bootstrap")
    page.get_by_label("Bootstraps").fill("10000")
    page.get_by_role("button", name="Fit signatures").click()
    expect(page.get_by_role("status")).to_have_text("Fitting signatures")
    bar = page.get_by_label("Progress")
    expect(bar).not_to_have_attribute("value", bar.get_attribute("value"))
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("This analysis was cancelled")).to_be_visible()


def test_the_api_docs_work_offline(page):
    page.goto("/docs")
    page.get_by_text("/api/v1/organs", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("Biliary")


def test_simulate_tumours_and_refit_them_with_signet(page):
    page.goto("/generate")
    page.get_by_label("Tumours").fill("1")
    page.get_by_label("Organ").select_option("Skin")
    page.get_by_label("Mutations").fill("80")
    page.get_by_role("button", name="Simulate").click()
    expect(page.locator("#answer")).to_contain_text("1 simulated genome has 80 mutations")
    assert drawn(page) == ["exposures", "catalogue"]
    link = page.get_by_role("link", name="catalogue.sbs96.tsv").get_attribute("href")
    catalogue = page.request.get(link).text()

    page.goto("/analyse")
    drop(page, "made.tsv", catalogue)
    page.get_by_label("Method").select_option("signet")
    page.get_by_role("button", name="Fit signatures").click()
    expect(page.locator("#answer")).to_contain_text(re.compile(r"Of 80 .* from\s+SBS", re.S))
    expect(page.locator("#familiarity")).to_contain_text("is like the tumours")
    assert drawn(page) == ["exposures", "catalogue", "model", "residual", "presence"]


def test_a_simulated_tumour_goes_from_four_raw_files_to_its_hrdetect_score(page, server):
    settings = Settings(**server.settings)
    settings.genomes().add("simulated", tumours.genome())
    files, tumour = tumours.raw_files(Simulator(3).tumour("T", "Ovary", 1))
    page.goto("/")
    page.get_by_role("link", name="Score with HRDetect").click()
    steps = ["1. Substitutions", "2. Indels", "3. Rearrangements", "4. Copy number"]
    for step, (name, text) in zip(steps, files.items(), strict=True):
        upload = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        page.get_by_label(step).set_input_files(upload)
    page.get_by_label("Organ").select_option("Ovary")
    page.get_by_label("Genome", exact=True).select_option("simulated")
    page.get_by_role("button", name="Score this tumour").click()

    expect(page.locator("#answer")).to_contain_text("Both published rules call it deficient")
    assert drawn(page) == [
        "distribution", "contributions", "catalogue-sbs96", "catalogue-sv32", "deletions",
        "segments",
    ]  # fmt: skip
    panels = choose_panels(Bundled(), {"Ovary"})["Ovary"]
    share, *counts = assess(tumour, panels).features
    values = page.locator("#features td:nth-child(2)").all_inner_texts()
    assert values[0] == f"{share:.1%}"
    assert [float(each.replace(",", "")) for each in values[1:]] == pytest.approx(counts, abs=0.5)


def test_the_hrdetect_example_on_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/hrdetect")
    page.get_by_role("button", name="Try this example").click()
    expect(page.locator("#answer")).to_contain_text("Of 24 tumours")
    assert drawn(page) == ["scores", "rules", "features"]
    page.get_by_role("link", name="Simulated_Breast_4").click()
    expect(page.locator("h1")).to_have_text("Simulated_Breast_4")
    assert len(drawn(page)) == 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
