"""A wheel and a git URL each install, and chat, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT

UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"


def run(*command, **options):
    subprocess.run(command, check=True, capture_output=True, **options)


def wheel(folder):
    run(UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    # A repository of its own, so that the files as they are now are what is tested.
    for name in ("bots", "memory", "queue"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for words in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run("git", *author, *words, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", [wheel, git_url])
async def test_it_installs_and_chats(scrubjay, model, tmp_path, source):
    (tmp_path / "source").mkdir()
    run(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    run(UV, "pip", "install", "--python", tmp_path / "venv", source(tmp_path / "source"))
    scrubjay.program = [tmp_path / "venv" / "bin" / "scrubjay"]
    model.then("Hello from the model")
    out = await scrubjay.ok("chat", input="/help\n/remember I like tea\nhello\n", **model.env)
    assert "/teach TEXT" in out
    assert out.endswith("Hello from the model\n")
    assert "I like tea" in model.requests[0].system
