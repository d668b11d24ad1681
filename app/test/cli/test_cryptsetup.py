# SPDX-License-Identifier: BSD-3-Clause
"""Volumes that real cryptsetup encrypted. Offline re-encryption needs no device mapper."""

import os
import shutil
import subprocess

import pytest

from testsig import TIMEOUT, read, run, write, write_random


def tool(line):
    subprocess.run(line.split(), check=True, timeout=TIMEOUT, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("sector,options", [(512, ""), (4096, "--block 4096 --tweak-step 8")])
def test_luks2_volume_opens_and_can_be_made(sector, options):
    for program, package in [("cryptsetup", "cryptsetup-bin"), ("e2fsck", "e2fsprogs")]:
        if shutil.which(program) is None:
            pytest.skip(f"missing package: {package}")
    os.mkdir("tree")
    write_random("tree/file", 1 << 20)
    tool("mke2fs -q -t ext4 -b 4096 -d tree image 16M")
    shutil.copy("image", "volume")
    write("password", b"password")
    # Only root can make cryptsetup's lock folder.
    common = "--batch-mode --key-file password" + (" --disable-locks" if os.geteuid() else "")
    tool(f"cryptsetup reencrypt {common} --encrypt --type luks2 --sector-size {sector} "
         "--header header --force-offline-reencrypt --pbkdf pbkdf2 --pbkdf-force-iterations 1000 "
         "volume")
    tool(f"cryptsetup luksDump {common} --dump-volume-key --volume-key-file volume.key header")
    assert read("volume") != read("image")

    run(f"recover --sig none --key-file volume.key {options} volume opened")
    tool("e2fsck -fn opened")
    assert read("opened") == read("image")
    run(f"protect --sig none --key-file volume.key {options} image made")
    assert read("made") == read("volume")
