"""Restored settings, changed so that they go on naming the target's own server and folders."""

import re
import tomllib
from io import StringIO
from zipfile import ZipFile

from dotenv.parser import parse_stream

from scrubjay.errors import Problem
from scrubjay.settings import Settings

_SERVER = ("redis_url", "redis_prefix")
_SERVER_LINE = re.compile(rf"^(?=[ \t]*[\"']?(?:{'|'.join(_SERVER)})[\"']?[ \t]*=)", re.MULTILINE)


def restored_settings(archive: ZipFile, target: Settings) -> dict[str, str]:
    """The text of each file. Where the backup has none, the target's own stands in."""

    def read(name: str) -> str:
        if name in archive.namelist():
            return archive.read(name).decode("utf-8-sig")
        return file.read_text("utf-8-sig") if (file := target.home / name).exists() else ""

    try:
        config, env = _SERVER_LINE.sub("#", read("config.toml")), read(".env")
        values = tomllib.loads(config)
    except ValueError as error:
        raise Problem(
            f"The backup's settings cannot be read ({error}). Nothing was changed."
        ) from None
    has_folder = target.workspaces.folder or "folder" in values.get("workspaces", {})
    # These go in .env, which wins over config.toml.
    own = {
        "SCRUBJAY_HOME": None,
        "SCRUBJAY_REDIS_URL": target.redis_url,
        "SCRUBJAY_REDIS_PREFIX": target.redis_prefix != Settings().redis_prefix
        and target.redis_prefix,
        "SCRUBJAY_WORKSPACES__FOLDER": has_folder and str(target.workspace("")),
    }
    lines = parse_stream(StringIO(env))
    env = "".join(line.original.string for line in lines if (line.key or "").upper() not in own)
    for name, value in own.items():
        if value:
            quoted = re.sub(r"['\\]", r"\\\g<0>", str(value))
            env = f"{env.rstrip()}\n{name}='{quoted}'\n".lstrip()
    return {"config.toml": config, ".env": env}
