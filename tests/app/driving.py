"""What a user does on a page, for the tests in Chromium."""

from collections import Counter
from contextlib import contextmanager

from playwright.sync_api import expect

import lumpsplit as ls


def redraw(page, selector, notice=None):
    """Click, and wait for the screen that follows."""
    before = page.wait_for_selector("#screen")
    page.click(selector)
    if notice:
        expect(page.locator("#notice")).to_contain_text(notice)
    page.wait_for_function("before => !before.isConnected", arg=before)
    assert "went wrong" not in page.text_content("#notice")


def choose(page, selector, option):
    page.click(selector)
    page.get_by_role("option", name=option).first.click()
    page.keyboard.press("Escape")


def download(page, selector, folder):
    with page.expect_download() as waiting:
        page.click(selector)
    waiting.value.save_as(file := folder / waiting.value.suggested_filename)
    return file


def sizes_shown(page):
    redraw(page, "#to-labels")
    lines = (line.split("\n") for line in page.locator("#sizes li").all_inner_texts())
    return {name: int(size.split()[0].replace(",", "")) for name, size in lines}


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


@contextmanager
def unanswered(page, control):
    """Hold back the requests that this control sets off, until the end."""
    held = []

    def hold(route):
        changed = str(route.request.post_data_json["changedPropIds"])
        held.append(route) if control in changed else route.fallback()

    page.route("**/_dash-update-component*", hold)
    yield
    for route in held:
        route.continue_()
    page.unroute("**/_dash-update-component*", hold)


def saved_as_counted(page, folder, button, name):
    """Press the button once the preview has this name, and count the folder's labels again."""
    before = ls.load(folder)
    expect(page.locator("#preview")).to_contain_text(name)
    lines = page.locator(".moves li").evaluate_all(
        "all => all.map(each => [...each.children].map(part => part.textContent))"
    )
    redraw(page, button, "Saved")
    after = ls.load(folder)
    pairs = zip(*(each.labels.fill_null("(no label)") for each in (before, after)), strict=True)
    moves = Counter(pair for pair in pairs if pair[0] != pair[1])
    assert {(old, new): int(rows) for old, _, new, rows in lines} == moves
    if len(after.decisions) == len(before.decisions) + 1:
        assert f"move {moves.total()} rows" in page.get_attribute("#undo", "title")
    return after
