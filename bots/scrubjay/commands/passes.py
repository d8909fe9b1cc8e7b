"""Ways in from outside chat: `token` for coding agents, and `console`."""

from scrubjay.chat.posts import Button, Post
from scrubjay.turn.call import Call
from scrubjay.visits import passes
from scrubjay.visits.passes import Pass, Use
from scrubjay.visits.visitor import Visitor
from scrubjay_memory.errors import Refused

_MOST_TOKENS = 20
_ID = 8


async def token(call: Call, words: str) -> list[Post]:
    store, visitor = call.scene.app.store, _visitor(call)
    held = await passes.held_by(store, call.person.key)
    tokens = {digest: one for digest, one in held.items() if one.use == Use.TOKEN}
    match words.lower().split():
        case [] | ["read-only"]:
            if len(tokens) >= _MOST_TOKENS:
                raise Refused(f"You have {_MOST_TOKENS} tokens. See {call.command('token list')}")
            new = Pass(use=Use.TOKEN, visitor=visitor, read_only=bool(words))
            secret = await passes.issue(store, new)
            may = "read" if new.read_only else "read and change"
            how = (
                f"Your coding agent can {may} your memory at "
                f"{store.settings.mcp_server.address}/mcp with this bearer token. "
                "Whoever has it acts as you, and I cannot show it again."
            )
            revoke = Button(label="Revoke", command=f"token revoke {passes.digest(secret)[:_ID]}")
            return [call.privately(f"{how}\n{secret}", revoke)]
        case ["list"]:
            lines = [
                f"• {digest[:_ID]}, made {one.at:%Y-%m-%d %H:%M} UTC{', read-only' * one.read_only}"
                for digest, one in sorted(tokens.items(), key=lambda item: item[1].at)
            ]
            return [call.privately("\n".join(lines) or "You have no tokens.")]
        case ["revoke"] | ["revoke", "all"]:
            await passes.revoke(store, *held)
            return [call.privately("All your tokens are revoked, and the console signs you out.")]
        case ["revoke", id] if named := [digest for digest in tokens if digest[:_ID] == id]:
            await passes.revoke(store, *named)
            return [call.privately("That token is revoked.")]
        case ["revoke", _]:
            raise Refused(f"You have no token with that id. See {call.command('token list')}")
    raise Refused(f"Use {call.command('token')} alone, or with read-only, list or revoke ID.")


async def console(call: Call, _: str) -> list[Post]:
    link = await passes.sign_in_link(call.scene.app.store, _visitor(call))
    return [call.privately(f"This signs you in to the console once, within ten minutes:\n{link}")]


def _visitor(call: Call) -> Visitor:
    if not call.event.place.direct:
        raise Refused("Ask me in a direct chat, so that nobody else sees it.")
    return Visitor.at(call.event.place, call.person.user)
