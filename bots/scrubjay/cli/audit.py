"""Who proposed and approved what, and when."""

import csv
import json
import sys

from scrubjay.store.connection import Store
from scrubjay_memory.review import Proposal

_COLUMNS = (
    *("id", "scope", "proposed_at", "proposed_by", "proposer", "adds", "removes", "first_text"),
    *("state", "decided_at", "decided_by", "decider", "reason"),
)


async def export(store: Store, as_json: bool) -> None:
    proposals = await store.memory.review.everything()
    rows = [_row(proposal) for proposal in proposals if not proposal.asked]
    if as_json:
        print(json.dumps([dict(zip(_COLUMNS, row, strict=True)) for row in rows]))
        return
    # A spreadsheet would run a cell that starts like a formula.
    inert = [
        [f"'{cell}" if cell.startswith(tuple("=+-@")) else cell for cell in row] for row in rows
    ]
    csv.writer(sys.stdout).writerows([_COLUMNS, *inert])


async def verdicts(store: Store) -> None:
    print(json.dumps(await store.memory.verdicts.recent()))


def _row(proposal: Proposal) -> list[str]:
    change, decision = proposal.change, proposal.decision
    decided = (
        [decision.at.isoformat(), decision.by, decision.name, decision.reason]
        if decision
        else [""] * 4
    )
    return [
        *(proposal.id, change.scope, change.at.isoformat(), change.actor, proposal.proposer_name),
        "\n".join(note.text for note in change.added),
        "\n".join(note.text for note in change.removed),
        *(proposal.first_text, proposal.state, *decided),
    ]
