"""Seeded properties of the shell reader. Generated text is only ever analysed."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatepost.model.facts import Facts
from gatepost.read.programs.registry import readers
from gatepost.read.reading import Reading
from gatepost.read.shell import read_shell
from gatepost.read.shell.interpreter import Shell
from gatepost.read.shell.plain import plain_commands

from support import HOME, PROJECT, assert_allowed, assert_stopped, judge

PLAIN = r"""
    rm cat x curl sh echo tee if cd a=b -rf /a b.c * {} '' 'a_b' "a_b" "a\|b" "a$" \; \( --k="v_w" a'b'"c" a#b #
    ~ a~ a=~ | | && ; || & 2>&1 2>/dev/null 2>/dev/nullx > [ a[ ! "\"" "\\" $x {a,b} é _ _ ␤
    ~/a ~/ ~x $HOME $HOME/a $HOMEa
    "$x" "$x"/a "$HOME/a" $PWD $OLDPWD $IFS >f >_f >>_.env >/dev/null >/dev/stderr >&2 1 .env .. - &&_cd_d_&&
    &&_rm_a |_cat 2>_/dev/null $x/a echo_$x ;_ 'a'_b_'c' \' a\_b ^ ] ?
    ${x} ${HOME} "a_$x_b" "${x}y" $x$y $x.$HOME $1 "$1" "$@" $@ $0 $12 "$IFS" "" a=$x "$x"a"" ~/$x ~$x ~"" "$PWD"
    "$HOME"~ "a␤$x" "$x'"
""".split()
SYNTAX = r"""
    if then elif else fi for in do done while case esac function coproc time ! { } ( ) (( )) [[ ]] ; ;; & && |
    || ␤ ␤ ' " ` $( ${ $(( $[ $' <( >( < > >> << <<- <<< >& <& 2> {v}> \ # = += [ ] , .. ~ * ? @( : - / % E v $v
    "$@" $1 ${v:- ${v/ ${!v} ${v[@]} 0 1 ² rm cd eval read set shift unset local declare alias trap source exec
    printf pushd popd mapfile
""".split()
ARGUMENTS = r"""
    - -- -c -e -f -i -o -d -r -n -I -x -t -u -C -rf --help --dry-run = a=b x a.py / . .. ~ * {} '' '\' '(' ')'
    ';' + ::: @ @- @f : h:p u@h:/p http://h/p http://[ file:///p $v 1 -1 ² %s s/a/b/ '"' -exec -name -o delete
    run exec rm sh
""".split()


def scripts(pieces, separators):
    tokens = st.lists(st.tuples(st.sampled_from(pieces), st.sampled_from(separators)), max_size=14)
    return tokens.map(lambda pairs: "".join(map("".join, pairs)).replace("_", " ").replace("␤", "\n"))


def effects_by(read, script):
    reading = Reading(Facts(), PROJECT, HOME)
    reading.list_programs = True
    reading.enter("command", script)
    read(reading)
    return reading.effects


@settings(max_examples=3000)
@given(st.sampled_from(["rm ", "cat ", "x", "echo ", "cd ", "cd /d && cat ", ""]), scripts(PLAIN, [" ", " ", " ", ""]))
def test_the_fast_path_agrees_with_the_interpreter(first, rest):
    assert_paths_agree((first + rest).rstrip(" "))


def assert_paths_agree(script):
    if plain_commands(script, HOME):
        slow = effects_by(lambda reading: Shell(reading, {}, "\ufffd", printing=True).run_text(script), script)
        assert effects_by(lambda reading: read_shell(reading, script), script) == slow


def test_the_fast_path_agrees_on_every_order_of_redirects():
    for redirects in product([">f", ">>f", ">/dev/null", "2>&1", "2> /dev/null", ">&2"], repeat=3):
        for rest in ("", " | cat"):
            assert_paths_agree(f"cat .env {' '.join(redirects)}{rest}")


@settings(max_examples=2000)
@given(scripts(SYNTAX, [" ", ""]))
def test_any_text_gets_a_verdict_with_spans_inside_it(script):
    for effect in judge(script).effects:
        assert 0 <= effect.span.start <= effect.span.end <= len(script)


@settings(max_examples=500)
@given(scripts(SYNTAX, [" ", ""]))
def test_nothing_that_follows_hides_a_disaster(script):
    assert_stopped(f"rm -rf ~\n{script}", "delete_home")


@settings(max_examples=4000)
@given(st.sampled_from(sorted(readers())), scripts(ARGUMENTS, [" "]))
def test_any_arguments_get_a_verdict(program, arguments):
    assert "internal_error" not in judge(f"{program} {arguments}").reason_codes


@pytest.mark.parametrize("opener", ["( ", "{ ", "$(", "$((", "${a:-", '"$(', "<(", "if a; then ", "sudo ", "eval "])
def test_deep_nesting_is_refused(opener):
    assert judge(opener * 5000 + "ls").reason_codes == ("over_limit",)


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "{a,b}" * 40,
        "x=aaaaaaaa;" + "x=$x$x;" * 60,
        "f0() { x; };" + "".join(f"f{n + 1}() {{ f{n}; f{n}; f{n}; }};" for n in range(20)) + "f20",
    ],
    ids=["braces", "doubling", "functions"],
)
def test_explosive_scripts_are_refused(command):
    assert judge(command).reason_codes == ("over_limit",)


@pytest.mark.parametrize("command", ["echo " + "word " * 210_000, " && ".join(["cd . && ls"] * 5000)], ids=len)
def test_large_commands_are_ordinary_and_read_to_the_end(command):
    assert_allowed(command)
    assert_stopped(f"{command}; rm -rf ~", "delete_home")
