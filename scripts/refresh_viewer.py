"""Refresh the web page's copy of <model-viewer> and the licences of what it bundles. Needs npm.

    python scripts/refresh_viewer.py

After a change of version, the browser tests print the style hash that web/guard.py has to allow.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

VIEWER = "@google/model-viewer"
VERSION = "4.4.0"
BUNDLED = ("three", "lit", "@monogrid/gainmap-js")
VENDOR = Path(__file__).parents[1] / "app/shapeseek_app/web/static/vendor"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        install = ["install", "--ignore-scripts", "--prefix", folder, f"{VIEWER}@{VERSION}"]
        subprocess.run([shutil.which("npm") or "npm", *install], check=True)
        modules = Path(folder, "node_modules")
        shutil.copy(modules / VIEWER / "dist/model-viewer.min.js", VENDOR)
        notices = [f"model-viewer.min.js is {VIEWER} {VERSION}, unchanged.\n"]
        for package in (VIEWER, *BUNDLED):
            licence = (modules / package / "LICENSE").read_text(encoding="utf-8")
            notices.append(f"{package}\n{'=' * len(package)}\n\n{licence}")
    (VENDOR / "LICENSES.txt").write_text("\n".join(notices), encoding="utf-8")


if __name__ == "__main__":
    main()
