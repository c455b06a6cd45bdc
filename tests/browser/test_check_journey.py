from playwright.sync_api import expect


def test_a_point_is_picked_on_the_chart_excluded_and_brought_back(visit, settle):
    page = visit("/check?model=cubic&n=200")
    points = page.locator(".scatterlayer .trace").nth(1).locator(".point")
    expect(points).to_have_count(200)
    box = points.first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    expect(page.locator(".hovertext")).to_contain_text("Row ")
    row = page.locator(".hovertext").text_content().split()[1].rstrip(":")
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_role("textbox", name="Picked rows")).to_have_value(row, timeout=30_000)

    page.get_by_role("button", name="Exclude 1 picked").click()
    settle(page)
    expect(page.get_by_text("1 excluded by you")).to_be_visible()
    expect(points).to_have_count(199)

    page.get_by_role("button", name="Undo last exclusion").click()
    settle(page)
    expect(page.get_by_text("excluded by you")).to_have_count(0)
    expect(points).to_have_count(200)
