"""What a grant has left, in words."""

from collections.abc import Iterator

from gatepost.authority.places import in_brief
from gatepost.authority.tree import Budget, Left
from gatepost.model.durations import in_words
from gatepost.model.wording import roughly


def left_in_words(agent: str, left: Left, time: int) -> Iterator[tuple[str, str, Budget | None]]:
    """A label, its text, and the budget that it tells of, if any."""

    def amount(label: str, budget: Budget, of_what: str = "") -> tuple[str, str, Budget]:
        whose = "" if budget.set_by == agent else f" (limit of {budget.set_by})"
        return label, f"{budget.left:,} of {budget.limit:,} left{of_what}{whose}", budget

    yield "may use", in_brief(left.tools), None
    if left.hand_on:
        yield "hands on", in_brief(left.hand_on), None
    if left.calls:
        yield amount("calls", left.calls)
    for total in left.totals:
        yield amount("total", total, f" for {total.what}")
    for rate in left.rates:
        yield amount("rate", rate, f" for {rate.what} in {in_words(rate.per or 0)}")
    if left.delegates:
        yield amount("delegates", left.delegates)
    if left.expires:
        yield "time", f"{roughly(left.expires - time)} left", None
