"""Bring a stored report of format 1 up to date."""

import ast
from collections import Counter
from typing import Any

from .names import joined, split


def report_from_format_1(body: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept a sweep in names alone, as in "synthetic (size=4000)". This recovers its families and keys."""
    named = {data["name"]: split(data["name"]) for data in body["datasets"]}
    sizes = Counter(stem for stem, _ in named.values())
    points = {name: found for name, found in named.items() if sizes[found[0]] > 1}

    def migrated(result: dict[str, Any]) -> dict[str, Any]:
        of_data = points.get(result["dataset"], ("", []))[1]
        of_method = split(joined("", [result.get("variant", "")]))[1]
        return result | {"swept": _swept("dataset", of_data) | _swept("method", of_method)}

    datasets = [data | {"family": points.get(data["name"], [""])[0]} for data in body["datasets"]]
    return body | {"datasets": datasets, "results": list(map(migrated, body["results"]))}


def _swept(group: str, options: list[str]) -> dict[str, Any]:
    return {f"{group}.{key}": _value(text) for key, _, text in (option.partition("=") for option in options)}


def _value(text: str) -> Any:
    try:
        value = ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
    return value if isinstance(value, int | float | None) else text
