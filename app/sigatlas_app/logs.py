"""The servers' logs: a JSON object on each line of standard error, with no secret in it."""

import logging
import re
import sys
import threading
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from sigatlas_app.settings import Settings

_OURS = ("sigatlas", "sigatlas_app", "sigatlas_worker")
# Analysis ids, tokens and the keys that the server makes; and the password in a URL.
_SECRETS = [r"[0-9a-f]{32,}", r"(?<=://)[^/\s@]*:[^/\s]*(?=@)"]


class _Formatter(JsonFormatter):
    """We log no secret, but a library's message or an exception's may quote one."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(
            ["levelname", "name", "process", "message"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "traceback"},
            timestamp="time",
        )
        chosen = filter(None, (settings.access_key, settings.operator_token))
        self._secrets = re.compile("|".join([*map(re.escape, chosen), *_SECRETS]))

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {
            key: value
            if isinstance(value, int | float | None)
            else self._secrets.sub("[hidden]", str(value))
            for key, value in log_data.items()
        }


def _log_crash(*error: Any) -> None:
    if not issubclass(error[0], KeyboardInterrupt | SystemExit):
        logging.getLogger(__name__).critical("An exception was not caught", exc_info=error)


def configure(settings: Settings) -> None:
    """For this whole process. Libraries log only their warnings, as their detail holds paths."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    handler.setLevel(settings.log_level.upper())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    sys.excepthook = _log_crash
    threading.excepthook = lambda crash: _log_crash(*crash[:3])
    for name in _OURS:
        logging.getLogger(name).setLevel(handler.level)
