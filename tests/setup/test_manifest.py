import ast
import json

import pytest
from slack_sdk.web.async_client import AsyncWebClient

from scrubjay.slack.manifest import EVENTS, METHODS, SCOPES, manifest
from tests.conftest import ROOT
from tests.standins.reference import PLATFORMS
from tests.standins.slack_workspace import SCOPES as STAND_IN_SCOPES

needs_reference = pytest.mark.skipif(
    not PLATFORMS.exists(), reason="no copy of Slack's API reference lies beside the checkout"
)


def methods_in_source():
    """A method counts when it is named, since some are passed on to be called page by page."""
    names = {
        node.attr
        for path in (ROOT / "bots/scrubjay/slack").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute)
    }
    offered = {name for name in dir(AsyncWebClient) if "_" in name.strip("_")}
    return {name.replace("_", ".") for name in names & offered if name != "base_url"}


async def test_the_checked_in_manifest_is_current(scrubjay):
    assert (ROOT / "config/slack-manifest.json").read_text() == await scrubjay.ok("manifest"), (
        "Run: scrubjay manifest > config/slack-manifest.json"
    )


def test_every_method_in_the_source_has_its_scopes_listed_and_no_other():
    assert methods_in_source() == METHODS.keys(), "Update METHODS in slack/manifest.py."


def test_the_scopes_are_just_those_that_the_methods_and_events_need():
    needed = {scope for scopes in (*METHODS.values(), *EVENTS.values()) for scope in scopes}
    assert set(manifest()["oauth_config"]["scopes"]["bot"]) == needed | {"commands"}
    assert set(SCOPES) == STAND_IN_SCOPES  # so the other tests run with no more than these


@needs_reference
@pytest.mark.parametrize("method", METHODS)
def test_a_methods_scopes_agree_with_slacks_reference(method):
    path = PLATFORMS / f"slack/methods/{method}.json"
    if not path.exists():
        pytest.skip(f"the copy of Slack's reference lacks {method}")
    accepted = set(json.loads(path.read_text())["scope"].get("bot", ()))
    # Each of Slack's scopes opens one kind of conversation, and the bot opens only direct ones.
    wanted = accepted & {"im:write"} if method == "conversations.open" else accepted
    assert set(METHODS[method]) == wanted


@needs_reference
def test_the_events_scopes_agree_with_slacks_reference():
    listed = json.loads((PLATFORMS / "slack/event_scopes.json").read_text())
    # The copy spells one scope with a dot.
    assert {
        event["name"]: tuple(scope.replace(".read", ":read") for scope in event["scopes"])
        for event in listed
        if event["name"] in EVENTS
    } == EVENTS


def test_the_app_offers_what_the_gateway_listens_for():
    features, settings = manifest()["features"], manifest()["settings"]
    ((command,), (shortcut,)) = features["slash_commands"], features["shortcuts"]
    assert (command["command"], command["should_escape"]) == ("/jay", True)
    assert (shortcut["name"], shortcut["callback_id"]) == ("Teach Scrubjay", "teach")
    assert settings["socket_mode_enabled"]
    assert "url" not in json.dumps(manifest())


@pytest.mark.parametrize(
    "url", ["https://jay.example.com/", "https://jay.example.com/slack/events"]
)
def test_over_http_every_request_goes_to_the_events_path(url):
    app = manifest("scout", url)
    settings, (command,) = app["settings"], app["features"]["slash_commands"]
    urls = {settings[part]["request_url"] for part in ("event_subscriptions", "interactivity")}
    assert urls == {command["url"]} == {"https://jay.example.com/slack/events"}
    assert not settings["socket_mode_enabled"]
    assert (app["display_information"]["name"], command["command"]) == ("Scout", "/scout")
