import pandas as pd

IMAGE = "![](http://localhost:9/x.png)"


def test_from_a_messy_file_to_curves(visit, settle):
    rows = [f"{'FM'[i % 2]};{2 + i / 8:.2f};{85 + i % 7 + i / 2:.1f}" for i in range(120)]
    text = "\r\n".join(["Étude", "", f"Sexe;Âge;{IMAGE}", *rows, "F;5;999", "M;6;"])
    data = text.replace(".", ",").replace("x,png", "x.png").encode("cp1252")
    page = visit("/data")
    upload = page.locator("input[type=file]")
    upload.set_input_files({"name": "étude.xls", "mimeType": "text/plain", "buffer": data})
    page.get_by_text("A missing code: set those rows aside").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Rows set aside").click()
    assert pd.read_csv(download.value.path())["reason"].tolist() == [
        f"{IMAGE} has the missing code 999",
        f"{IMAGE} is missing",
    ]

    upload.set_input_files({"name": "bad.xlsx", "mimeType": "text/plain", "buffer": b"PK\x03\x04"})
    page.get_by_text("cannot be opened as a workbook").wait_for()
    page.get_by_role("button", name="See the curves").click()
    page.get_by_text("120 rows").wait_for()
    settle(page)

    page.get_by_role("link", name="Data").first.click()
    page.get_by_role("button", name="Back to étude").click()
    page.get_by_text("semicolon-separated Windows-1252 text").wait_for()
    settle(page)
    assert page.get_by_role("radio", name="A missing code").is_checked()
    assert page.get_by_text("In use · étude.xls").is_visible()
