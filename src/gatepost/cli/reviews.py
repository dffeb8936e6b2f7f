"""`gatepost reviews`, `approve` and `reject`."""

from msgspec import to_builtins

from gatepost.cli import office, state
from gatepost.cli.moments import as_clock
from gatepost.cli.output import ACTION_STYLES, Part, complain, say, say_json
from gatepost.cli.whole_call import say_arguments
from gatepost.gate.remote.views import Review
from gatepost.model.errors import StoreError
from gatepost.model.wording import roughly, spelled_out
from gatepost.oversight.kept_call import EFFECTS_KEPT, KeptCall, is_altered
from gatepost.oversight.requests import Request
from gatepost.oversight.shown_call import glimpse
from gatepost.oversight.words import consequence, is_trial, stakes_in_words, state_in_words
from gatepost.record.entry import now
from gatepost.record.moments import as_text

_STYLES = {"pending": "yellow", "approved": "green", "rejected": "red"}
_WAITING, _SAMPLED, _TRIED, _PAST = (
    "Waiting for an answer",
    "Already ran, and sampled for a later look",
    "Tried with `gatepost check`; no agent waits on these",
    "Answered or expired",
)


def reviews(request_id: str | None, *, all: bool, json: bool) -> int:
    if request_id is not None:
        with office.existing(f"request {request_id!r}") as desk:
            review = _undamaged(desk.review_in_full(request_id))
        if json:
            say_json(_as_json(review))
        else:
            _say_request(review)
        return 0
    with office.if_any() as kept:
        found = kept.reviews_in_full(all=all) if kept else []
    if not found:
        complain(f"{'no request was made' if all else 'nothing waits for review'} in {state.shown_place()}")
    elif json:
        for review in found:
            say_json(_as_json(_undamaged(review)))
    else:
        _say_queue(found)
    return 0


def _undamaged(review: Review) -> Review:
    if review.problem:
        raise StoreError(review.problem)
    return review


def answer(request_id: str, approves: bool, *, by: str | None, why: str, json: bool) -> int:
    with office.existing(f"request {request_id!r}", by) as desk:
        request = (desk.approve if approves else desk.reject)(request_id, by=by, why=why)
        if json:
            say_json(_as_json(_undamaged(desk.review_in_full(request.id))))
            return 0
    verb = ("Approved", "bold green") if approves else ("Rejected", "bold red")
    say(verb, f" {request.id}, {_subject(request)}, as {request.answers[-1].by}. {consequence(request)}")
    return 0


def _say_queue(reviews: list[Review]) -> None:
    for title in (_WAITING, _SAMPLED, _TRIED, _PAST):
        if group := [review for review in reviews if _section(review.request) == title]:
            say((title, "bold"), (f" ({len(group):,})", "dim"))
            for review in group:
                request = review.request
                say("  ", (request.id, "bold"), f"  {_subject(request)}  ", *_standing(request))
                say(" " * 14, _glimpse(review))
                if request.reason_codes:
                    say(" " * 14, (", ".join(request.reason_codes), "yellow"))
            say()
    say(("`gatepost reviews ID` shows the whole call. Then `gatepost approve ID` or `gatepost reject ID`.", "dim"))


def _section(request: Request) -> str:
    if request.state != "pending":
        return _PAST
    return _SAMPLED if request.sampled else _TRIED if is_trial(request.agent) else _WAITING


def _standing(request: Request) -> list[Part]:
    age = f"{roughly(now() - request.opened)} ago"
    if request.state != "pending":
        sample = "sampled, " if request.sampled else ""
        return [(request.state, _STYLES.get(request.state, "")), (f", {sample}opened {age}", "dim")]
    two = f", {len(request.answers)} of {request.approvals_needed} approvals" if request.approvals_needed > 1 else ""
    return [(f"{age}, {roughly(request.expires - now())} left{two}", "dim")]


def _glimpse(review: Review) -> str:
    return glimpse(review.call.input) if review.call else review.problem or "its arguments are no longer kept"


def _subject(request: Request) -> str:
    return f"{request.agent}: {request.tool}" if request.agent else request.tool


def _say_request(review: Review) -> None:
    request, call = review.request, review.call
    say((f"Request {request.id}", "bold"), ": ", (state_in_words(request), _STYLES.get(request.state, "")))
    is_open = request.state in ("pending", "approved")
    facts = {
        "Agent": request.agent,
        "Tool": request.tool,
        "Folder": call.cwd if call else "",
        "Case": request.case,
        "Stakes": stakes_in_words(call.stakes) if call and call.stakes else "",
        "Opened": f"{as_clock(request.opened)} ({roughly(now() - request.opened)} ago)",
        "Expires": f"{as_clock(request.expires)} (in {roughly(request.expires - now())})" if is_open else "",
    }
    for label, fact in facts.items():
        if fact:
            say((f"  {label:<9}", "dim"), fact)
    if call:
        _say_call(call)
    else:
        _say_title("The call")
        say(f"  Its arguments are no longer kept. Reason codes: {', '.join(request.reason_codes) or 'none'}.")
    if request.answers:
        _say_title("Answers")
    for given, why in zip(request.answers, review.notes, strict=True):
        verb = ("approved", "green") if given.approves else ("rejected", "red")
        say((f"  {as_clock(given.time)}  ", "dim"), f"{given.by} ", verb, f": {why}" if why else "")
    if request.state == "pending":
        say()
        say((f"gatepost approve {request.id} --why '...'   or   gatepost reject {request.id} --why '...'", "dim"))


def _say_call(call: KeptCall) -> None:
    _say_title("The call")
    say_arguments(call.input, [finding.span for finding in call.findings])
    if is_altered(call.input):
        say(("  Marks in brackets stand for secrets and personal data. What follows is about the real text.", "dim"))
    if call.findings:
        _say_title("Findings")
    for rule, action, message in dict.fromkeys((each.rule, each.action, each.message) for each in call.findings):
        level = ("reported only" if action == "allow" else str(action), ACTION_STYLES[action])
        say("  ", (rule, "bold"), " (", level, "): ", spelled_out(message))
    if call.effects:
        _say_title("What it does")
    for effect in dict.fromkeys(call.effects):
        say("  - ", spelled_out(effect))
    if len(call.effects) >= EFFECTS_KEPT:
        say((f"  Only its first {EFFECTS_KEPT} effects are listed, and it may have more.", "yellow"))


def _say_title(title: str) -> None:
    say()
    say((title, "bold"))


def _as_json(review: Review) -> dict[str, object]:
    request, call = review.request, to_builtins(review.call) or {}
    answers = [
        {"by": each.by, "approves": each.approves, "time": as_text(each.time), "why": why}
        for each, why in zip(request.answers, review.notes, strict=True)
    ]
    plain = ("id", "state", "sampled", "agent", "tool", "case", "reason_codes", "approvals_needed")
    return {
        **{name: getattr(request, name) for name in plain},
        "trial": is_trial(request.agent),
        "opened": as_text(request.opened),
        "expires": as_text(request.expires),
        "answers": answers,
        **{name: call.get(name) for name in ("input", "cwd", "stakes", "findings", "effects")},
    }
