"""`shapeseek serve` as a process, on free loopback ports."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Self

from tests.support.waiting import PATIENCE_SECONDS, eventually

COMMAND = (sys.executable, "-m", "shapeseek_app.cli")


class Serving:
    """Runs `shapeseek serve ARGUMENTS`. A keyword such as `write_token` sets its variable."""

    def __init__(self, log_file: Path, *arguments: object, **settings: object) -> None:
        settings = {"listen": "127.0.0.1:0", "web_listen": "127.0.0.1:0", **settings}
        variables = {f"SHAPESEEK_{name.upper()}": str(value) for name, value in settings.items()}
        self._log_file = log_file
        with log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", *map(str, arguments)],
                stdout=log,
                stderr=log,
                env=os.environ | variables,
            )

    @property
    def log(self) -> str:
        return self._log_file.read_text()

    @property
    def address(self) -> str:
        return self.wait_for(r"serving .* on (\S+)\n")[1]

    @property
    def page(self) -> str:
        return self.wait_for(r"the page is at (\S+)\n")[1]

    def wait_for(self, pattern: str, seconds: float = PATIENCE_SECONDS) -> re.Match[str]:
        """Wait until the log has `pattern`."""
        eventually(lambda: self.process.poll() is not None or re.search(pattern, self.log), seconds)
        found = re.search(pattern, self.log)
        assert found, self.log
        return found

    def wait(self) -> int:
        return self.process.wait(PATIENCE_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.wait()
        finally:
            self.process.kill()
