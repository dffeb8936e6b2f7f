"""Grants that narrow, share budgets, expire and are revoked."""

import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from gate_support import locked, recorded
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from postgres_support import both_stores, embedded_only

from gatepost import Action, Authority, AuthorityError, Gate, OversightError, PolicyError, Rate, StoreError
from gatepost.authority.chain import Easing
from gatepost.record import recorder

pytestmark = both_stores

ALL = Authority(tools=["*"])
fork = multiprocessing.get_context("fork")


def codes(grant, tool="t", arguments=None, **options):
    return grant.check(tool, arguments or {}, **options).reason_codes


def passes(grant, times, tool="t", arguments=None):
    return sum(grant.check(tool, arguments or {}).allowed for _ in range(times))


def in_processes(count, work):
    """The sum of what `work` returns in forked workers that start together."""
    start, results = fork.Barrier(count), fork.SimpleQueue()
    workers = [fork.Process(target=lambda: (start.wait(), results.put(work()))) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * count
    return sum(results.get() for _ in workers)


@pytest.fixture
def gate():
    with Gate() as gate:
        yield gate


def test_a_child_gets_the_meet_of_its_request_and_its_parent(gate):
    lead = gate.grant("lead", Authority(tools=["crm_*", "pay"], arguments={"pay.amount": {"max": 10}}))
    child = lead.delegate("child", Authority(tools=["crm_read", "pay", "mail"], arguments={"pay.amount": {"max": 99}}))
    assert child.agent == "lead/child" and not codes(child, "crm_read")
    assert codes(child, "crm_export") == codes(child, "mail") == ("scope_not_granted",)
    assert codes(child, "pay", {"amount": 11}) == ("argument_out_of_range",)


def test_a_coordinator_hands_on_what_it_cannot_use(gate):
    lead = gate.grant("lead", Authority(tools=["plan"], hand_on=["pay"]))
    child = lead.delegate("child", ALL)
    assert [grant.permits(tool) for grant in (lead, child) for tool in ("plan", "pay")] == [True, False, False, True]


@pytest.mark.parametrize(
    ("terms", "levels", "code"),
    [
        ({"hand_on": []}, 0, "delegation_not_granted"),
        ({"max_depth": 2}, 2, "depth_exceeded"),
        ({}, 32, "depth_exceeded"),
    ],
)
def test_depth(gate, terms, levels, code):
    grant = gate.grant("lead", Authority(tools=["*"], **terms))
    for _ in range(levels):
        grant = grant.delegate("child", Authority(tools=["*"], max_depth=99))
    with pytest.raises(AuthorityError) as refused:
        grant.delegate("child", ALL)
    assert refused.value.code == code


def test_fan_out_counts_only_live_children(gate, clock):
    lead = gate.grant("lead", Authority(tools=["*"], max_children=1))
    with lead.delegate("a", ALL, separate=True) as first, pytest.raises(AuthorityError, match="too_many_children"):
        lead.delegate("a", ALL, separate=True)
    assert codes(first) == ("grant_ended",)
    lead.delegate("b", ALL).revoke()
    lead.delegate("c", Authority(tools=["*"], ttl=10))
    clock(11)
    assert not codes(lead.delegate("d", ALL))


def test_sixteen_children_share_a_limit_of_ten_calls(gate):
    lead = gate.grant("lead", Authority(tools=["*"], max_calls=10))
    children = [lead.delegate(f"child{n}", Authority(tools=["*"], max_calls=10)) for n in range(16)]
    assert sum(passes(grant, 10) for grant in (*children, lead)) == 10
    assert codes(lead) == ("calls_exhausted",)


def test_a_total_is_cumulative_and_exact(gate):
    lead = gate.grant("lead", Authority(tools=["pay", "look"], max_total={"pay.amount": 0.3}))
    child = lead.delegate("child", ALL)
    assert passes(child, 2, "pay", {"amount": 0.1}) + passes(lead, 2, "pay", {"amount": "0.10"}) == 3
    assert codes(child, "pay", {"amount": 1e-30}) == ("budget_exhausted",) and not codes(child, "look")
    assert codes(child, "pay", {"amount": -1}) == codes(child, "pay", {"amount": [1, -1]}) == ("argument_unreadable",)
    assert codes(child, "pay") == ("argument_missing",)


def test_a_call_that_does_not_run_spends_nothing(gate):
    terms = {"max_calls": 1, "max_total": {"pay.amount": 5}, "rates": {"*": Rate(1, 60)}}
    grant = gate.grant("a", Authority(tools=["pay", "shell"], **terms))
    assert codes(grant, "other") and codes(grant, "pay", {"amount": 6})
    assert grant.check("shell", {"command": "git reset --hard"}).action is Action.REVIEW
    assert not codes(grant, "pay", {"amount": 5}, dry_run=True) and not codes(grant, "pay", {"amount": 5})
    assert set(codes(grant, "pay", {"amount": 5}, dry_run=True)) == {
        "calls_exhausted",
        "budget_exhausted",
        "rate_exceeded",
    }


def test_a_dry_run_leaves_no_trace(gate, state_home):
    grant = gate.grant("a", ALL)
    before = recorded(state_home)
    assert grant.check("shell", {"command": "git reset --hard"}, dry_run=True).review is None
    assert not codes(grant, dry_run=True)
    assert recorded(state_home) == before and not gate.desk.reviews()


def test_an_open_call_pays_once_and_a_reused_id_buys_nothing(gate):
    grant = gate.grant("a", Authority(tools=["*"], max_calls=2))
    assert not codes(grant, call_id="1") and not codes(grant, call_id="1")
    gate.complete("1", "ok")
    assert not codes(grant, call_id="1")
    assert codes(grant, "t", {"other": 1}, call_id="1") == ("calls_exhausted",)


def test_a_rate_slides_and_is_shared(gate, clock):
    lead = gate.grant("lead", Authority(tools=["*"], rates={"mail_*": {"calls": 2, "per": "1 min"}}))
    child = lead.delegate("child", ALL)
    assert passes(lead, 1, "mail_a") == 1
    clock(40)
    assert passes(child, 3, "mail_b") == 1 and passes(child, 3) == 3
    clock(21)
    assert passes(child, 3, "mail_a") == 1


def test_a_child_does_not_outlive_its_parent(gate, clock):
    lead = gate.grant("lead", Authority(tools=["*"], ttl=100))
    clock(90)
    child = lead.delegate("child", Authority(tools=["*"], ttl=100))
    assert not codes(child)
    clock(11)
    assert codes(child) == ("grant_expired",)
    with pytest.raises(AuthorityError, match="grant_expired"):
        lead.delegate("late", ALL)


def test_a_restart_resumes_budget_and_expiry_until_the_term_is_over(clock):
    def restarted(**options):
        return Gate().grant("lead", Authority(tools=["*"], max_calls=3, ttl=100), **options)

    assert passes(restarted(), 2) == 2
    clock(90)
    resumed = restarted()
    assert passes(resumed, 2) == 1
    clock(11)
    assert codes(resumed) == ("grant_expired",) and passes(restarted(), 4) == 3
    assert passes(restarted(renew=True), 4) == 3


def test_threads_spend_a_budget_exactly(gate):
    grant = gate.grant("lead", Authority(tools=["*"], max_calls=100))
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: passes(grant, 25), range(8))) == 100


def test_eight_processes_racing_for_a_thousand_spend_a_thousand(state_home):
    def work():
        lead = Gate().grant("lead", Authority(tools=["pay"], max_total={"pay.amount": 1000}))
        return passes(lead.delegate("worker", ALL, separate=True), 200, "pay", {"amount": 1})

    assert in_processes(8, work) == 1000
    assert sum(getattr(line.entry, "action", "") == "allow" for line in recorded(state_home)) == 1000


def test_forked_workers_share_an_inherited_grant(gate, state_home):
    grant = gate.grant("lead", Authority(tools=["*"], max_calls=50))
    assert passes(grant, 10) + in_processes(2, lambda: passes(grant, 50)) == 50
    assert all(line.authentic for line in recorded(state_home))


def test_revocation_cascades_and_binds_the_next_call_in_any_process(gate):
    lead = gate.grant("lead", ALL)
    child, sibling = lead.delegate("child", ALL), lead.delegate("sibling", ALL)
    grandchild = child.delegate("grandchild", ALL)
    assert not codes(grandchild, call_id="open")
    assert in_processes(1, lambda: len(Gate().desk.revoke("child"))) == 1
    assert codes(child) == codes(grandchild) == codes(grandchild, call_id="open") == ("revoked",)
    assert not codes(lead) and not codes(sibling)
    with pytest.raises(AuthorityError, match="revoked"):
        child.delegate("another", ALL)


def test_a_name_stays_revoked_until_it_is_renewed(gate):
    lead = gate.grant("lead", ALL)
    lead.delegate("child", ALL, separate=True).finish()
    gate.desk.revoke("lead/child")
    revoked = Gate().grant("lead", ALL).delegate("child", ALL, separate=True)
    assert codes(revoked) == ("revoked",)
    gate.desk.renew("child")
    assert codes(revoked) and not codes(lead.delegate("child", ALL))


def test_a_misspelt_or_ambiguous_name_revokes_nothing(gate):
    for root in ("a", "b"):
        gate.grant(root, ALL).delegate("writer", ALL)
    with pytest.raises(OversightError, match="a/writer or b/writer"):
        gate.desk.revoke("writer")
    with pytest.raises(OversightError, match="did you mean 'a/writer'"):
        gate.desk.revoke("a/writr")


def test_naming_a_granted_agent_applies_its_authority(gate):
    gate.grant("lead", Authority(tools=["a"]))
    assert [gate.check("b", {}, agent=agent).allowed for agent in ("lead", "lead/x", "other")] == [False, False, True]


def test_a_declared_authority_binds_code_that_asks_for_more(project):
    (project / "gatepost.toml").write_text(
        '[authority.lead]\ntools = ["a", "b"]\nmax_calls = 2\n[authority.child]\ntools = ["a"]\n'
    )
    assert codes(Gate().grant("lead", ALL), "c") == ("scope_not_granted",)
    child = Gate().grant("lead").delegate("child")
    assert codes(child, "b") and not codes(child, "a")
    assert [Gate().check("b", {}, agent="lead").allowed for _ in range(2)] == [True, False]
    with pytest.raises(PolicyError, match="did you mean 'child'"):
        child.delegate("chlid")


def test_a_declared_authority_stays_expired_until_a_person_renews_it(clock):
    policy = {"authority": {"a": {"tools": ["t"], "ttl": 10}}}
    running = Gate(policy=policy)
    assert running.check("t", {}, agent="a").allowed
    clock(11)
    assert Gate(policy=policy).check("t", {}, agent="a").reason_codes == ("grant_expired",)
    Gate().desk.renew("a")
    assert running.check("t", {}, agent="a").allowed


@embedded_only
def test_a_governed_call_is_deferred_while_the_store_is_away(gate, state_home, monkeypatch):
    monkeypatch.setattr(recorder, "INSISTENCE_SECONDS", 0.01)
    monkeypatch.setattr(recorder, "PATIENCE_SECONDS", 0.01)
    grant = gate.grant("a", Authority(tools=["t"], max_calls=1))
    with locked(state_home):
        assert grant.check("t", {}).action is Action.DEFER
        assert grant.check("other", {}).action is Action.DENY
        assert gate.check("t", {}).allowed
    assert passes(grant, 2) == 1
    actions = [line.entry.action for line in recorded(state_home)[1:]]
    assert actions == ["defer", "deny", "allow", "allow", "deny"]


def test_governance_with_no_writable_state_fails_at_set_up(project):
    (project / "obstacle").touch()
    with pytest.raises(StoreError, match="GATEPOST_HOME"):
        Gate(state_dir=project / "obstacle/state").grant("a", ALL)
    with pytest.raises(StoreError, match="GATEPOST_HOME"):
        Gate(state_dir=project / "obstacle/state", policy={"authority": {"a": {}}})


TOOLS = ["crm_read", "crm_export", "pay", "file_write"]
patterns = st.just(["*"]) | st.lists(st.sampled_from([*TOOLS, "crm_*", "*"]), max_size=3)
places = st.lists(st.sampled_from(["/a", "/a/b", "/", "/c"]), max_size=2)
limits = st.one_of(
    st.fixed_dictionaries({"max": st.sampled_from([7, 4, 0]), "optional": st.booleans()}),
    st.fixed_dictionaries({"values": st.lists(st.integers(0, 9), max_size=4)}),
)
authorities = st.builds(
    Authority,
    tools=patterns,
    hand_on=st.none() | patterns.filter(bool),
    arguments=st.dictionaries(st.just("n"), limits),
    effects=st.none() | st.just({"opaque": "*"}) | st.fixed_dictionaries({"write": places, "opaque": patterns}),
    max_calls=st.none() | st.sampled_from([6, 2, 0]),
    max_total=st.dictionaries(st.just("n"), st.sampled_from([20, 5, 0])),
).filter(lambda authority: authority.tools or authority.hand_on)
calls = st.tuples(
    st.sampled_from(TOOLS),
    st.fixed_dictionaries(
        {
            "path": st.sampled_from(["/a/x", "/a/b/x", "/c/x", "/a/../d"]),
            "content": st.just(""),
            "n": st.sampled_from([1, 0, 2, 3, 5, 9, -1, None]),
        }
    ),
)


def test_no_sequence_of_delegations_widens_anything(gate):
    """Whatever a descendant runs, each ancestor would have run it alone, on what it may hand on."""

    @settings(max_examples=200)
    @given(
        st.lists(authorities, min_size=2, max_size=5),
        st.lists(st.tuples(st.sampled_from([1, 2, 3, 4, 0]), calls), min_size=8),
    )
    def check(chain, attempts):
        name = f"run{time.perf_counter_ns()}"
        grants = [gate.grant(name, chain[0])]
        for authority in chain[1:]:
            grants.append(grants[-1].delegate("child", authority))
        alone = [gate.grant(f"{name}-{n}", _as_a_root(authority)) for n, authority in enumerate(chain)]
        for level, call in attempts:
            level %= len(grants)
            if grants[level].check(*call).allowed:
                ran.append(level)
                assert all(ancestor.check(*call).allowed for ancestor in alone[:level])

    ran = []
    check()
    assert sum(level > 0 for level in ran) > 20


def _as_a_root(authority):
    return replace(authority, tools=authority.tools if authority.hand_on is None else authority.hand_on)


@embedded_only
def test_the_delegates_of_a_process_that_died_free_their_places():
    def worker():
        return Gate().grant("lead", Authority(tools=["*"], max_children=1)).delegate("worker", ALL, separate=True)

    assert in_processes(1, lambda: passes(worker(), 1)) == 1
    assert not codes(worker())
    with pytest.raises(AuthorityError, match="too_many_children"):
        worker()


def test_a_delegate_binds_its_name_even_if_nobody_keeps_the_grant(gate):
    gate.grant("lead", ALL).delegate("child", Authority(tools=["a"]))
    assert gate.check("b", {}, agent="lead/child").reason_codes == ("scope_not_granted",)


@pytest.mark.parametrize("dry_run", [False, True])
def test_each_declared_name_in_a_path_binds(dry_run):
    gate = Gate(policy={"authority": {"lead": {"tools": ["a", "b"]}, "child": {"tools": ["b", "c"]}}})

    def permitted(agent):
        return "".join(tool for tool in "abcd" if gate.check(tool, {}, agent=agent, dry_run=dry_run).allowed)

    agents = ("lead/other", "lead/child", "lead/other/child/more", "stranger/child", "stranger")
    assert list(map(permitted, agents)) == ["ab", "b", "b", "bc", "abcd"]


def test_a_declared_delegate_follows_its_parents_revocation_and_renewal():
    gate = Gate(policy={"authority": {"lead": {"tools": "t"}, "child": {"tools": "t"}}})
    for act, expected in (
        (gate.desk.halts, ()),
        (lambda: gate.desk.revoke("lead"), ("revoked",)),
        (lambda: gate.desk.renew("lead"), ()),
    ):
        act()
        assert gate.check("t", {}, agent="lead/child").reason_codes == expected


def test_a_dry_run_starts_no_term(state_home):
    assert Gate(policy={"authority": {"a": {"tools": "t", "ttl": 1}}}).check("t", {}, agent="a", dry_run=True).allowed
    assert not recorded(state_home)


def test_the_declared_and_the_asked_terms_of_one_grant_both_hold():
    policy = {"authority": {"lead": {"tools": "*", "max_calls": 2}, "mute": {"tools": "*", "hand_on": []}}}
    gate = Gate(policy=policy)
    assert passes(gate.grant("lead", Authority(tools="*", max_calls=5)), 9) == 2
    with pytest.raises(AuthorityError, match="delegation_not_granted"):
        gate.grant("mute", ALL).delegate("child", ALL)


def test_each_change_to_a_grant_is_in_the_record(gate, state_home):
    gate.grant("lead", ALL).delegate("child", ALL, separate=True).finish()
    gate.desk.revoke("lead", by="dana"), gate.desk.renew("lead", by="erin")
    assert [(line.entry.what, line.entry.agent, line.entry.by) for line in recorded(state_home)] == [
        ("granted", "lead", ""),
        ("delegated", "lead/child", ""),
        ("finished", "lead/child", ""),
        ("revoked", "lead", "dana"),
        ("renewed", "lead", "erin"),
    ]


def test_separate_grants_of_one_name_spend_apart_and_are_revoked_together(gate):
    lead, once = gate.grant("lead", ALL), Authority(tools="*", max_calls=1)
    grants = [lead.delegate("child", once, separate=separate) for separate in (False, True, True)]
    assert [passes(grant, 2) for grant in grants] == [1, 1, 1]
    gate.desk.revoke("child")
    assert all("revoked" in codes(grant) for grant in grants)


def test_a_whole_path_names_its_grant_though_others_end_in_it(gate):
    nested, root = gate.grant("a", ALL).delegate("writer", ALL), gate.grant("writer", ALL)
    gate.desk.revoke("writer")
    assert (codes(root), codes(nested)) == (("revoked",), ())


def test_renewing_ends_the_old_term_and_its_delegates(gate):
    child = gate.grant("lead", ALL).delegate("child", ALL, separate=True)
    gate.desk.renew("lead")
    assert codes(child) == ("grant_ended",)


@pytest.mark.parametrize(("first", "second"), [(10, 100), (100, 10)])
def test_a_term_is_over_once_the_shorter_of_its_old_and_new_lengths_is(clock, first, second):
    old = Gate().grant("lead", Authority(tools="*", ttl=first))
    child = old.delegate("child", ALL, separate=True)
    clock(11)
    new = Gate().grant("lead", Authority(tools="*", ttl=second))
    assert new.id != old.id and not codes(new)
    assert "grant_ended" in codes(child)


@pytest.mark.parametrize(("counted", "left"), [(True, 1), (False, 2)])
def test_a_tool_that_only_starts_a_delegate_need_not_be_granted(gate, counted, left):
    grant = gate.grant("lead", Authority(tools=["pay"], max_calls=2, max_total={"amount": 9}))
    crossing = grant.eased(Easing("ask_helper", counted))
    assert not codes(crossing, "ask_helper") and codes(crossing, "other") == ("scope_not_granted",)
    assert passes(grant, 3, "pay", {"amount": 1}) == left


def test_a_call_that_one_grant_has_paid_for_is_still_charged_to_the_others(gate):
    lead = gate.grant("lead", Authority(tools="*", max_calls=1))
    child = lead.delegate("child", Authority(tools="*", max_calls=2))
    assert passes(child.eased(Easing(paid=(lead.id,))), 3) == 2 and passes(lead, 2) == 1


def test_a_grant_that_has_ended_makes_no_delegate(gate):
    with gate.grant("lead", ALL).delegate("child", ALL, separate=True) as child:
        pass
    with pytest.raises(AuthorityError, match="grant_ended"):
        child.delegate("late", ALL)
