# SPDX-License-Identifier: BSD-3-Clause
"""Run one of DPDK's own programs on our driver, which LD_LIBRARY_PATH must lead to."""

import os
import shutil
import subprocess

import pytest


def run_stock(program, devargs, arguments, driver="crypto_mlx5sig", vdevs=(), **variables):
    """Gives the exit status and all output."""
    if shutil.which(program) is None:
        pytest.skip("missing package: dpdk-dev")
    cpus = os.sched_getaffinity(0)
    eal = (f"--lcores 0@{min(cpus)},1@{max(cpus)} --no-huge -m 1024 --no-pci --no-shconf "
           f"--no-telemetry -d librte_{driver}.so --vdev {driver}").split()
    eal[-1] += "," + devargs if devargs else ""
    eal += [word for vdev in vdevs for word in ("--vdev", vdev)]
    environment = os.environ | variables | {
        "LD_PRELOAD": os.environ.get("SANITIZER_RUNTIME", ""),
        # These programs leak on their own.
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    result = subprocess.run([program, *eal, *arguments], env=environment, timeout=280, text=True,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, errors="replace")
    print(result.stdout[-20000:])
    return result.returncode, result.stdout
