"""Failures that a user can act on. Only the CLI and HTTP layers decide how to show them."""


class SigAtlasError(Exception):
    """A failure whose message names the cause and the remedy."""


class InputError(SigAtlasError):
    """A file that cannot be read safely. In a batch it fails alone."""

    def __init__(self, file: str, problem: str, *, line: int | None = None) -> None:
        super().__init__(f"{file}, line {line}: {problem}" if line else f"{file}: {problem}")
        self.file = file
        self.line = line

    def __reduce__(self) -> tuple[type[SigAtlasError], tuple[str]]:
        """From another process, only its message is needed."""
        return SigAtlasError, (str(self),)


class OptionError(SigAtlasError):
    """Options that are unknown, or that contradict each other or the input."""


class GenomeError(SigAtlasError):
    """A genome that is not installed and cannot be fetched."""


def listed(names: list[str], *, most: int = 6) -> str:
    """Names for a message, cut short when there are many."""
    shown = ", ".join(name if len(name) <= 60 else f"{name[:60]}…" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
