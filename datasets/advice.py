"""Options as a user must type them, so that the advice in a message works when it is pasted into a shell."""

import re
import shlex
from typing import Any

_BARE = re.compile(r"(?!(?i:true|false|null|inf|nan)$)[A-Za-z_][A-Za-z0-9_]*")
"""Text that Hydra's grammar reads as itself."""
_ITEM = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]+?))\s*(?:,|$)""")


def setting(key: str, value: Any) -> str:
    """Like `dataset.sheet=2024` or `"dataset.ignore=['Size (B)']"`.

    The command line takes text outside a list as it is. Brackets are quoted, since zsh takes them for a pattern, and
    with double quotes where those will do, since they also serve on Windows.
    """
    argument = f"{key}={value if isinstance(value, str) else as_typed(value)}"
    if re.fullmatch(r"[\w.=+%/:-]+", argument):
        return argument
    return shlex.quote(argument) if re.search(r'["$`!]|\\\\|\\$', argument) else f'"{argument}"'


def as_typed(value: Any) -> str:
    """A number, a text or a list in Hydra's grammar."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if _BARE.fullmatch(value):
        return value
    escaped = re.sub(r"(\\*)(\$\{)", r"\1\1\\\2", value)  # or it would be an interpolation
    return "'" + re.sub(r"(\\*)('|\Z)", lambda found: 2 * found[1] + "\\'" * bool(found[2]), escaped) + "'"


def requoted(typed: str) -> str:
    """What Hydra's grammar refuses, with the quotes that it lacks, as `[Size (B),2]` lacks them around its first item.

    A mapping becomes a list of pairs, since the grammar has no quotes for keys.
    """
    if typed[:1] + typed[-1:] not in ("[]", "{}"):
        return as_typed(typed)
    items = ["".join(item) for item in _ITEM.findall(typed[1:-1])]
    if typed.startswith("["):
        return as_typed(items)
    pairs = (item.rpartition(":") for item in items)
    return f"[{','.join(f'[{as_typed(key.strip(" '\""))},{value}]' for key, _, value in pairs)}]"
