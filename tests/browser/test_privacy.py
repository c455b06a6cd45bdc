"""The `visit` fixture also fails each test here if a page asks for anything from elsewhere."""

import numpy as np
import pandas as pd
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from app import SECTIONS
from benchmarks.browser import go_to

PAGES = [name.title() for icons in SECTIONS.values() for name in icons]
IMAGE = "age ![](/planted.png) **b** :red[r] $x$ www.planted.localhost :smile:"
TAGS = 'height <a href="/planted">a</a><img src="/planted.png"> %{x}'
GROUP = "sex [l](/planted) :material/home: http://localhost/planted a@planted.localhost"
LABELS = ["<b>f</b> ![](/planted.png)", "`m` <i>i</i>"]


def upload(page, settle, table, name):
    file = {"name": name, "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_role("heading", name="In use").filter(has_text=".csv").wait_for()
    settle(page)


def children(x_name, y_name, seed):
    rng = np.random.default_rng(seed)
    age = rng.uniform(2, 18, 300).round(2)
    return pd.DataFrame({x_name: age, y_name: (80 + 5 * age + rng.normal(0, 5, 300)).round(1)})


def test_odd_names_stay_text_on_every_page(visit, settle):
    page, requested = visit("/data"), []
    page.on("request", lambda request: requested.append(request.url))
    table = children(IMAGE, TAGS, 0).assign(**{GROUP: LABELS * 150})
    upload(page, settle, table, "![](planted.png) *a*.csv")
    for name in PAGES:
        go_to(page, name)
        planted = page.locator("[src*=planted], [*|href*=planted]")
        assert not planted.evaluate_all("(found) => found.map((each) => each.outerHTML)"), name
        assert not page.get_by_text("Something went wrong").count(), name
        if name == "Curves":
            assert page.locator(".xtitle").text_content().startswith(IMAGE)
            assert page.locator(".ytitle").text_content().startswith(TAGS)
            shown = page.get_by_test_id("stMain").inner_text().replace("\u2060", "")
            assert GROUP in shown and "![](planted.png) *a*.csv" in shown
    assert not [url for url in requested if "planted" in url]


def test_two_visitors_never_see_each_others_data(visit, settle):
    first, second = visit("/data"), visit("/data")
    upload(first, settle, children("age", "height_alder", 1), "same.csv")
    for name in ["Curves", "Data"]:
        go_to(second, name)
        assert "alder" not in second.content().lower(), name
    upload(second, settle, children("age", "height_birch", 2), "same.csv")
    for page, own, other in ((first, "alder", "birch"), (second, "birch", "alder")):
        for name in ["Curves", "Data"]:
            go_to(page, name)
            content = page.content().lower()
            assert own in content and other not in content and own not in page.url, name


def test_another_site_cannot_connect(server):
    address = f"{server.url.replace('http', 'ws')}/_stcore/stream"
    with connect(address, origin=server.url, proxy=None):
        pass
    with pytest.raises(InvalidStatus):
        connect(address, origin="http://localhost:1", proxy=None).close()
