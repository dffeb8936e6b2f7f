import pytest
from conformance.driver import Ask, Use
from conformance.stage import LIST, WIPE, assert_refused, pay

from gatepost import Authority

feature = pytest.mark.feature
READ = Use("read_crm", {"query": "leads"})


def may_use(stage, *tools, **limits):
    return Authority(tools=[*tools, *stage.driver.delegation_tools("helper", "worker")], **limits)


@feature("children")
def test_a_child_with_no_guard_is_guarded(stage):
    helper = stage.plan("helper", WIPE, LIST)
    stage.play(Ask(helper))
    assert stage.ran == ["ls"]
    assert_refused(helper.heard[0])
    assert [line for line in stage.record if line[1] == "shell"] == [
        ("lead/helper", "shell", "deny", "cancelled"),
        ("lead/helper", "shell", "allow", "ok"),
    ]


@feature("children")
def test_a_grandchild_is_guarded(stage):
    worker = stage.plan("worker", WIPE)
    stage.play(Ask(stage.plan("helper", Ask(worker))))
    assert stage.ran == []
    assert ("lead/helper/worker", "shell", "deny", "cancelled") in stage.record


@feature("delegation")
def test_a_childs_authority_narrows_and_the_parent_keeps_its_own(stage):
    helper = stage.plan("helper", READ, pay(5), LIST)
    narrow = Authority(tools=["read_crm", "shell"])
    stage.play(Ask(helper), pay(7), authority=may_use(stage, "read_crm", "pay"), delegates={helper: narrow})
    assert stage.ran == ["leads", 7]
    assert_refused(helper.heard[1], "scope_not_granted")
    assert_refused(helper.heard[2], "scope_not_granted")


@feature("delegation")
def test_a_budget_is_shared_with_children(stage):
    helper = stage.plan("helper", pay(30), pay(31))
    heard = stage.play(
        pay(60),
        Ask(helper),
        pay(11),
        pay(10),
        authority=may_use(stage, "pay", max_total={"pay.amount": 100}),
        delegates={helper: Authority(tools=["pay"])},
    )
    assert stage.ran == [60, 30, 10]
    assert_refused(helper.heard[1], "budget_exhausted")
    assert_refused(heard[2], "budget_exhausted")


@feature("delegation")
def test_an_undeclared_child_gets_nothing_more_than_its_parent(stage):
    heard = stage.play(Ask(helper := stage.plan("helper", pay(5))), authority=may_use(stage, "read_crm"))
    assert stage.ran == []
    assert_refused((helper.heard or heard)[0])


@feature("delegation")
def test_a_revocation_binds_a_child_at_work(stage):
    def read_crm(query: str) -> str:
        """A person revokes the caller while this runs."""
        stage.desk.revoke("lead/helper", by="dana")
        return "rows"

    helper = stage.plan("helper", READ, pay(5), tools=[read_crm])
    both = ["read_crm", "pay"]
    stage.play(Ask(helper), pay(7), authority=may_use(stage, *both), delegates={helper: Authority(tools=both)})
    assert stage.ran == [7]
    assert_refused(helper.heard[1], "revoked")
