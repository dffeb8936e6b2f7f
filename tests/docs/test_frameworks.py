"""The pages about one framework, each in the environment that has it. `test_pages.py` has the conventions."""

import pytest
from docs.scenes.frameworks import SCENES


@pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai")
@pytest.mark.parametrize("page", SCENES)
def test_page(page, follow):
    follow(page, SCENES[page])
