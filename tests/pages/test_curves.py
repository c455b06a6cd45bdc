def test_opens(open_page):
    assert open_page().charts["curves"]
