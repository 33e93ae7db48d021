from playwright.sync_api import expect

from sigatlas.reference.examples import SIMULATED_GENOME
from sigatlas.studies.scenarios import inputs


def upload(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_two_files_of_regions_from_the_form_to_the_figures(page):
    variants, islands = (upload(file.name, file.open().read()) for file in inputs("regions"))
    page.goto("/studies")
    page.get_by_role("link", name="Regions", exact=True).click()
    page.set_input_files("input[name=files]", variants)
    page.set_input_files("#regions-file", [islands, upload("start.bed", b"chr1\t0\t900000\n")])
    page.select_option("#genome", SIMULATED_GENOME)
    page.get_by_role("button", name="Run the study").click()
    expect(page.locator("#answer")).to_contain_text("SBS13 is higher inside simulated.islands")
    page.get_by_role("link", name="start", exact=True).click()
    expect(page.locator("body")).to_have_attribute("data-drawn", "true")
    expect(page.locator("#tests .badge")).to_have_count(0)
    expect(page.locator(".plot .main-svg").first).to_be_visible()
