"""`scrubjay doctor`: checks each thing that Scrubjay depends on, and changes none."""

from contextlib import AsyncExitStack

from scrubjay.app import accounts
from scrubjay.configuration import load_settings
from scrubjay.errors import Problem
from scrubjay.model_choice import Endpoint, choose_model, how_to_connect
from scrubjay.settings import DEFAULT_BOT, Settings
from scrubjay.setup.report import Report
from scrubjay.setup.reviewers import Inspector, Reviewers
from scrubjay.store.connection import Store, open_store
from scrubjay.store.room import why_full
from scrubjay_memory.search import Embedder


async def examine() -> bool:
    report = Report()
    with report.check("Settings") as passed:
        settings = load_settings()
        passed(f"the home is {settings.home}")
    if report.failures:
        return False
    async with AsyncExitStack() as stack:
        store = await _redis(report, settings, stack)
        await _models(report, settings)
        await _embedding_model(report, settings)
        if settings.has_platforms:
            await _platforms(report, settings, store, stack)
        else:
            report.skip("Slack and Discord", "neither is set up; `scrubjay init` does that")
    return not report.failures


async def _redis(report: Report, settings: Settings, stack: AsyncExitStack) -> Store | None:
    with report.check("Redis") as passed:
        store = await stack.enter_async_context(open_store(settings))
        if cause := await why_full(store):
            raise Problem(cause)
        passed("the outside server will keep the data" if settings.redis_url else "built in")
        return store
    return None


async def _models(report: Report, settings: Settings) -> None:
    endpoints: list[Endpoint] = []
    for bot in settings.bots or [DEFAULT_BOT]:
        with report.check(_of("Model", bot)):
            if not (chosen := choose_model(settings, bot)):
                raise Problem(f"None is set. {how_to_connect()}")
            endpoints += chosen
    for endpoint in dict.fromkeys(endpoints):
        await _model(report, endpoint, settings.model_timeout)


async def _model(report: Report, endpoint: Endpoint, timeout: float) -> None:
    from scrubjay.setup.model_check import NO_TOOLS, calls_tools

    with report.check(f"Model {endpoint.name}") as answers:
        has_tools = await calls_tools(endpoint, timeout)
        answers("it answers")
        with report.check(f"Tool calling of {endpoint.name}") as passed:
            if not has_tools:
                raise Problem(NO_TOOLS)
            passed("it works")


async def _embedding_model(report: Report, settings: Settings) -> None:
    if settings.embedding_model == "none":
        report.skip("Embedding model", "turned off, so search runs on keywords")
        return
    with report.check("Embedding model") as passed:
        embedder = Embedder(settings.embedding_model)
        if not await embedder.wait():
            raise Problem(
                f"{embedder.problem} Let this machine download it, "
                "or set SCRUBJAY_EMBEDDING_MODEL to a folder that holds it, or to none."
            )
        passed(embedder.model)


async def _platforms(
    report: Report, settings: Settings, store: Store | None, stack: AsyncExitStack
) -> None:
    reviewers = Reviewers(report, settings, store)
    for platform, bot in accounts(settings):
        inspect = _slack if platform == "slack" else _discord
        await reviewers.add(platform, bot, await inspect(report, settings, bot, stack))
    await reviewers.check()


async def _slack(
    report: Report, settings: Settings, bot: str, stack: AsyncExitStack
) -> Inspector | None:
    from scrubjay.slack.checks import check_events, open_inspector

    slack = None
    with report.check(_of("Slack bot token", bot)) as passed:
        slack = await stack.enter_async_context(open_inspector(settings, bot))
        passed(f"installed in {', '.join((await slack.workspaces()).values())}")
    if slack:
        with report.check(_of("Slack scopes", bot)) as passed:
            passed(await slack.check_scopes())
    with report.check(_of("Slack events", bot)) as passed:
        passed(await check_events(settings, bot))
    return slack


async def _discord(
    report: Report, settings: Settings, bot: str, stack: AsyncExitStack
) -> Inspector | None:
    from scrubjay.discord.checks import open_inspector

    discord = None
    with report.check(_of("Discord token", bot)) as passed:
        discord = await stack.enter_async_context(open_inspector(settings, bot))
        passed(f"logged in as {discord.name}")
    if discord:
        with report.check(_of("Discord intent", bot)) as passed:
            passed(await discord.check_intent())
        with report.check(_of("Discord servers", bot)) as passed:
            passed(await discord.check_servers())
    return discord


def _of(subject: str, bot: str) -> str:
    return subject if bot == DEFAULT_BOT else f"{subject} of {bot}"
