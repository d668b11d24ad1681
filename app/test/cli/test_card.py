# SPDX-License-Identifier: BSD-3-Clause
"""The commands on the card of softhca-run, through rdma-core."""

import gzip
import json
import os
import subprocess

import pytest
from shell_output import final_counts
from testsig import TIMEOUT, command, read, run


def on_card(line, card="ibdev=mlx5_0", **options):
    return subprocess.run([os.environ["SOFTHCA_RUN"], *command(f"{line} --devargs {card}")],
                          stdout=subprocess.PIPE, timeout=TIMEOUT, check=True, **options).stdout


def test_files_come_out_as_without_a_card():
    line = "protect --raw --key-file key plain -"
    assert on_card(line) == run(line).stdout
    assert gzip.decompress(on_card("compress plain -")) == read("plain")


def test_shell_reports_and_survives_faults():
    out = on_card("shell", input=b"start\ninject data 3\ninject wqe\nstop\n").decode()
    assert "block 3: bad guard" in out
    assert final_counts(out)[1] == {"guard": 1, "device": 1}


@pytest.mark.parametrize("card", ["ibdev=mlx5_0", "pci=0000:03:00.0", "pci=03:00.0"])
def test_doctor_lists_a_named_card_once_and_by_that_name(card):
    (adapter,) = json.loads(on_card("doctor --json", card))["adapters"]
    assert (adapter["name"], adapter["pci"]) == (card.split("=")[1], "0000:03:00.0")
    assert "aes-xts" in adapter["engines"]
