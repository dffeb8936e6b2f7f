"""`gatepost policy suggest`: a draft of the least authority, from the record."""

from gatepost.cli import state
from gatepost.cli.output import say_json, say_unmasked
from gatepost.model.errors import GatepostError
from gatepost.model.wording import counted
from gatepost.policy import load_policy
from gatepost.record.selection import Selection
from gatepost.whatif.draft import as_toml, authority_of, budgets_of
from gatepost.whatif.usage import Survey


def suggest(*, agent: str | None, since: str | None, policy: str | None, json: bool) -> int:
    in_force = load_policy(policy)
    state.refuse_a_server("policy suggest")
    with state.existing("record to draft from") as recorder:
        survey = Survey(recorder, in_force, Selection(agent=agent, since=since))
    if not survey.usage:
        causes = ", ".join(sorted({cause for cause, _, _ in survey.left_out}))
        left_out = f" ({counted(survey.left_out.total(), 'call')} left out: {causes})" if causes else ""
        whose = f" of {agent}" if agent else ""
        raise GatepostError(f'no call{whose} to draft from{left_out}; run the agent with mode = "audit" first')
    if json:
        names = sorted(survey.usage)
        say_json(
            {
                "authority": {name: authority_of(survey.usage[name]) for name in names},
                "budgets": {name: budgets_of(survey.usage[name]) for name in names},
                "left_out": [
                    {"cause": cause, "agent": agent, "tool": tool, "calls": count}
                    for (cause, agent, tool), count in survey.left_out.most_common()
                ],
            }
        )
    else:
        for line in as_toml(survey).splitlines():
            say_unmasked(line)  # The record is masked already, and a name such as `token = …` must stay whole.
    return 0
