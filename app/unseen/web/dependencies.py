"""How a route reaches the service, and builds a link."""

from typing import Annotated

from fastapi import Depends, Request

from unseen.jobs.service import Service


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(service_of)]


def link(request: Request, path: str) -> str:
    """One of our own paths as the client must ask for it, behind any prefix."""
    return f"{request.scope['root_path']}{path}"
