# SPDX-License-Identifier: BSD-3-Clause
"""Run one of DPDK's own programs on our driver, which LD_LIBRARY_PATH must lead to."""

import os
import shutil
import subprocess

import pytest


def eal_arguments(devargs, driver="crypto_mlx5sig", lcores=2):
    cpus = os.sched_getaffinity(0)
    places = f"0@{min(cpus)},1@{max(cpus)}" if lcores == 2 else f"0@({','.join(map(str, cpus))})"
    return [*f"--lcores {places} --no-huge -m 1024 --no-pci --no-shconf --no-telemetry".split(),
            "-d", f"librte_{driver}.so", "--vdev", f"{driver},{devargs}" if devargs else driver]


def stock_environment(preload="", **variables):
    return os.environ | variables | {
        "LD_PRELOAD": f"{os.environ.get('SANITIZER_RUNTIME', '')} {preload}".strip(),
        # These programs leak on their own.
        "ASAN_OPTIONS": "detect_leaks=0",
    }


def run_stock(program, devargs, arguments, driver="crypto_mlx5sig", vdevs=(), wrapper=(),
              **variables):
    """Gives the exit status and all output."""
    if shutil.which(program) is None:
        pytest.skip("missing package: dpdk-dev")
    eal = eal_arguments(devargs, driver)
    eal += [word for vdev in vdevs for word in ("--vdev", vdev)]
    environment = stock_environment(**variables)
    result = subprocess.run([*wrapper, program, *eal, *arguments], env=environment, timeout=280,
                            text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, errors="replace")
    print(result.stdout[-20000:])
    return result.returncode, result.stdout
