"""The official MCP SDK, driven by a test: one JSON request a line in, one JSON answer a line out.

The argument is JSON: `command` or `url`, `mode`, and optionally `token` and `env`.
With `asks`, the client takes elicitations, and answers as each request's `approve` says.
"""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


async def main(setup: dict[str, Any]) -> None:
    request: dict[str, Any] = {}
    questions: list[str] = []

    async def answer(context: Any, params: Any) -> types.ElicitResult:
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"approve": request["approve"]})

    server: Any
    if "url" in setup:
        headers = {"Authorization": f"Bearer {setup['token']}"} if "token" in setup else {}
        http = httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False)
        server = streamable_http_client(setup["url"], http_client=http)
    else:
        server = StdioServerParameters(command=setup["command"][0], args=setup["command"][1:], env=setup.get("env"))
    async with Client(server, mode=setup["mode"], elicitation_callback=answer if setup.get("asks") else None) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            questions.clear()
            try:
                result = await getattr(client, request["method"])(*request["arguments"])
                reply = result.model_dump(mode="json", by_alias=True, exclude_none=True)
            except MCPError as error:
                reply = {"error": str(error)}
            print(json.dumps({**reply, "questions": questions, "revision": client.protocol_version}), flush=True)


asyncio.run(main(json.loads(sys.argv[1])))
