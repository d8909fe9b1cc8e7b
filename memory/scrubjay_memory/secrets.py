"""Blanks passwords, keys and tokens."""

import re
from functools import cache

BLANK = "[secret]"

# Formats that detect-secrets lacks, or matches only in part.
_FORMATS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*KEY[A-Z ]*-----|\Z)",
    r"\bsk-(?:ant-|proj-|or-|svcacct-|admin-)[\w-]{20,}|\bsk-[A-Za-z0-9]{32,}",
    r"\b[sr]k_(?:live|test)_\w{16,}|\bwhsec_\w{24,}",
    r"\b(?:xox[a-z]|xapp)-\d[\w-]{8,}",
    r"\bgithub_pat_\w{22,}|\bhf_[A-Za-z]{30,}|\bnpm_\w{36}|\bAIza[\w-]{35}|\bgsk_\w{40,}",
    r"\bsjay_[0-9a-f]{48}",
    r"eyJ[\w-]{8,500}\.eyJ[\w-]{8,}\.[\w-]*",
    r"(?<=discord\.com/api/webhooks/)\d+/[\w-]+",
)
# In these, only the group is secret.
_IN_CONTEXT = re.compile(
    r"://[^\s:/@]{0,64}:([^\s/@$<{\[][^\s/]{2,200})@"
    r"|\b(?:Bearer|Authorization: Basic) ((?=[\w.~+/=-]{0,64}\d)[\w.~+/=-]{16,})"
)
_PASSWORD = (
    r"pass(?:word|wort|phrase|code|wd)|pwd|contraseña|mot de passe|senha|密码|パスワード|пароль"
)
_LABELLED = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|(?P<pin>\bpin(?: code| number)?)"
    r"|(?:api|access|secret|private|licen[cs]e|auth|signing)[ _-]?key|secret|token)"
    r"(?:(?:[\"']?[ \t]{0,3}[:=：是は][ \t]{0,3})"
    r"|(?: (?:for|to|of|on|at)(?: [\w.'@/-]{1,40}){1,4}?)?"
    r"(?: (?:is now|is|was|ist|es|est|é|(?:changed|set|reset) to|=):?|:|'s) "
    r"|(?P<weak> (?:to )?(?=\S{0,40}\d)))"
    r"(?P<value>\"[^\"\n]{3,200}\"|'[^'\n]{3,200}'|`[^`\n]{3,200}`|“[^”\n]{3,200}”|\S{3,4000})",
    re.IGNORECASE,
)
_NOT_A_VALUE = re.compile(
    r"[<{\[]|\$(?:[{(]|[A-Z_]+$)|\*+$|https?://|[~.]?/\w+/|[\w.]+[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+$"
    r"|[A-Z]+(?:_[A-Z]+)+$|[a-z]+(?:_[a-z]+)+$|1Password|v?\d+\.\d+"
)
# What people say about a password, as opposed to the password.
_DESCRIPTION = re.compile(
    r"(?:\w+(?:ed|ing|ly|able|ible)|not|now|the|too|very|still|also|wrong|weak|strong|long|short"
    r"|same|different|required|optional|empty|blank|missing|invalid|valid|correct|incorrect|safe"
    r"|secure|insecure|secret|private|kept|set|reset|here|there|fine|good|bad|old|new|due|what"
    r"|none|null|true|false|str|string|bytes|text|password|hidden|unknown|lost|gone|case-sensitive"
    r"|something|anyone|anybody|someone|everyone|them|him|her|you|me|us|it|this|that|login)$",
    re.IGNORECASE,
)


@cache
def _known_formats() -> re.Pattern[str]:
    # Only the patterns are used, so nothing is ever sent off to be verified.
    from detect_secrets.plugins import (
        aws,
        discord,
        github_token,
        gitlab_token,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        telegram_token,
    )
    from detect_secrets.plugins import azure_storage_key as azure

    detectors = (
        azure.AzureStorageKeyDetector,
        discord.DiscordBotTokenDetector,
        github_token.GitHubTokenDetector,
        gitlab_token.GitLabTokenDetector,
        pypi_token.PypiTokenDetector,
        sendgrid.SendGridDetector,
        square_oauth.SquareOAuthDetector,
        telegram_token.TelegramBotTokenDetector,
    )
    theirs = [pattern for detector in detectors for pattern in detector().denylist]
    theirs += [aws.AWSKeyDetector.denylist[0], slack.SlackDetector.denylist[1]]
    scoped = [f"(?x:{p.pattern})" if p.flags & re.VERBOSE else p.pattern for p in theirs]
    return re.compile("|".join([*_FORMATS, *(f"(?:{pattern})[\\w-]*" for pattern in scoped)]))


# Every known format has such a run, and most chat has none.
_LONG_RUN = re.compile(r"[\w+/.:-]{18}|-----BEGIN")


def blank(text: str) -> str:
    if _LONG_RUN.search(text):
        text = _known_formats().sub(BLANK, text)
    text = _IN_CONTEXT.sub(lambda found: found[0].replace(found[1] or found[2], BLANK), text)
    return _LABELLED.sub(_blank_value, text)


def _blank_value(found: re.Match[str]) -> str:
    quoted = found["value"][0] in "\"'`“"
    value = found["value"][1:-1] if quoted else found["value"].rstrip(".,;:)?。")
    rest = found.string[found.start("value") + len(value) :][:2]
    if not value or _NOT_A_VALUE.match(value):
        return found[0]
    odd = bool(re.search(r"\d|[^\w\s-].|[a-z][A-Z]", value))
    if found["weak"]:  # "password hunter2", as against "password policy"
        secret = (
            bool(found["password"] and re.search(r"[^\W\d].*\d|\d{6}", value)) and len(value) > 5
        )
    elif found["pin"]:
        secret = value.isdigit() and len(value) >= 4
    elif not found["password"]:
        secret = len(value) >= 8 and " " not in value and bool(re.search(r"\d", value))
    else:
        # A plain word counts where it ends the clause: "my password is swordfish".
        ends_clause = not re.match(r" \w", rest)
        secret = quoted or ((odd or ends_clause) and not _DESCRIPTION.match(value))
    label = found[0][: found.start("value") - found.start()]
    return label + found["value"].replace(value, BLANK, 1) if secret else found[0]
