"""Take the README's picture of the Curves page."""

from benchmarks.browser import LAPTOP, ROOT, chromium, serving, settle


def main() -> None:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport=LAPTOP)
        page.goto(server.url)
        settle(page)
        page.screenshot(path=ROOT / "docs/curves.png")


if __name__ == "__main__":
    main()
