"""Three-step turns on Temporal. Run by benchmarks/queue.py, with a Python that has temporalio.

Arguments: the server's address, "local" or "default" activities, conversations, seconds.
"""

import asyncio
import sys
import time
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

finished = {}


@activity.defn
async def step(conversation: str, number: int) -> int:
    if number == 2:
        finished[conversation].release()
    return number


@workflow.defn
class Conversation:
    def __init__(self):
        self.waiting = 0

    @workflow.signal
    def message(self):
        self.waiting += 1

    @workflow.run
    async def run(self, name: str, local: bool):
        execute = workflow.execute_local_activity if local else workflow.execute_activity
        while True:
            await workflow.wait_condition(lambda: self.waiting > 0)
            self.waiting -= 1
            for number in range(3):
                await execute(
                    step, args=[name, number], start_to_close_timeout=timedelta(seconds=60)
                )


async def main(address, activities, conversations, seconds):
    client = await Client.connect(address)

    async def start(name):
        finished[name] = asyncio.Semaphore(0)
        arguments = [name, activities == "local"]
        return await client.start_workflow(
            Conversation.run, args=arguments, id=name, task_queue="q"
        )

    async def talk(handle, deadline):
        turns = 0
        while not turns or time.monotonic() < deadline:
            await handle.signal(Conversation.message)
            await finished[handle.id].acquire()
            turns += 1
        return turns

    runner = UnsandboxedWorkflowRunner()  # the sandbox would only slow it down
    async with Worker(
        client, task_queue="q", workflows=[Conversation], activities=[step], workflow_runner=runner
    ):
        handles = [await start(f"c{number}") for number in range(int(conversations))]
        await asyncio.gather(*(talk(handle, 0) for handle in handles))
        began = time.monotonic()
        turns = await asyncio.gather(*(talk(handle, began + float(seconds)) for handle in handles))
        print(sum(turns) / (time.monotonic() - began), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
