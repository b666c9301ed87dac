"""`avrel doc` beside `avrel build`, and its search in Chromium."""

import shutil
import tempfile
from pathlib import Path

from build import make_tree
from measure import AVREL, heading, row, side_by_side
from playwright.sync_api import sync_playwright

TYPING = """input => Math.max(...["e", "ev", "event 1", "field", "no such text"].map(text => {
    const start = performance.now();
    input.value = text;
    input.dispatchEvent(new Event("input"));
    return performance.now() - start;
}))"""


def slowest_search(site: Path) -> float:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path="/usr/bin/chromium").new_page()
        page.goto((site / "index.html").as_uri() + "?q=e")
        page.get_by_role("option").first.wait_for()
        return float(page.get_by_role("combobox").evaluate(TYPING))


def compare(folder: Path, count: int) -> None:
    tree, out = make_tree(folder, count), folder / "out"
    commands = [[AVREL, job, tree, "-o", out] for job in ("build", "doc")]
    build, doc = side_by_side(commands, 5, lambda: shutil.rmtree(out, ignore_errors=True))
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    times = f"{doc.seconds * 1000:.0f} ms", f"{doc.seconds / build.seconds:.1f}x"
    row(count, *times, f"{size / 1e6:.1f} MB", f"{slowest_search(out):.0f} ms")


if __name__ == "__main__":
    heading("Schemas", "`doc`", "Of `build`'s time", "Size", "Slowest search")
    with tempfile.TemporaryDirectory() as scratch:
        for schemas in (500, 5000):
            compare(Path(scratch) / str(schemas), schemas)
