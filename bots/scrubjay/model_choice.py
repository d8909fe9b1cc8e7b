"""Which model the settings and the environment ask for."""

import os
from dataclasses import dataclass, field

from scrubjay.errors import Problem
from scrubjay.settings import Settings

DEFAULTS = {
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-6",
    "OPENAI_API_KEY": "openai:gpt-6.1-terra",
}


@dataclass(frozen=True)
class Endpoint:
    name: str
    base_url: str | None = None
    key: str | None = field(default=None, repr=False)


def choose_model(settings: Settings, bot: str, instead: str | None = None) -> list[Endpoint] | None:
    """The model and then its fallback, or None if no model is set."""
    own = settings.bot(bot)
    if instead:
        server = None if _has_provider(instead) else own.model_base_url
        own = own.model_copy(update={"model": instead, "model_base_url": server})
    name = own.model or settings.model
    base_url = own.model_base_url or (None if _has_provider(own.model) else settings.model_base_url)
    if base_url and not name:
        raise Problem(
            "SCRUBJAY_MODEL_BASE_URL is set, so set SCRUBJAY_MODEL to a model's name there."
        )
    if not name:
        if len(keys := _keys()) != 1:
            return None
        name = DEFAULTS[keys[0]]
    if not base_url and ":" not in name:
        raise Problem(
            f"The model {name!r} needs a provider, as in {DEFAULTS['ANTHROPIC_API_KEY']}, "
            "or a server in SCRUBJAY_MODEL_BASE_URL."
        )
    # A bot's own server gets only the key that was given for it.
    secret = own.model_api_key if own.model_base_url else settings.model_api_key
    usual = None if own.model_base_url else os.environ.get("OPENAI_API_KEY")
    key = secret.get_secret_value() if secret else usual
    endpoints = [Endpoint(name, base_url, key)]
    if fallback := settings.fallback_model:
        endpoints.append(Endpoint(fallback, None if _has_provider(fallback) else base_url, key))
    return endpoints


def how_to_connect() -> str:
    if len(_keys()) > 1:
        return f"Two provider keys are set; choose with SCRUBJAY_MODEL={DEFAULTS[_keys()[0]]}."
    return (
        "To connect a model, set ANTHROPIC_API_KEY or OPENAI_API_KEY, "
        "or SCRUBJAY_MODEL and SCRUBJAY_MODEL_BASE_URL."
    )


def _keys() -> list[str]:
    return [name for name in DEFAULTS if os.environ.get(name, "").strip()]


def _has_provider(name: str | None) -> bool:
    # A colon alone does not tell: Ollama's plain names have one too.
    return bool(name and name.startswith(("anthropic:", "openai:")))
