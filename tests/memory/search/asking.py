from tests.memory.making import OWN, message, note, write


async def found(memory, query, scopes=(OWN,), **options):
    hits = await memory.search.find(query, scopes, **{"patience": None} | options)
    return [hit.item.text for hit in hits]


async def keep(memory, *texts, scope=OWN, **fields):
    notes = [note(text, scope, **fields) for text in texts]
    await memory.notes.apply(write(*notes))
    return notes


async def say(memory, *texts, scope=OWN, **fields):
    messages = [message(text, **fields) for text in texts]
    await memory.history.record(scope, messages)
    return messages
