"""Browser tests of the HTML report in Chromium."""

import asyncio
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from s4lens import Assistant
from s4lens.reports.page import write_page
from tests.core.reports.helpers import READ_BSEG, READ_KONV, WRITE_VBUK, run_cli, write_file

CHROMIUM_PATH = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
HTML_INJECTION = "</script><!--<img src=x.png>"
pytestmark = pytest.mark.skipif(not CHROMIUM_PATH, reason="Chromium is not on the PATH")


def run_in_browser(verify_page):
    """Open the report and await `verify_page`. Fail on console output or an extra request."""

    async def run_session():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=CHROMIUM_PATH)
            page, console_errors, requests = await browser.new_page(), [], set()
            page.on("pageerror", lambda error: console_errors.append(error))
            page.on("console", lambda message: console_errors.append(message.text))
            page.on("request", lambda request: requests.add(request.url))
            await page.goto(report_url)
            await verify_page(page)
            await browser.close()
        assert (console_errors, requests) == ([], {report_url})

    report_url = Path("s4lens-report.html").absolute().as_uri()
    expect.set_options(timeout=30_000)
    asyncio.run(run_session())


async def open_tab(page, name):
    tab = page.locator("header nav").get_by_text(name)
    await tab.click()
    await expect(tab).to_have_attribute("aria-current", "page")


def test_page_does_not_show_suppressed_code_as_clean():
    write_file("zprice.prog.abap", f'{READ_KONV}"#EC CI_DB_OPERATION_OK[2220005]\n')
    write_file("zfine.prog.abap", "WRITE 1.\n")
    write_file("zform.ssfo.xml", "<abapGit/>")
    assert run_cli("report", Path.cwd()).exit_code == 0
    assert str(Path.cwd()) not in Path("s4lens-report.html").read_text(encoding="utf-8")

    async def verify_page(page):
        await expect(page.locator(".summary")).to_contain_text("1 show no problem")
        await expect(page.locator(".caveats")).to_contain_text("1 file not read.")
        await page.get_by_role("link", name="unchecked or suppressed code").click()
        await page.get_by_role("link", name="ZPRICE").click()
        await expect(page.locator("tbody tr")).to_contain_text(["by a pseudo-comment"])
        await open_tab(page, "Not judged")
        await page.get_by_label("All categories").select_option("unread")
        await expect(page.locator("tbody tr")).to_contain_text(["zform.ssfo.xml"])

    run_in_browser(verify_page)


def test_page_navigates_from_overview_to_evidence():
    write_file("shop/sd/zprice.prog.abap", f'{READ_KONV.strip()} "😀{HTML_INJECTION}\n{WRITE_VBUK}')
    write_file("shop/sd/zstatus.prog.abap", WRITE_VBUK + WRITE_VBUK.replace("vbuk", "vbup"))
    write_file("shop/fi/zuser.prog.abap", READ_BSEG + "SUBMIT zprice.\nDELETE FROM (name).\n")
    write_file("shop/fi/zfine.prog.abap", "WRITE 1.\n")
    write_file("atc.csv", f"Object name,Referenced Object\n{HTML_INJECTION},KONV\nZB,ZNONE\n")
    assert run_cli("report", "shop", "--atc", "atc.csv").exit_code == 0

    async def verify_page(page):
        await expect(page.locator("h1")).to_contain_text("3 of 4 custom objects")
        await page.get_by_role("link", name="VBUK and VBUP").first.click()
        await page.locator(".node[role]", has_text="VBUP").first.press("Enter")
        await expect(page.locator(".subject blockquote").first).to_contain_text("VBUP")
        await page.locator(".node", has_text="ZSTATUS").click()
        await expect(page.locator("h1")).to_have_text("ZSTATUS")

        await open_tab(page, "Custom objects")
        await page.get_by_label("All objects").select_option("through")
        await expect(page.locator("tbody tr")).to_contain_text(["ZPRICE 2 errors"])

        await open_tab(page, "Findings")
        await page.get_by_role("searchbox").fill("2220005")
        await page.reload()
        await expect(page.locator("tbody tr")).to_contain_text([HTML_INJECTION])
        await page.locator("mark", has_text="konv").click()
        await expect(page.locator(".details")).to_contain_text("sd/zprice.prog.abap:1")

        await open_tab(page, "Not judged")
        await expect(page.locator("tbody")).to_contain_text("fi/zuser.prog.abap:3")
        await open_tab(page, "ATC result")
        await expect(page.locator("tbody tr")).to_contain_text(["PRCD_ELEMENTS", "nothing known"])

    run_in_browser(verify_page)


def test_50_000_findings_are_searchable_and_paginated():
    write_file("shop/zprice.abap", READ_KONV)
    impact = Assistant().impact("shop")
    (topic,) = impact.topics
    findings = (replace(topic.findings[0], line=i, source_line=f"x{i}x") for i in range(50_000))
    impact = replace(impact, topics=(replace(topic, findings=tuple(findings)),))
    write_page(Path("s4lens-report.html"), impact)

    async def verify_page(page):
        await open_tab(page, "Findings")
        await expect(page.get_by_role("status")).to_have_text("50,000 findings")
        await page.get_by_text("Show more").click()
        await expect(page.locator("tbody tr")).to_have_count(200)
        await page.get_by_role("searchbox").fill("x49999x")
        await expect(page.get_by_role("status")).to_have_text("1 finding")

    run_in_browser(verify_page)


def test_page_without_findings_shows_empty_state():
    write_file("zfine.abap", "WRITE 1.\n")
    run_cli("report")

    async def verify_page(page):
        await expect(page.locator("h1")).to_have_text("No errors for S/4HANA in 1 custom object")
        for name in ("Topics", "Findings", "Not judged"):
            await open_tab(page, name)
            await expect(page.locator(".empty")).to_be_visible()

    run_in_browser(verify_page)
