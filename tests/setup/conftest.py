import pytest

from tests.standins import Call, Discord, Slack


@pytest.fixture
async def slack():
    async with Slack() as server:
        yield server


@pytest.fixture
async def discord():
    async with Discord() as server:
        yield server


@pytest.fixture
def scrubjay(scrubjay, slack, discord, model):
    """Has no credentials yet, and every address leads to a stand-in."""
    every = slack.env | discord.env | model.anthropic_env | model.openai_env
    scrubjay.env |= {name: value for name, value in every.items() if name.endswith("_URL")}
    scrubjay.env["SCRUBJAY_EMBEDDING_MODEL"] = "none"
    scrubjay.home.mkdir()
    return scrubjay


@pytest.fixture
def model(model):
    model.script = lambda request: Call("confirm", word="ready")
    return model


@pytest.fixture(params=["slack", "discord"])
def chat(request, slack, discord):
    return {"slack": slack, "discord": discord}[request.param]
