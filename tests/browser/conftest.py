"""Chromium, against a real server and worker."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser, site):
    """It fails its test on a script error, a policy breach or a request to another host."""
    context = browser.new_context(base_url=site.url)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on(
        "console",
        lambda line: (
            line.type == "error" and "status of 422" not in line.text and faults.append(line.text)
        ),
    )
    page.on(
        "request",
        lambda r: r.url.startswith((site.url, "blob:", "data:")) or faults.append(r.url),
    )
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def site(server):
    return server
