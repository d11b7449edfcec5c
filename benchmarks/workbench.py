"""python -m benchmarks.workbench: from a click in Chromium until its answer is on the screen."""

import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import polars as pl
import psutil
from playwright.sync_api import Page, sync_playwright

import lumpsplit as ls
from benchmarks.measuring import print_table
from benchmarks.speed import table

ROWS = (100_000, 1_000_000)
LAPTOP = {"width": 1366, "height": 720}
REPEATS = 5

# The clock runs from the user's last input until the frame after the probe's value has changed.
# Progress shows when its animation ends, which the browser draws even while the page is busy.
_WATCH = """probe => {
  const value = new Function(`try { return ${probe} } catch { return undefined }`);
  const before = value();
  for (const type of ["pointerup", "input"])
    addEventListener(type, (event) => (window.began = event.timeStamp), true);
  window.answered = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`No change in ${probe}`)), 600_000);
    const progress = document.getElementById("progress");
    let appearing;
    const observer = new MutationObserver(() => {
      if (!progress.hidden && !appearing?.startTime) [appearing] = progress.getAnimations();
    });
    observer.observe(progress, { attributeFilter: ["hidden"] });
    const finish = () => {
      const [now, start] = [performance.now(), appearing?.startTime];
      const sign = start ? Math.min(now, start + appearing.effect.getTiming().duration) : now;
      observer.disconnect();
      resolve([now, sign].map((time) => Math.max(time - window.began, 0)));
    };
    const look = () => value() && value() !== before
      ? setTimeout(finish)
      : requestAnimationFrame(look);
    look();
  });
}"""


class Seconds(NamedTuple):
    wall: float
    sign: float  # until the answer or progress shows, whichever is first
    server: float  # CPU time, which other processes hardly disturb
    page: float  # likewise, of the browser's main thread


class Server(NamedTuple):
    address: str
    process: subprocess.Popen[str]


@contextmanager
def serving(*arguments: object, cwd: Path) -> Iterator[Server]:
    """`lumpsplit serve` in a process of its own, which is killed afterwards."""
    line = [sys.executable, "-m", "lumpsplit", "serve", *map(str, arguments)]
    with subprocess.Popen(line, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process.stdout.readline().strip(), process)
        finally:
            process.terminate()


def lasso(page: Page, left: float, top: float, right: float, bottom: float) -> None:
    """Draw round a part of the map, given in shares of its width and height."""
    box = page.locator("#map .nsewdrag").bounding_box()
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top + 0.01)]
    for position, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        if not position:
            page.mouse.down()
    page.mouse.up()


def time_actions(rows: int, repeats: int = REPEATS) -> dict[str, list[Seconds]]:
    """The seconds of each action, each time, on a log of 20 signals."""
    seconds: dict[str, list[Seconds]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        clock = pl.Series(np.arange(rows) * 1_000 + 1_700_000_000_000).cast(pl.Datetime("ms"))
        log = table(rows).sort("label").with_columns(time=clock)
        ls.review(log, "label").save(Path(scratch, "log"))
        with serving("log", cwd=Path(scratch)) as server:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport=LAPTOP)
            page.goto(server.address)
            page.wait_for_selector("#case .main-svg")

            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})

            def cpu() -> np.ndarray:
                metrics = tools.send("Performance.getMetrics")["metrics"]
                busy = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
                return np.array([sum(psutil.Process(server.process.pid).cpu_times()[:2]), busy])

            def timed(action: str, act: Callable[[], object], probe: str) -> None:
                page.wait_for_selector("#progress", state="hidden")
                page.wait_for_timeout(400)  # a person's pause
                page.evaluate(_WATCH, probe)
                before = cpu()
                act()
                wall, sign = (each / 1_000 for each in page.evaluate("window.answered"))
                seconds[action].append(Seconds(wall, sign, *(cpu() - before).tolist()))

            for turn in range(repeats):
                _one_round(page, timed, turn)
    return seconds


def _one_round(page: Page, timed: Callable[..., None], turn: int) -> None:
    def click(action: str, selector: str, probe: str) -> None:
        timed(action, lambda: page.click(selector), probe)

    def drawn(chart: str, part: str) -> str:
        return f"document.querySelector('#{chart} {part}')"

    def text(id: str) -> str:
        return f"document.getElementById('{id}').textContent"

    case, dots = drawn("case", ".trace"), drawn("map", ".point")
    click("Open a card", ".entry:has-text('Split')", case)
    box = page.locator(".thresholds input").first
    value = str(float(box.input_value()) + 1)
    timed("Type a threshold", lambda: box.fill(value), text("rule-0"))
    click("Accept", "#accept", case)
    click("Open the history", "#to-history", drawn("evidence", ".trace"))
    click("Open a card", "#to-recommendations", case)
    click("Undo", "#undo", case)
    click("Open the labels", "#to-labels", drawn("heat-map", ".hm"))
    cell = page.locator("#heat-map .nsewdrag")
    timed("Click a cell", lambda: cell.click(position={"x": 10, "y": 50}), text("grid-count"))
    for view in ("overlaps", "suspects"):
        click(f"List the {view}" + ", once" * (not turn), f"#show-{view}", drawn("screen", "h2"))
    click("Open the map" if turn else "Draw the map, once", "#to-map", dots)
    timed("Lasso", lambda: lasso(page, 0.1, 0.1, 0.5, 0.8), text("selected"))
    click("Refine", "#refine", dots)
    if turn < 2:
        for end, row in (("first", "0"), ("second", "1")):
            page.fill(f"#{end}-row", row)
        click("Mark a pair", "#together", dots)
        click("Undo on the map", "#undo", dots)
    line = f"{drawn('timeline', '.subplot:last-of-type .js-line')}.getAttribute('d')"
    click("Open the timeline", "#to-timeline", line)
    click(
        "Zoom the timeline", "#zoom-in", "document.querySelector('#timeline .js-plotly-plot').data"
    )
    page.click("#every")
    period = page.get_by_role("option", name="Hour")
    timed("Time in state, by hour", period.click, text("grid"))
    click("Open the columns", "#to-columns", drawn("screen", ".uses"))
    click("Open the rulebook", "#to-rulebook", drawn("rules", ""))
    click("Open a card", "#to-recommendations", case)


def print_times(sizes: Iterable[int] = ROWS) -> None:
    cpu = "Server's CPU", "Page's CPU"
    for rows in sizes:
        print_table(
            [f"{rows:,} rows, seconds", "Answer", "First sign", "Slowest sign", *cpu],
            [
                [action, median(wall), median(sign), max(sign), median(server), median(page)]
                for action, times in time_actions(rows).items()
                for wall, sign, server, page in [zip(*times, strict=True)]
            ],
        )


if __name__ == "__main__":
    print_times(map(int, sys.argv[1:] or ROWS))
