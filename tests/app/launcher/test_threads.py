"""What a process loads and starts. Each test needs a fresh interpreter."""

import os
import subprocess
import sys

REPORT_THREADS = """
import numpy
from shapeseek_app.launcher.process import use_one_thread_per_call
use_one_thread_per_call()
import cv2, numba, scipy.linalg, threadpoolctl
pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
print(len(pools) > 1, {*pools, cv2.getNumThreads(), numba.config.NUMBA_NUM_THREADS})
"""
REPORT_CLIENT = """
import sys, shapeseek, shapeseek_app.cli.serve
shapeseek.connect("127.0.0.1:1").close()
print("prometheus_client" in sys.modules)
"""


def output_of(program, **variables):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


def test_maths_libraries_get_one_thread_whenever_they_load_and_however_large_the_node():
    node = {"OPENBLAS_NUM_THREADS": "64", "NUMBA_NUM_THREADS": "64"}
    assert output_of(REPORT_THREADS, **node) == "True {1}"


def test_a_client_does_not_load_the_metrics():
    assert output_of(REPORT_CLIENT) == "False"
