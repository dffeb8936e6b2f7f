import ast
import inspect

import gatepost


def test_a_type_checker_sees_the_names_that_load_lazily():
    imports = [node for node in ast.walk(ast.parse(inspect.getsource(gatepost))) if isinstance(node, ast.ImportFrom)]
    seen = {name.name: node.module for node in imports for name in node.names if node.module.startswith("gatepost.")}
    assert sorted(seen) == sorted(gatepost.__all__)
    assert all(getattr(gatepost, name).__module__.startswith(module) for name, module in seen.items())


def test_a_prompt_can_complete_them():
    assert set(gatepost.__all__) <= set(dir(gatepost))
