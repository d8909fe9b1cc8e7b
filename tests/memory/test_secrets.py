import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay_memory.secrets import blank

# Put together here, so that no scanner takes this file for a leak.
KEYS = [
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ghp_" + "a1B2" * 9,
    "github_pat_" + "11AB_c2" * 8,
    "glpat-" + "a1B2c" * 4,
    "xoxb-" + "1234567890-1234567890-" + "aB3d" * 6,
    "xapp-" + "1-A012-345-" + "ab12" * 8,
    "sk-ant-" + "api03-" + "aB3_-" * 10,
    "sk-proj-" + "aB3d" * 12,
    "sk_live_" + "aB3d" * 6,
    "AIza" + "aB3d-" * 7,
    "M" + "TIzNDU2Nzg5MDEyMzQ1Njc4" + ".GaBcDe." + "aB3" * 12,
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0." + "aB3d_" * 8,
    "https://hooks.slack.com/services/" + "T000/B000/" + "aB3d" * 6,
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow\nIBAAKC\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KEYS)
def test_known_formats_are_blanked_whole(key):
    assert blank(f"Use {key} there") == "Use [secret] there"


@pytest.mark.parametrize(
    "text",
    [
        "my password is {hunter2}",
        "My password is {swordfish}.",
        "my password is {sunshine}, keep it safe",
        "the wifi password is {Tr0ub4dor&3} on both floors",
        "The password for the staging db is {s3cr3t-pw}.",
        'the passphrase is "{correct horse battery staple}"',
        "I changed my password to {Winter2027!}",
        "password: {letmein}",
        "the secret password is {$ecret123}",
        "DB_PASSWORD={hunter2}",
        '{{"api_key": "{abcd1234efgh5678}"}}',
        "our API key is {9f8e7d6c5b4a39281706f5e4d3c2b1a0}",
        "AWS_SECRET_ACCESS_KEY={wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY}",
        "the door PIN is {4821}",
        "log in as admin with password {hunter2}",
        "postgres://app:{pa55w0rd}@db.internal/main",
        "https://api.example.com/v1?token={abcd1234efgh5678}",
        "Authorization: Bearer {abcdef0123456789abcdef}",
        "Mein Passwort ist {geheim123}",
        "密码是{abc12345}",
    ],
)
def test_a_secret_in_a_sentence_is_blanked(text):
    start, end = text.rindex("{"), text.index("}", text.rindex("{"))

    def filled(value):
        return (text[:start] + value + text[end + 1 :]).replace("{{", "{").replace("}}", "}")

    assert blank(filled(text[start + 1 : end])) == filled("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "The id is 123e4567-e89b-12d3-a456-426614174000",
        "https://github.com/org/repo/blob/9fceb02d0ae598e95dc970b74767f19372d61af8/README.md#L10",
        "https://docs.google.com/document/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
        "https://example.com:8080/users/@ann",
        "password = request.form['password']",
        "password = getpass()",
        "token = os.environ['TOKEN_1']",
        "def login(user: str, password: str) -> None:",
        "connect(user=user, password=password)",
        "api_key = settings.api_key",
        "PASSWORD=${DB_PASSWORD}",
        "The password is stored in 1Password",
        "The password is in the vault",
        "My password is expired.",
        "I need a password to login.",
        "Send the password to Bob.",
        "The password policy is strict",
        "The token is valid for 3600 seconds",
        "The secret is patience",
        "Pin the version to 1.2.3",
        "task-force-meeting-notes-for-the-second-quarter",
    ],
)
def test_ordinary_text_and_code_are_left_alone(text):
    assert blank(text) == text


@given(
    st.lists(
        st.sampled_from([*KEYS, "password is ", "token=", "hunter2", " ", ".", '"', "\n"])
    ).map("".join)
)
def test_blanking_twice_changes_nothing_more(text):
    assert blank(blank(text)) == blank(text)
