"""Where a browser keeps its cookies, and how it is started."""

import os
import shutil
from pathlib import Path
from typing import Any

from scrubjay.settings import Settings

_FLAGS = (
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # UDP would go round the proxy, and Chromium exempts loopback from it unless told not to.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disk-cache-size=50000000",
)


def profile_folder(settings: Settings, scope: str) -> Path:
    """Beside the workspace, where the shell cannot see it. No scope has a space in it."""
    workspace = settings.workspace(scope)
    return workspace.with_name(f"{workspace.name} browser")


def playwright_config(folder: Path, proxy_port: int) -> dict[str, Any]:
    launch = {
        "executablePath": shutil.which("chromium") or shutil.which("chromium-browser"),
        "headless": True,
        # Chromium will not start as root with its sandbox on.
        "chromiumSandbox": os.geteuid() != 0,
        "proxy": {"server": f"socks5://127.0.0.1:{proxy_port}"},
        "args": _FLAGS,
    }
    return {
        "browser": {
            "browserName": "chromium",
            "userDataDir": str(folder / "profile"),
            "launchOptions": launch,
            "contextOptions": {"acceptDownloads": False},
        },
        "outputDir": str(folder / "output"),
        "snapshot": {"mode": "none"},
        "timeouts": {"navigation": 30_000},
        "codegen": "none",
        "webmcp": False,
    }
