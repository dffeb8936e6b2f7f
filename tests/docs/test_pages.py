"""Every fenced block in README.md and docs/*.md is run, or is listed in `not_run.py` with its reason.

A page's blocks run in order, in a scratch project with its own HOME and GATEPOST_HOME, and reach only loopback.

| Block | What happens |
|---|---|
| `python` | It is executed. A page's blocks share their names, so state a result with `assert` |
| `sh` | Each command runs in bash and must exit with 0, or with 1 if that is a verdict. Variables carry over |
| `console` | The same for each `$ ` line, and the lines below it must be its output |
| `toml` | It replaces `gatepost.toml`, and must pass `gatepost policy check` |
| `json`, `yaml` | It is parsed |
| A first line such as `# app.py` | It is saved as that file, for a later command or the scene to run |

- In output, ids, times and runs of spaces may differ. `…` and a line of `...` stand for any text. An id that was
  shown stands for the real one in later commands.
- A command that serves is left running on a free port, for which 8470 stands.
- Pages hold dangerous samples, so only the programs in `commands.py` are ever executed. Give a scripted model only
  tools that do nothing.
- What a page takes for granted, such as a model or a waiting request, is set up by its scene: the function in
  `scenes/` that has the page's name. A scene also checks what the prose says of the results.
- Pages about one framework are in `test_frameworks.py`, which runs in both environments.
"""

import pytest
from docs.manual import PAGES
from docs.scenes import frameworks, local, server

SCENES = local.SCENES | server.SCENES


@pytest.mark.parametrize("page", [page for page in PAGES if page not in frameworks.SCENES])
def test_page(page, follow):
    follow(page, SCENES.get(page))
