from playwright.sync_api import expect

from tests.support import simulated
from tests.support.server import result_of

NAMES = ["$x^2$", '<a href="/">link</a>', "&lt;b&gt;", "%{y}"]


def test_plotly_draws_names_as_typed_and_no_request_has_the_id_as_its_referrer(page, site):
    upload = {"files": ("x.tsv", simulated.catalogue_text(simulated.tumours(4), NAMES))}
    state = result_of(site.client, site.client.post("/api/v1/analyses", files=upload))
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(f"/analyses/{state['id']}")
    ticks = page.locator("[data-name=exposures] .xtick")
    expect(ticks).to_have_count(len(NAMES))
    assert sorted(ticks.all_text_contents()) == sorted(NAMES)
    page.get_by_role("link", name="Data", exact=True).click()
    assert {each.headers.get("referer") for each in requests[1:]} == {f"{site.url}/"}


def test_a_plain_form_sends_the_origin_that_the_guard_checks(page, site):
    page.goto("/explore/match")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.locator("form[method=post]").evaluate("form => form.submit()")
    assert sent.value.all_headers()["origin"] == site.url
