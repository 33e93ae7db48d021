from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import simulated


def start(page, name, samples=8, **fields):
    text = simulated.catalogue_text(simulated.tumours(samples))
    sheet = simulated.tsv([["sample", "arm"], *([f"S{n}", n % 2] for n in range(samples))])
    uploads = {
        key: {"name": f"{key}.tsv", "mimeType": "text/plain", "buffer": content.encode()}
        for key, content in (("files", text), ("samples", sheet))
    }
    return page.request.post("/api/v1/analyses", multipart=uploads | fields | {"name": name}).json()


def faults(page):
    return [each["id"] for each in Axe().run(page).response["violations"]]


def test_rename_cancel_rerun_and_delete_from_the_list(page):
    page.request.get(f"/api/v1/analyses/{start(page, 'quick')['id']}?wait=120", timeout=130_000)
    start(page, "slow", 200, method="bootstrap", bootstraps="10000")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/")
    page.get_by_role("link", name="Results").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("tbody .badge")).to_have_text(["cancelled", "done"])
    page.get_by_role("button", name="Delete").first.click()
    expect(page.locator("tbody .badge")).to_have_text(["done"])
    page.get_by_text("Rename").click()
    page.get_by_label("New name").fill("<b>kept")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="<b>kept")).to_be_visible()
    assert faults(page) == []

    page.get_by_role("link", name="Run again").click()
    page.get_by_label("Organ").select_option("Breast")
    page.get_by_role("button", name="Run again").click()
    expect(page.locator("#answer")).to_contain_text("signal-2020")
    expect(page.locator("[data-name=groups] .main-svg").first).to_be_attached()
    assert faults(page) == []
    page.get_by_role("link", name="S1", exact=True).last.click()
    expect(page.locator("#agreement")).to_contain_text("The methods")
    assert faults(page) == []


def test_the_report_draws_with_no_server(page, browser, tmp_path):
    path = f"/api/v1/analyses/{start(page, 'report', 6)['id']}"
    page.request.get(f"{path}?wait=120", timeout=130_000)
    (tmp_path / "report.html").write_bytes(page.request.get(f"{path}/report.html").body())
    context = browser.new_context(offline=True)
    alone, seen = context.new_page(), []
    alone.on("request", lambda request: seen.append(request.url))
    alone.on("pageerror", lambda error: seen.append(error.message))
    alone.goto((tmp_path / "report.html").as_uri())
    expect(alone.locator("body[data-drawn]")).to_be_attached()
    assert (alone.locator("figure.plot:has(.main-svg)").count(), seen) == (4 + 2 * 6, [alone.url])
    context.close()
