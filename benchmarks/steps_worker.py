"""A worker whose turns are three empty saved steps. It prints when each turn begins and ends."""

import asyncio
import sys
import time

import uvloop

from scrubjay.settings import Settings
from scrubjay.store.connection import open_store
from scrubjay_queue.turn import TEXT
from scrubjay_queue.worker import TurnWorker


class Steps:
    async def run(self, turn):
        began = time.perf_counter()
        if turn.entries[0].payload == "hang":
            print(turn.conversation, began, flush=True)
            await asyncio.Future()
        for number in range(3):
            await turn.step(str(number), TEXT, lambda: asyncio.sleep(0, "done"))
        print(turn.conversation, began, flush=True)


async def main(url):
    async with open_store(Settings(redis_url=url)) as store:
        print("ready", 0, flush=True)
        await TurnWorker(store.queue, store.blocking_client(), ["bench"], Steps()).serve()


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
