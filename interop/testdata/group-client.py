"""The official Python client, on a group. Its arguments are a revision, and then a URL or a command."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters, stdio_client, types


async def answer(context, params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def sample(context, params):
    reply = types.TextContent(type="text", text="A sampled reply.")
    return types.CreateMessageResult(role="assistant", model="fixed", content=reply)


async def progress(done, total, message):
    print("progress", int(done))


async def main(revision, first, *args):
    server = first
    if not first.startswith("http"):
        server = stdio_client(StdioServerParameters(command=first, args=list(args), env=dict(os.environ)))
    mode = revision if revision >= "2026" else "legacy"
    async with Client(server, mode=mode, elicitation_callback=answer, sampling_callback=sample) as client:

        async def call(name, arguments, **options):
            result = await client.call_tool(name, arguments, **options)
            print(name, [block.text for block in result.content])

        print("revision", client.protocol_version)
        print(" ".join(tool.name for tool in (await client.list_tools()).tools))
        await call("python__add", {"a": 40, "b": 2})
        await call("python__work", {"steps": 3}, progress_callback=progress)
        await call("everything__trigger-elicitation-request", {})
        await call("everything__trigger-sampling-request", {"prompt": "Hello"})
        await call("demo__ask_name", {})
        await call("demo__summarize", {"text": "Long."})
        print(await client.get_prompt("python__review", {"code": "x"}))
        print(await client.read_resource("note://by-title/milk"))
        prompt = types.PromptReference(type="ref/prompt", name="everything__completable-prompt")
        print((await client.complete(prompt, {"name": "department", "value": "Eng"})).completion.values)


asyncio.run(main(*sys.argv[1:]))
