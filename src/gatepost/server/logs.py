"""One line of JSON for each event, on stderr.

Log with `log.info("event_name", extra={"fields": {…}})`. No field may hold a key, a cookie, a query or a value.
"""

import json
import logging
import sys
from traceback import extract_tb

from gatepost.read.secrets import mask_secrets
from gatepost.record.moments import as_text

log = logging.getLogger("gatepost.server")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {"time": as_text(int(record.created * 1e6)), "level": record.levelname.lower()}
        if record.name == log.name:
            line |= {"event": record.getMessage(), **getattr(record, "fields", {})}
        else:
            line |= {"event": record.name, "message": record.getMessage().strip()}
        if record.exc_info and (error := record.exc_info[1]):
            # The error's own text could quote a request.
            frames = [f"{frame.filename}:{frame.lineno}" for frame in extract_tb(error.__traceback__)]
            line |= {"exception": type(error).__name__, "stack": frames}
        masked = {name: mask_secrets(value) if isinstance(value, str) else value for name, value in line.items()}
        return json.dumps(masked, default=str)


def log_to_stderr() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
