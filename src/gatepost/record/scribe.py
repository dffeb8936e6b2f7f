"""Turning what happened into what the record may hold."""

from gatepost.model.call import Call
from gatepost.model.decision import Decision
from gatepost.record.arguments import agent_label, argument_keys, digest_arguments, id_label, name_label
from gatepost.record.entry import Changed, Completed, Decided, Gap, stamp
from gatepost.record.kept import keep
from gatepost.record.key import Key
from gatepost.record.settle import Settlement


def decided(key: Key, call: Call, decision: Decision, policy: str, decided_by: str, case: str, grant: str) -> Decided:
    return Decided(
        *stamp(),
        id_label(key, call.session),
        call.call_id and id_label(key, call.call_id),
        agent_label(key, call.agent),
        name_label(key, call.tool),
        argument_keys(key, call.input),
        digest_arguments(key, call.input).hex(),
        key.id,
        decision.action,
        decision.would,
        reason_codes(key, decision) if decision.findings else (),
        policy,
        decided_by,
        case,
        grant,
    )


def failed(key: Key, call: Call, refusal: Decision, policy: str, decided_by: str, case: str, grant: str) -> Settlement:
    """For a call that met an error of ours. If describing it is what fails, a gap stands in its place."""
    try:
        return Settlement(decided(key, call, refusal, policy, decided_by, case, grant))
    except Exception:
        return Settlement(Gap(*stamp(), 1, "internal_error"))


def reason_codes(key: Key, decision: Decision) -> tuple[str, ...]:
    return tuple([id_label(key, code) for code in decision.reason_codes])


def completed(key: Key, session: str, call_id: str, outcome: str, case: str, closes: bool) -> Settlement:
    entry = Completed(*stamp(), id_label(key, session), id_label(key, call_id), outcome, case)
    return Settlement(entry, key.digest_of(entry.session, entry.call_id) if closes else b"")


def changed(
    key: Key, what: str, subject: str, agent: str, by: str = "", case: str = "", **values: object
) -> Settlement:
    """Those of `values` that are not empty are kept apart."""
    values = {name: value for name, value in values.items() if value}
    kept = keep(key, values) if values else None
    label = agent if agent == "*" else agent_label(key, agent)
    return Settlement(Changed(*stamp(), what, subject, label, by, case, kept.digest if kept else ""), kept=kept)
