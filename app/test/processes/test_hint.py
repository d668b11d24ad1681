# SPDX-License-Identifier: BSD-3-Clause
"""The arguments that select DPDK's own mlx5 drivers get a hint that names our --vdev."""

import os
import re
import subprocess

import pytest

EAL = "--no-huge -m 64 --no-pci --no-shconf --no-telemetry"
CARD = "0000:03:00.0"


@pytest.mark.parametrize("arguments, hinted", [
    (f"-a {CARD},class=crypto,algo=1 -a 0000:04:00.0,class=crypto", ["crypto"]),
    (f"-a {CARD},class=eth:compress", ["compress"]),
    (f"-a {CARD},class=crypto:compress --vdev crypto_mlx5sig7", ["compress"]),
    (f"-a {CARD},class=eth -a 0000:04:00.0", []),
])
def test_hint_is_given_once_unless_our_device_is_there(arguments, hinted):
    # A hot-plug scans the bus again.
    result = subprocess.run([os.environ["PROCESS"], *EAL.split(), *arguments.split()], text=True,
                            input="plug compress_mlx5sig1\n", timeout=120, check=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert re.findall(r"--vdev (\S+)", result.stdout) == [f"{name}_mlx5sig,pci={CARD}"
                                                          for name in hinted]
