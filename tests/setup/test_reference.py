import re

from scrubjay.configuration import load_settings
from scrubjay.setup.reference import reference
from tests.conftest import ROOT

EXAMPLE = (ROOT / "config/config.example.toml").read_text()


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text() == reference(), (
        "Run: python -m scrubjay.setup.reference > docs/settings.md"
    )


def test_the_example_changes_nothing_as_it_stands(home):
    defaults = load_settings().model_dump()
    (home / "config.toml").write_text(EXAMPLE)
    assert load_settings().model_dump() == defaults


def test_the_example_loads_with_every_line_switched_on(home):
    (home / "config.toml").write_text(re.sub(r"(?m)^#(?=\S)", "", EXAMPLE))
    settings = load_settings()
    assert settings.review_channels
    assert settings.bots["scout"].instructions


def test_the_order_of_precedence_is_as_the_page_says(home, monkeypatch):
    def model(**flags):
        found = load_settings(**flags).model
        monkeypatch.delenv("SCRUBJAY_MODEL", raising=False)  # a .env file stays loaded
        return found

    (home / "config.toml").write_text('model = "toml"')
    assert model() == "toml"
    (home / ".env").write_text("SCRUBJAY_MODEL=home")
    assert model() == "home"
    (home.parent / ".env").write_text("SCRUBJAY_MODEL=nearby")
    assert model() == "nearby"
    monkeypatch.setenv("SCRUBJAY_MODEL", "shell")
    assert model() == "shell"
    assert model(model="flag") == "flag"
