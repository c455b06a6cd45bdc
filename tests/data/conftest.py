import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def clinic():
    """A small simulated clinic, as a clean file reads."""
    rng = np.random.default_rng(0)
    age = rng.uniform(2, 18, 60).round(2)
    return pd.DataFrame(
        {
            "id": [f"{i // 2:03d}" for i in range(60)],
            "sex": ["niña", "niño"] * 30,
            "âge": age,
            "height": (80 + 5 * age + rng.normal(0, 4, 60)).round(1),
            "grams": (6000 + 2511 * age).round(1),
        }
    )
