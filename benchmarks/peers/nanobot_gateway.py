"""nanobot against the stand-ins. benchmarks/replies.py runs it with a Python that has it."""

import json
import os
import sys
from functools import partialmethod
from pathlib import Path

from nanobot.cli.entry import main
from slack_sdk.web.async_client import AsyncWebClient

env = os.environ
slack = {"enabled": True, "botToken": env["SLACK_BOT_TOKEN"], "appToken": env["SLACK_APP_TOKEN"]}
config = {
    "agents": {
        "defaults": {"provider": "custom", "model": "stand-in", "dream": {"enabled": False}}
    },
    "providers": {"custom": {"apiKey": "none", "apiBase": env["SCRUBJAY_MODEL_BASE_URL"]}},
    "channels": {"slack": slack | {"allowFrom": ["*"]}},
    "tools": {"web": {"enable": False}, "exec": {"enable": False}},
    "gateway": {"port": int(sys.argv[1]), "heartbeat": {"enabled": False}},
}
(folder := Path.home() / ".nanobot").mkdir(parents=True)
(folder / "config.json").write_text(json.dumps(config))
# It has no setting for Slack's URL.
AsyncWebClient.__init__ = partialmethod(
    AsyncWebClient.__init__, base_url=env["SCRUBJAY_SLACK__API_URL"]
)
sys.argv[1:] = ["gateway", "--foreground"]
main()
