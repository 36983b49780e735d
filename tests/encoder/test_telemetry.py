import os
import subprocess
import sys


def test_the_encoder_turns_onnxruntimes_telemetry_off_before_it_can_be_imported():
    code = (
        "import os, sys, shapeseek_encoder;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    clean = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=clean, text=True)
    assert printed.split() == ["1", "False"]
