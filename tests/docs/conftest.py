import shutil

import pytest
from docs.reader import Reader


@pytest.fixture(autouse=True)
def needs_shfmt():
    if not shutil.which("shfmt"):
        pytest.skip("needs shfmt, which .ci/run installs")


@pytest.fixture
def follow(request):
    def follow(page, scene):
        reader = Reader(page, request)
        request.addfinalizer(reader.close)
        if scene:
            scene(reader)
        reader.read()

    return follow
