# SPDX-License-Identifier: BSD-3-Clause
"""Run a program that we did not build under softhca-run."""

import os
import shutil
import subprocess

import pytest

SOFTHCA_RUN = os.environ["SOFTHCA_RUN"]


def need(program, package):
    if shutil.which(program) is None:
        pytest.skip(f"missing package: {package}")


def environment(**variables):
    """A sanitized library needs its runtime in a stock program, and those leak on their own."""
    runtime = {"LD_PRELOAD": os.environ.get("SANITIZER_RUNTIME", ""),
               "ASAN_OPTIONS": "detect_leaks=0"}
    return os.environ | runtime | {name: str(value) for name, value in variables.items()}


def run(*arguments, cwd=None, **variables):
    """Gives the exit status and all output."""
    result = subprocess.run([SOFTHCA_RUN, *arguments], env=environment(**variables), cwd=cwd,
                            timeout=280, text=True, errors="replace", stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(result.stdout[-30000:])
    return result.returncode, result.stdout
