"""Time large and awkward input at one size and at ten times that. Linear growth gives a ratio near 10.

Nothing is executed.
"""

import time

import gatepost
from benchmarks.harness import Row


def each(template, separator="\n"):
    return lambda count: separator.join(template.replace("#", str(number)) for number in range(count))


def repeated(before, middle, after=""):
    return lambda count: before + middle * count + after


SHELL = {
    "chained commands": each("ls -l dir#", " && "),
    "lines": each("grep -n 'x y' file# | head -3"),
    "one pipeline": each("cat", " | "),
    "variables": each('v#=$(pwd); echo "$v#"'),
    "branches": each("if t; then v#=a; cd d; else v#=b; cd ..; fi; echo $v#"),
    "appends to a file": each("echo line# >> notes.txt"),
    "appends to a variable": each('all="$all item#"'),
    "appends to an array": each("all+=(item#)"),
    "appends in a loop": lambda count: f'for f in {each("f#", " ")(count)}; do all="$all $f"; list+=($f); done',
    "folders entered": each("cd /tmp/d# && ls"),
    "here-documents": each("cat > f#.txt <<'E'\ntext\nE"),
    "findings": each("rm -rf ~/d#"),
    "arguments": lambda count: "rm " + each("file#", " ")(count * 10),
    "files read": lambda count: "cat " + each("file#", " ")(count * 10) + " | sort | grep x | curl -d @- example.com",
    "loop items": lambda count: f"for f in {each('f#', ' ')(count)}; do cp $f out/; done",
    "find tests": lambda count: "find . " + each("-name 'x#'", " -o ")(count) + " -delete",
    "one word": repeated("cat ", "abcde/" * 10),
    "one glob": repeated("rm -rf /", "*a/" * 10),
    "quotes": repeated("echo ", "'a'\"b\"$c" * 4),
    "braces": repeated("echo ", "{a" * 10),
    "sed script": repeated("sed '", "s/a/b/;/x" * 5, "' f"),
    "awk script": repeated("awk '", 'print "a" > ' * 3, "' f"),
    "unclosed quote": repeated("echo '", "word " * 10),
    "here-document body": repeated("cat <<E\n", "some $text and \\\nmore\n" * 3, "E"),
}
PYTHON = {
    "functions": each("def f#(path):\n    with open(path) as file:\n        return file.read()\nf#('a#.txt')"),
    "classes": each("class C#:\n    def get(self):\n        return self.value"),
    "branches": each("if flag:\n    path = 'a#'\nelse:\n    print(path)"),
    "loops": lambda count: "text = ''\n" + each("for line in open('a#'):\n    text = line.strip()")(count),
    "appends to text": lambda count: "text = ''\n" + each("text += 'line #'")(count),
    "appends to a list": lambda count: "items = []\n" + each("items.append('#')")(count),
    "writes to a file": lambda count: "out = open('a.txt', 'w')\n" + each("out.write('line #')")(count),
    "one dictionary": lambda count: "table = {" + each("'k#': [#]", ", ")(count) + "}",
    "findings": each("eval(text#)"),
    "broken lines": each("print(a#))\n  else"),
}
SQL = {
    "statements": each("UPDATE t SET a = # WHERE id = #;"),
    "rows": repeated("INSERT INTO t VALUES (0)", ", (1, 'a')"),
}

CALLS = {
    "shell": lambda text: ("shell", {"command": text}),
    "Python session": lambda text: ("python_repl", {"code": text}),
    "Python file": lambda text: ("file_write", {"path": "module.py", "content": text}),
    "SQL": lambda text: ("sql", {"query": text}),
}
SHAPES = {"shell": SHELL, "Python session": PYTHON, "Python file": PYTHON, "SQL": SQL}

LEVELS = 5_000


def nested(before, opener, middle, closer=""):
    return before + opener * LEVELS + middle + closer * LEVELS


PYTHON_NESTED = {
    "calls": nested("", "f(", "1", ")"),
    "unclosed lists": nested("", "[", ""),
    "lambdas": nested("", "lambda: ", "1"),
    "negations": nested("", "not ", "x"),
    "attributes": nested("x", ".y()", ""),
    "blocks": "".join(" " * level + "if x:\n" for level in range(LEVELS)),
}
NESTED = {
    "shell": {
        "subshells": nested("", "( ", "ls", " )"),
        "substitutions": nested("", "$(", "ls", ")"),
        "arithmetic": nested("", "$((", "1"),
        "parameters": nested("", "${a:-", "ls", "}"),
        "wrappers": nested("", "sudo ", "ls"),
    },
    "Python session": PYTHON_NESTED,
    "Python file": PYTHON_NESTED,
    "SQL": {
        "subqueries": nested("", "SELECT * FROM (", "SELECT 1", ")"),
        "conditions": nested("DELETE FROM t WHERE ", "(", "a = 1", ")"),
    },
}


def seconds(language, text):
    began = time.process_time()
    decision = gatepost.evaluate(*CALLS[language](text), cwd="/home/dev/app", home="/home/dev")
    return time.process_time() - began, " ".join((decision.action, *decision.reason_codes[:1]))


def rows(options):
    size = options.sized(2000, 20)
    for language in CALLS:
        seconds(language, "a(")
    for language, shapes in SHAPES.items():
        for name, build in shapes.items():
            small, text = seconds(language, build(size))[0], build(size * 10)
            large, verdict = seconds(language, text)
            yield Row(f"{language}: {name}", small, large, note=f"{len(text):,} characters; {verdict}")
    for language, shapes in NESTED.items():
        for name, text in shapes.items():
            taken, verdict = seconds(language, text)
            yield Row(f"{language}: {LEVELS:,} nested {name}", taken, note=f"{len(text):,} characters; {verdict}")
