from playwright.sync_api import expect

TRACE = """name => [...document.querySelector('.js-plotly-plot').data
    .find((trace) => trace.name?.startsWith(name)).x]"""


def test_a_click_moves_x_on_both_pages_and_the_gradient_plays(visit, settle):
    page = visit("/bagging?model=cubic&n=300&bagging_step=weights")

    def click_at(share):
        area = page.locator(".nsewdrag").first.bounding_box()
        page.mouse.click(area["x"] + share * area["width"], area["y"] + 20)
        settle(page)

    click_at(0.25)
    assert -2 < page.evaluate(TRACE, "Estimate at x")[0] < -1

    page.get_by_role("link", name="Quantization").click()
    page.get_by_text("3 · One cell").click()
    settle(page)
    click_at(0.5)
    assert all(abs(x) < 1 for x in page.evaluate(TRACE, "The cell"))

    page.get_by_text("2 · The grid").click()
    settle(page)
    start = page.evaluate(TRACE, "Grid")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(
        "document.querySelector('.js-plotly-plot').data.at(-1).x[0] >= 3", polling=100
    )
    page.get_by_role("button", name="Pause").click()
    settle(page)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert page.evaluate(TRACE, "Grid") != start
    assert page.evaluate("document.querySelector('.js-plotly-plot').data.at(-1).x[0]") < 300
