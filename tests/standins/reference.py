"""Checks against the platforms' own API descriptions, where a copy lies beside the checkout."""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from .server import require

PLATFORMS = Path(__file__).resolve().parents[3] / "shared" / "data" / "platforms"


@cache
def _load(name):
    path = PLATFORMS / name
    return json.loads(path.read_text()) if path.exists() else {}


def check_slack(method, arguments, scopes, sent_json):
    if not (spec := _load(f"slack/methods/{method}.json")):
        return
    given = {"token", *arguments}
    # Bolt's client adds team_id to every call.
    unknown = given - {"team_id", *spec["args"]["properties"]}
    missing = set(spec["args"]["required"]) - given
    require(not unknown, "invalid_arguments", f"unknown: {unknown}")
    require(not missing, "invalid_arguments", f"missing: {missing}")
    require(spec.get("json_input_supported") or not sent_json, "invalid_arguments", "takes no JSON")
    accepted = spec["scope"].get("bot")
    require(not accepted or scopes.intersection(accepted), "missing_scope", f"{accepted}")


@cache
def _discord_validator(method, route):
    spec = _load("discord/openapi.json")
    operation = spec.get("paths", {}).get(route, {}).get(method.lower(), {})
    content = operation.get("requestBody", {}).get("content", {}).get("application/json")
    return content and Draft202012Validator(content["schema"] | {"components": spec["components"]})


def _with_string_ids(value, key=""):
    # The description wants snowflakes as strings; Discord also takes discord.py's integers.
    if key == "attachments" and isinstance(value, list):
        return [item | {"id": str(item["id"])} for item in value]
    if isinstance(value, dict):
        return {name: _with_string_ids(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_string_ids(item, key) for item in value]
    snowflake = key.endswith("_id") or key in ("users", "roles")
    return str(value) if snowflake and isinstance(value, int) else value


def check_discord(method, route, body):
    validator = _discord_validator(method, route)
    if validator and (error := best_match(validator.iter_errors(_with_string_ids(body)))):
        require(False, 50035, f"Invalid Form Body: {error.json_path}: {error.message[:300]}")
