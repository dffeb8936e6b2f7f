"""The shape of `decision_as_json`, for the OpenAPI spec."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct

from gatepost.model.call import Span
from gatepost.model.decision import Action
from gatepost.model.effects import KINDS

_WORDS = ("text", Annotated[str, Meta(description="The effect in plain words.")])
AnyEffect: Any = reduce(
    or_,
    (
        defstruct(f"{kind.__name__}Effect", [_WORDS], bases=(kind,), module=__name__, tag=tag, kw_only=True)
        for tag, kind in KINDS.items()
    ),
)


class Objection(Struct):
    rule: str
    severity: Literal["low", "medium", "high", "critical"]
    action: Action
    message: str
    remedy: str
    span: Span


class CallVerdict(Struct):
    action: Action
    allowed: Annotated[bool, Meta(description="Run the call only if this is true.")]
    would: Annotated[Action | None, Meta(description="In audit mode, what enforcement would have answered.")]
    review: Annotated[str | None, Meta(description="The request that a person must answer, or has answered.")]
    reason: Annotated[str, Meta(description="The verdict in words, for a person or a model.")]
    reason_codes: list[str]
    findings: list[Objection]
    effects: list[AnyEffect]
