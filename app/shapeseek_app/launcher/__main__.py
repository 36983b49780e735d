"""`python -m shapeseek_app.launcher FOLDER`: the server that `shapeseek.local` starts on demand."""

import os
import secrets
import sys
from pathlib import Path

from shapeseek.errors import ShapeseekError
from shapeseek.rpc.access import Tokens
from shapeseek.rpc.addresses import ANY_LOOPBACK_PORT
from shapeseek_app.launcher.process import serve
from shapeseek_app.launcher.settings import GRPC_SERVICES, Settings

_IDLE_SECONDS = 600


def main() -> None:
    settings = Settings(
        services=GRPC_SERVICES,
        library=Path(sys.argv[1]),
        listen=ANY_LOOPBACK_PORT,
        # Nobody is told this token, so other users of the machine stay out.
        tokens=Tokens(write=secrets.token_urlsafe()),
        idle_seconds=float(os.environ.get("SHAPESEEK_IDLE_SECONDS", _IDLE_SECONDS)),
    )
    try:
        serve(settings)
    except ShapeseekError as error:
        sys.exit(str(error))  # the log's last line is what the waiting command shows


if __name__ == "__main__":
    main()
