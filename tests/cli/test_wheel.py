import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]
OPEN_HOME_PAGE = """
import sys
from streamlit.testing.v1 import AppTest
from centilab.cli.launcher import app_path

sys.path.insert(0, str(app_path().parent))
page = AppTest.from_string("from app import main; main()", default_timeout=120).run()
assert page.get("bidi_component") and not page.exception and not page.error
print(app_path())
"""


def test_a_wheel_holds_the_whole_dashboard_and_its_private_defaults(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
    printed = subprocess.check_output(
        [sys.executable, "-c", OPEN_HOME_PAGE],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")},
        text=True,
    )
    site = Path(printed.strip()).parent
    assert site.is_relative_to(tmp_path) and (site / ".streamlit/config.toml").is_file()
    assert {p.name for p in site.glob("pages/*")} >= {p.name for p in ROOT.glob("pages/*.py")}
