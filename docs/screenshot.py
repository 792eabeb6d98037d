"""Remakes report.png from the demo: `python docs/screenshot.py`. Needs Playwright and Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from offpath.cli import main

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    main(["demo", "-o", folder])
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1360, "height": 860}, device_scale_factor=1.5)
    page.goto(Path(folder, "report.html").as_uri())
    page.fill("#search", "going the wrong way")
    page.click("#mark-right")
    page.fill("#search", "wandering")
    page.click("#clear")
    position = page.locator("#position")
    position.fill(str(round(0.7 * float(position.get_attribute("max")))))
    position.blur()
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")

# A palette keeps the file small.
picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4).save(
    Path(__file__).with_name("report.png"), optimize=True
)
