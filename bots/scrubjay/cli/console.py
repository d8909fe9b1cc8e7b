"""`scrubjay console`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from scrubjay.cli.running import with_store

if TYPE_CHECKING:
    from scrubjay.store.connection import Store

app = typer.Typer()


@app.command()
def console(
    host: Annotated[str | None, typer.Option(help="In place of SCRUBJAY_CONSOLE__HOST.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="In place of SCRUBJAY_CONSOLE__PORT.")
    ] = None,
    link: Annotated[bool, typer.Option("--link", help="Print a sign-in link and exit.")] = False,
) -> None:
    """Serve the web console: notes, changes, review and the queue."""
    from scrubjay.visits.passes import sign_in_link

    async def work(store: "Store") -> None:
        site = store.settings.console
        site = site.model_copy(update={"host": host or site.host, "port": port or site.port})
        store = replace(store, settings=store.settings.model_copy(update={"console": site}))
        if link:
            print(await sign_in_link(store, None))
            return
        from scrubjay.console.server import serve

        await serve(store)

    with_store(work, service=not link)
