"""What the command line hands to a task."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...methods.support.errors import InputError
from ..config.settings import Catalog, Settings
from ..execution.output import Output

if TYPE_CHECKING:  # --help loads this module, and has no use for that one
    from ..execution.context import Launcher


class Incomplete(Exception):
    """The task ran to its end, but some of it failed."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """A checked command. `sweep` has one `Settings` for each point of a multirun, and otherwise just one."""

    sweep: tuple[Settings, ...]
    catalog: Catalog
    output: Output
    command: str
    plugin_folders: tuple[str, ...]
    launcher: Launcher | None

    @property
    def settings(self) -> Settings:
        """The configuration of a task that cannot sweep."""
        if len(self.sweep) > 1:
            raise InputError(f"task={self.sweep[0].task.name} takes one configuration; only task=compare can sweep")
        return self.sweep[0]
