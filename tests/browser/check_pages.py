"""Opens heed's HTML pages in headless Chromium, and uses them as a reader would.

Usage: check_pages.py HEED FOLDER. The pages and their screenshots are left in FOLDER.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from selenium.webdriver import ActionChains, Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select

HOSTILE = "</script><img/src=x/onerror=alert(1)>"
PAIRS = [
    ("the train is late", "火车 晚点 了"),
    ("the cat is asleep", "猫 睡着 了"),
    (f'say "{HOSTILE}"', f"说 {HOSTILE}"),
    ("猫 和 火车", "the cat and the train"),
]
LINES = [source for source, _ in PAIRS] + ["the train is late and the cat is asleep " * 10]


def make_pages(heed: str, folder: Path) -> None:
    shutil.rmtree(folder / "model", ignore_errors=True)
    pairs = folder / "pairs.tsv"
    pairs.write_text("".join(f"{source}\t{target}\n" for source, target in PAIRS))
    flags = "--model transformer --tokens word --steps 120 --validate-every 10 --criterion chrf"
    data = ["--train", str(pairs), "--valid", str(pairs), "--out", str(folder / "model")]
    subprocess.run([heed, "train", *flags.split(), *data], check=True, capture_output=True)
    for name in ("attention.html", "attention.json", "attention.svg"):
        command = [heed, "translate", str(folder / "model"), "--attention", str(folder / name)]
        subprocess.run(command, input="\n".join(LINES).encode(), check=True, capture_output=True)


def start_browser() -> Chrome:
    options = ChromeOptions()
    for flag in ("headless", "no-sandbox", "window-size=1200,900", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return Chrome(service=Service(shutil.which("chromedriver")), options=options)


def check_quiet(browser: Chrome, page: Path) -> None:
    """Nothing was written to the console, and nothing but the page was asked for."""
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in urls if not url.startswith(("data:", "chrome"))} == {page.as_uri()}, urls
    assert browser.find_elements(By.TAG_NAME, "img") == []


def lit(browser: Chrome, side: str) -> list[float]:
    """The opacity of each word's background."""
    script = "return [...arguments[0].children].map((word) => word.style.background)"
    colours = browser.execute_script(script, browser.find_element(By.ID, side))
    return [float(c.rstrip(")").split(",")[3]) if c.startswith("rgba") else 1.0 for c in colours]


def check_explorer(browser: Chrome, folder: Path) -> None:
    page = folder / "attention.html"
    browser.get(page.as_uri())
    heads = json.loads((folder / "attention.json").read_text())
    assert len(heads) == len(LINES) * 6 * 4
    for head in heads[5::11]:
        Select(browser.find_element(By.ID, "example")).select_by_index(head["line"] - 1)
        Select(browser.find_element(By.ID, "layer")).select_by_visible_text(head["layer"])
        Select(browser.find_element(By.ID, "head")).select_by_visible_text(str(head["head"]))
        weights = head["map"]["weights"]
        queries = browser.find_elements(By.CSS_SELECTOR, "#queries span")
        assert [word.text for word in queries] == head["map"]["queries"]

        key = browser.find_elements(By.CSS_SELECTOR, "#keys span")[2]
        ActionChains(browser, duration=0).move_to_element(key).perform()
        for shown, row in zip(lit(browser, "queries"), weights, strict=True):
            assert abs(shown - row[2]) < 0.006
        ActionChains(browser, duration=0).move_to_element(queries[1]).perform()
        for shown, weight in zip(lit(browser, "keys"), weights[1], strict=True):
            assert abs(shown - weight) < 0.006
        browser.save_screenshot(str(folder / f"attention-{head['line']}.png"))
    check_quiet(browser, page)


def check_static(browser: Chrome, page: Path, screenshot: Path) -> None:
    browser.get(page.as_uri())
    text = browser.execute_script("return document.documentElement.textContent")
    assert "火车" in text and HOSTILE in text
    browser.save_screenshot(str(screenshot))
    if page.suffix == ".html":
        assert len(browser.find_elements(By.TAG_NAME, "svg")) == 2
        check_quiet(browser, page)


def main() -> None:
    heed, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    make_pages(heed, folder)
    with start_browser() as browser:
        check_explorer(browser, folder)
        check_static(browser, folder / "model" / "report.html", folder / "report.png")
        check_static(browser, folder / "attention.svg", folder / "svg.png")
    print(f"The pages work. Screenshots are in {folder}")


if __name__ == "__main__":
    main()
