"""Making `help()` on an estimator complete, with each shared paragraph written once."""

import inspect
import re


def documented[T](estimator: type[T]) -> type[T]:
    """Add to its docstring the sections `Objective:`, `Parameters:` and `Example:` that it inherits.

    It gets the parameters of all its bases, and the nearest objective and example, with its own name in the example.
    """
    found: dict[str, str] = {}
    parameters: dict[str, str] = {}
    for base in estimator.__mro__:
        summary, *rest = re.split(r"\n\n(Objective|Parameters|Example):\n", inspect.cleandoc(base.__doc__ or ""))
        sections = {"Summary": summary, **dict(zip(rest[::2], rest[1::2], strict=True))}
        for entry in re.findall(r"^    \w+:.*(?:\n        .*)*", sections.pop("Parameters", ""), re.MULTILINE):
            parameters.setdefault(entry.partition(":")[0], entry)
        found = {title: text.replace(base.__name__, estimator.__name__) for title, text in sections.items()} | found
    found["Parameters"] = "\n".join(parameters.values())
    parts = [f"{title}:\n{found.get(title)}" for title in ("Objective", "Parameters", "Example")]
    estimator.__doc__ = "\n\n".join([found["Summary"], *parts])
    return estimator
