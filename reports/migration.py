"""Bring a stored report of format 1 up to date."""

import ast
import re
from collections import Counter
from typing import Any

_POINT = re.compile(r"(.+?) \((\w+=.*)\)", re.DOTALL)
_OPTION = re.compile(r"(\w+)=(.*?)(?:, (?=\w+=)|$)", re.DOTALL)


def report_from_format_1(body: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept a sweep in names alone, as in "synthetic (size=4000)". This recovers its families and keys."""
    named = {data["name"]: found for data in body["datasets"] if (found := _POINT.fullmatch(data["name"]))}
    sizes = Counter(found[1] for found in named.values())
    points = {name: found for name, found in named.items() if sizes[found[1]] > 1}

    def swept(result: dict[str, Any]) -> dict[str, Any]:
        point = points.get(result["dataset"])
        return _options("dataset", point[2] if point else "") | _options("method", result.get("variant", ""))

    return body | {
        "datasets": [
            data | {"family": points[data["name"]][1]} if data["name"] in points else data for data in body["datasets"]
        ],
        "results": [result | {"swept": swept(result)} for result in body["results"]],
    }


def _options(group: str, variant: str) -> dict[str, Any]:
    return {f"{group}.{key}": _value(text) for key, text in _OPTION.findall(variant)}


def _value(text: str) -> Any:
    try:
        value = ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
    return value if isinstance(value, int | float | None) else text
