"""The OpenAPI description, made from the routes and their options."""

from __future__ import annotations

from alsoliked import __version__
from alsoliked.options.entry import Option
from alsoliked.server import schemas
from alsoliked.server.routes import ROUTES
from alsoliked.server.schemas import Schema


def description(has_key: bool) -> Schema:
    paths: dict[str, Schema] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.name,
            "summary": route.help,
            "parameters": list(map(_parameter, route.parameters.values())),
            "responses": _responses(_json(route.schema)),
        }
    paths["/events"] = {
        "post": {
            "operationId": "add_events",
            "summary": "Keep a batch of events, all of it or none.",
            "parameters": [
                {"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}}
            ],
            "requestBody": {"required": True, "content": _json(schemas.EVENTS)},
            "responses": _responses(_json(schemas.RECEIPT)),
        }
    }
    paths["/metrics"] = {
        "get": {
            "operationId": "metrics",
            "summary": "Prometheus metrics.",
            "responses": _responses({"text/plain": {}}),
        }
    }
    whole: Schema = {
        "openapi": "3.1.0",
        "info": {"title": "alsoliked", "version": __version__},
        "paths": paths,
    }
    if has_key:
        whole["components"] = {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
        whole["security"] = [{"key": []}]
        paths["/health"]["get"]["security"] = []
    return whole


def _parameter(option: Option) -> Schema:
    schema = option.kind.schema(option.limit)
    return {
        "name": option.name,
        "in": "query",
        "required": option.required,
        "description": option.help,
        "schema": schema if option.default is None else {**schema, "default": option.default},
    }


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _responses(content: Schema) -> Schema:
    problem = _json(schemas.PROBLEM)
    return {
        "200": {"description": "The answer.", "content": content},
        "4XX": {"description": "The cause is in `detail`.", "content": problem},
        "507": {"description": "A file could not be written.", "content": problem},
    }
