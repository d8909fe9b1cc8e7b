import pytest

from scrubjay.configuration import load_settings
from scrubjay.errors import Problem
from scrubjay.model_choice import choose_model, how_to_connect


def test_flags_come_before_the_environment_then_dotenv_then_the_file(home, monkeypatch):
    (home / "config.toml").write_text(
        '\ufeffmodel = "file"\r\nworkers = 2\r\nslots = 3\r\nmanagers = [42]'
    )
    (home.parent / ".env").write_text("SCRUBJAY_WORKERS=4\nSCRUBJAY_SLOTS=5\nDISCORD_TOKEN=t")
    monkeypatch.setenv("SCRUBJAY_SLOTS", "6")
    monkeypatch.setenv("SCRUBJAY_MODEL", "environment")
    monkeypatch.setenv("SCRUBJAY_DISCORD__GUILDS", "1, 2,")
    settings = load_settings(model="flag")
    assert (settings.model, settings.slots, settings.workers) == ("flag", 6, 4)
    assert (settings.managers, settings.discord.guilds) == (["42"], ["1", "2"])
    assert settings.has_platforms


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("modle = 'x'", "modle in .*config.toml is not a setting. Did you mean model?"),
        ("[slack]\nmodel = 'x'", "slack.model .* wrong section"),
        ("workers = 0", "workers .* greater than 0"),
        ("model = ", "not valid TOML"),
        ("[discord]\nguilds = ['my server']", "discord.guilds .* all digits"),
        ("[review_channels]\n'team:slack:T1' = 'C1'", "must start with channel:"),
        ("[bots.'My Bot']", "a bot's name"),
    ],
)
def test_a_wrong_key_is_named(home, text, words):
    (home / "config.toml").write_text(text)
    with pytest.raises(Problem, match=words):
        load_settings()


def test_two_provider_keys_pick_no_model_and_say_so(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a")
    assert choose_model(load_settings(), "scrubjay")[0].name.startswith("openai:")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "b")
    assert choose_model(load_settings(), "scrubjay") is None
    assert "choose with SCRUBJAY_MODEL" in how_to_connect()
