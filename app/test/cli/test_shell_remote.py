# SPDX-License-Identifier: BSD-3-Clause
"""Two dpdk-testsig shells, one against the other's memory, on loopback addresses of their own."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import threading

import pytest
from shell_output import final_counts
from testsig import TIMEOUT, command, run

# No other test, and no other run of this one, has these.
LISTENER, CLIENT = (f"127.{net}.{os.getpid() >> 8 & 0xFF}.{os.getpid() & 0xFF}" for net in (57, 58))
PORT = 18516


class Shell:
    def __init__(self, process):
        self.process = process

    def type(self, script, until):
        """The commands are separated by semicolons. Gives the output up to a line with until."""
        self.process.stdin.write(script.replace("; ", "\n") + "\n")
        self.process.stdin.flush()
        text = ""
        for line in self.process.stdout:
            text += line
            if until in line:
                return text
        raise AssertionError(text)

    def finish(self, script="", status=0):
        self.process.stdin.write(script.replace("; ", "\n"))
        self.process.stdin.close()
        text = self.process.stdout.read()
        assert self.process.wait() == status, text
        return text


@contextlib.contextmanager
def shell(address, mode="inline"):
    with subprocess.Popen(command(f"shell --devargs addr={address},exec={mode}"), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as process:
        watchdog = threading.Timer(TIMEOUT, process.kill)
        watchdog.start()
        try:
            yield Shell(process)
        finally:
            watchdog.cancel()
            process.kill()


@contextlib.contextmanager
def listening(mode="inline", address=LISTENER):
    with shell(LISTENER, mode) as listener:
        listener.type(f"listen {address}", until="Listening")
        yield listener


@pytest.mark.parametrize("mode", ["inline", "thread"])
def test_the_block_modes_run_against_the_peer(mode):
    steps = {"set mode protect": 20, "set mode recover": 20, "set mode round-trip; set cores 2": 40,
             "set signature crc32c; set block 4096; set op-size 131072; set segments 5": 40,
             "set signature none; set cores 1": 40, "set cipher none": 40}
    script = "; ".join(f"{step}; start 20; wait" for step in steps)
    with listening(mode) as listener, shell(CLIENT, mode) as client:
        out = client.finish(f"connect {LISTENER}; set queue-depth 4; {script}; disconnect; start 1")
        served = listener.finish()
    *remote, local = out.split("Started ")[1:]
    assert [final_counts(text)[0]["ok"] for text in remote] == list(steps.values())
    assert all(f"in the memory of {LISTENER}:{PORT}" in text for text in remote)
    assert out.count(" 20 round trips gave back their data") == 4
    assert "memory of" not in local and final_counts(local)[0]["ok"] == 2
    assert f"Offering {2 * 4 * 8 * 520} bytes on 2 queue pairs" in served and "has left" in served
    assert "have no device" not in out


def test_a_bit_flipped_at_the_peer_is_reported_with_its_block_and_field():
    faults = "start; inject data 5 4095; inject app-tag 7 15; inject ref-tag 2 24; stop"
    with listening(address=f"{LISTENER}:{PORT + 1}"), shell(CLIENT) as client:
        out = client.finish(f"connect {LISTENER}:{PORT + 1}; set queue-depth 4; {faults}; "
                            f"set mode recover; {faults}")
    _, round_trip, recover = out.split("Started ")
    for text in round_trip, recover:
        assert re.findall(r"block (\d): bad (\w+)", text) == [
            ("5", "guard"), ("7", "app_tag"), ("2", "ref_tag")]
        assert final_counts(text)[1] == {"guard": 1, "app_tag": 1, "ref_tag": 1}


def test_drive_formats_run_against_the_peer():
    steps = ["set metadata 64", "set pi-first on", "set signature nvme64; set metadata 0",
             "set signature nvme32; set cipher none; set metadata 128; set block 4096"]
    faults = "start; inject guard 1 15; inject ref-tag 0 31; stop; start 5; wait"
    with listening(), shell(CLIENT) as client:
        out = client.finish(f"connect {LISTENER}; set queue-depth 4; set op-size 8192; " +
                            "; ".join(f"{step}; {faults}" for step in steps))
    assert re.findall(r"block (\d): bad (\w+)", out) == [
        ("1", "guard"), ("0", "ref_tag")] * len(steps)
    assert out.count("in the memory of") == 2 * len(steps)
    assert out.count(" 5 round trips gave back their data") >= len(steps)


def test_a_lost_peer_ends_the_traffic_and_connect_works_again():
    with shell(CLIENT) as client:
        with listening():
            client.type(f"connect {LISTENER}; start {10**15}", until="memory of")
        out = client.type("wait", until="recoveries")
        assert f"Lost the peer {LISTENER}:{PORT}" in out and final_counts(out)[0]["failed"] > 0
        with listening():
            out = client.finish(f"connect {LISTENER}; start 10", status=1)
    assert "memory of" in out and final_counts(out)[0]["ok"] == 20


def test_a_failed_wqe_breaks_the_connection():
    with listening() as listener, shell(CLIENT) as client:
        out = client.finish(f"connect {LISTENER}; set queue-depth 4; start; inject wqe; "
                            "show config")
        assert "has left" in listener.finish()
    assert "the connection broke" in out and re.search(r"peer +none", out)
    assert list(final_counts(out)[1]) == ["device"]


def test_what_cannot_be_done_is_refused_with_the_reason():
    with listening(), shell(CLIENT) as client:
        out = client.finish(f"connect nowhere; listen {CLIENT}:65536; connect {CLIENT}; "
                            f"listen {LISTENER}; connect {LISTENER}; listen {CLIENT}; "
                            "set mode gcm; start; set mode protect; start; disconnect", status=2)
    for words in ("in numbers", "a port from 1 to 65535", f"cannot connect to {CLIENT}:{PORT}",
                  f"cannot listen on {LISTENER}:{PORT}", "disconnect first",
                  "mode gcm cannot reach", "disconnect: traffic is running", "7 commands failed"):
        assert words in out


def test_a_device_without_an_address_is_refused():
    log = run("shell", 2, input=f"listen {LISTENER}\nconnect {LISTENER}\n".encode()).stderr
    assert log.count(b"--devargs addr=IP") == 2


def test_a_listener_binds_one_address_refuses_other_programs_and_ends_at_a_signal():
    with listening() as listener:
        with socket.socket() as other:
            # This fails if the listener has the port on every address.
            other.bind((CLIENT, PORT))
        with socket.create_connection((LISTENER, PORT), TIMEOUT) as stranger:
            stranger.sendall(b"good morning\n")
            out = listener.type(f"listen {LISTENER}", until="Listening")
        assert "not a dpdk-testsig shell" in out
        listener.process.send_signal(signal.SIGINT)
        assert "nobody connected" in listener.finish(status=2)
