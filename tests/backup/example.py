"""Makes the stored backup of a new format: `python -m tests.backup.example FILE`.

The files of earlier formats stay as they are.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from tests.processes import Deployment
from tests.standins import Call, Model

FILES = {
    "config.toml": 'managers = ["mia"]\n',
    ".env": "EXAMPLE_KEY=not-a-secret\n",
    "skills/standup/SKILL.md": "---\nname: standup\ndescription: Run a standup\n---\nAsk around.\n",
    "workspaces/user/local/ann/plan.txt": "Repot the fern\n",
}
SAID = {"id": "1", "speaker": "Bob", "text": "I painted a sunrise", "at": "2026-05-08T13:56:00Z"}


async def make(target):
    with tempfile.TemporaryDirectory() as folder:
        async with Model() as model, Deployment(Path(folder), {"TZ": "UTC"}) as scrubjay:
            for name, content in FILES.items():
                (scrubjay.home / name).parent.mkdir(parents=True, exist_ok=True)
                (scrubjay.home / name).write_text(content)
            team = ("--scope", "team:local")
            await scrubjay.ok("memory", "add", *team, "We deploy on Tuesdays")
            await scrubjay.ok("history", "import", *team, "-", input=json.dumps(SAID))
            rooms = (f"Room {n} has {n + 3} chairs" for n in range(205))
            lines = "".join(json.dumps({"text": room}) + "\n" for room in rooms)
            (Path(folder) / "rooms.jsonl").write_text(lines)
            arguments = ("memory", "import", "--scope", "channel:local:rooms", "rooms.jsonl")
            await scrubjay.ok(*arguments, SCRUBJAY_EMBEDDING_MODEL="none")  # to keep it small
            bob = "/remember I play the oboe\n/remember I cycle to work\n/forget oboe\n"
            await scrubjay.ok("chat", "--user", "bob", input=f"{bob}/teach Lunch is at one\n")
            model.then(Call("set_routine", when="0 9 * * *", text="Water the fern"), "Done")
            ann = "/remember I like tea\nRemind me daily to water the fern\n"
            await scrubjay.ok("chat", "--user", "ann", input=ann, **model.env)
            await scrubjay.ok("backup", target)


if __name__ == "__main__":
    asyncio.run(make(Path(sys.argv[1]).absolute()))
