"""The whole site, with and without the packs."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.test_journey import drawn
from tests.support import simulated
from tests.support.crawling import crawl, shape
from tests.support.server import Server, result_of, sigatlas


@pytest.fixture(scope="module", params=["bare", "packs"])
def site(request, new_settings, tmp_path_factory):
    has_packs = request.param == "packs"
    mirror = {"mirror": request.getfixturevalue("shared") / "mirror"} if has_packs else {}
    settings = new_settings(**mirror)
    with Server(settings, tmp_path_factory.mktemp("site") / "log") as running:
        assert running.client.get("/explore").status_code == 200
        for pack in ("signal", "pcawg", "knockouts") * has_packs:  # while it runs
            assert sigatlas(settings, "data", "install", pack).returncode == 0
        running.has_packs = has_packs
        yield running


def serious(page):
    found = Axe().run(page).response["violations"]
    return [
        (each["id"], each["nodes"][0]["html"][:150])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]


def test_no_link_is_dead_and_each_sort_of_page_is_sound(site, page):
    responses = {
        path: (each.status_code, each.headers["content-type"])
        for path, each in crawl(site.client, 3)
    }
    assert {path: status for path, (status, _) in responses.items() if status != 200} == {}
    assert len(responses) > (2_500 if site.has_packs else 1_000)
    pages = {shape(path): path for path, (_, kind) in responses.items() if "html" in kind}
    # One version of COSMIC stands for the rest. Swagger UI's page is not ours to mend.
    paths = [path for path in pages.values() if "cosmic-3." not in path or "cosmic-3.6" in path]
    paths.remove("/docs")
    for example in ("vcf", "breast21", "hrdetect"):
        state = result_of(site.client, site.client.post(f"/api/v1/examples/{example}"))
        paths.append(f"/analyses/{state['id']}")
    faults = {}
    for path in [*paths, f"{paths[-1]}?sample=Simulated_Breast_4", "/explore/search?q=brca"]:
        page.goto(path)
        if page.locator("figure.plot").count():
            drawn(page)
        faults[path] = serious(page)
    assert {path: found for path, found in faults.items() if found} == {}


def test_the_networks_thresholds_are_live_and_an_edge_opens_its_fit(site, page):
    page.goto("/explore/network?type=sv32")
    expect(page.locator("main")).to_contain_text(
        "106 of 116" if site.has_packs else "needs the signal pack"
    )
    page.goto("/explore/network")
    expect(page.get_by_role("status").filter(has_text="edges")).to_contain_text("156 of 192")
    drawn(page)
    page.get_by_label("Least cosine").fill("0.995")
    edges = site.client.get("/api/v1/network?min_weight=0.65&min_cosine=0.995").json()["edges"]
    heads = page.locator(".scatterlayer .trace:nth-child(2) .point")
    expect(heads).to_have_count(len(edges))
    assert "min_cosine=0.995" in page.url
    page.evaluate("""() => {
        const canvas = document.querySelector(".canvas"), trace = canvas.data[1];
        canvas.emit("plotly_click", {points: [{customdata: trace.customdata[0], data: trace}]});
    }""")
    expect(page.locator("h1")).to_have_text(
        f"{edges[0]['target']}, rebuilt from {edges[0]['source_organ']}"
    )


def test_search_compare_and_match_on_a_phone(site, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/explore")
    page.get_by_label("Search signatures").fill("biliary_2_13")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Biliary_C").click()
    page.locator("tbody").get_by_role("link", name="Compare").first.click()
    page.get_by_label("Signature", exact=True).fill("sbs13")
    page.keyboard.press("Enter")
    expect(page.locator("figure.plot")).to_have_count(3)
    assert drawn(page)[::2] == ["Biliary_C", "SBS13"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.get_by_role("link", name="Match a spectrum").click()
    counts = (5_000 * simulated.signatures("cosmic-3.6").subset(["SBS22a"]).profiles).astype(int)
    page.get_by_label("Paste a spectrum").fill(simulated.catalogue_text(counts))
    page.get_by_role("button", name="Find the nearest").click()
    expect(page.locator("#answer")).to_contain_text("most like SBS22a")
    expect(page.locator("main")).to_contain_text(
        "Nearest PCAWG" if site.has_packs else "pcawg pack adds"
    )
    assert serious(page) == []
