"""The kind of route that every call uses."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from schemas.errors import InputError, listing
from service.bodies import read_json
from service.file_bodies import OrFile, has_file
from service.openapi import PROBLEMS
from service.runtime import runtime
from service.scopes import guard_stored_rows

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def new_router(subject: str) -> APIRouter:
    return APIRouter(
        tags=[subject],
        route_class=Route,
        responses=PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
    )


class Route(APIRoute):
    """Ignores no query parameter, and reads a JSON body its own way.

    An endpoint with a body is `async (request, body, **path parameters) -> Response`. FastAPI
    describes it from that signature, but does not call it: it would parse a body of any size on
    the event loop, and its dependency solving would cost as much as a prediction does.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.body_field:
            handler = self.get_route_handler()

            async def without_dependencies(scope: Scope, receive: Receive, send: Send) -> None:
                reply = await handler(Request(scope, receive, send))
                await reply(scope, receive, send)

            self.app = without_dependencies

    def get_route_handler(self) -> Handler:
        handler = self._read_body if self.body_field else super().get_route_handler()
        if self.dependant.query_params:
            return handler
        or_file: OrFile | None = getattr(self.endpoint, "or_file", None)

        async def without_query(request: Request) -> Response:
            if request.scope["query_string"]:
                names = listing(request.query_params)
                raise InputError("invalid_request", f"This call takes no query: remove {names}.")
            return await handler(request)

        if or_file is None:
            return without_query

        async def json_or_file(request: Request) -> Response:
            is_file, request = await has_file(request)
            return await (or_file.answer if is_file else without_query)(request)

        return json_or_file

    async def read(self, request: Request, schema: Any, default: object) -> object:
        return await read_json(request, schema, runtime(request).settings, default)

    async def _read_body(self, request: Request) -> Response:
        field = self.dependant.body_params[0].field_info
        body = await self.read(request, field.annotation, field.default)
        guard_stored_rows(request, body)
        reply: Response = await self.endpoint(request, body=body, **request.path_params)
        return reply
