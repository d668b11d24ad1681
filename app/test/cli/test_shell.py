# SPDX-License-Identifier: BSD-3-Clause
"""dpdk-testsig shell, driven by scripts."""

import re
import signal
import subprocess

import pytest
from shell_output import final_counts, rows
from testsig import TIMEOUT, command, refused, run, write

EAL = "--no-huge -m 256 --no-pci --no-shconf --no-telemetry"


def shell(script, status=0, line="shell"):
    """The commands are separated by semicolons. Gives both streams."""
    result = run(line, status, input=script.replace("; ", "\n").encode())
    return result.stdout.decode(), result.stderr.decode()


def runs(text):
    return text.split("Started ")[1:]


def test_every_mode_runs_as_many_ops_as_asked():
    modes = {"protect": 1, "recover": 1, "round-trip": 2, "gcm": 1, "compress": 1, "dma": 1}
    out, _ = shell("; ".join(f"set mode {mode}; start 101; wait" for mode in modes))
    for text, (mode, ops_a_trip) in zip(runs(out), modes.items(), strict=True):
        assert text.startswith(mode)
        assert final_counts(text)[0]["ok"] == 101 * ops_a_trip
        assert re.search(r"\d+ cycles an op\n.* \d+ ops/s, [\d.]+ Gb/s", text)
        latencies = [float(us) for us in re.findall(r"(?:p[\d.]+|max) ([\d.]+)", text)]
        assert len(latencies) == 5 and latencies == sorted(latencies)


@pytest.mark.parametrize("devargs", ["exec=inline", "exec=thread", "model=bf2"])
def test_round_trips_give_back_their_data(devargs):
    steps = ["set cores 3", "set segments 5", "set block 4096; set op-size 131072; set cores 1",
             "set signature crc32c; set op-size 8192", "set cipher aes-128-xts; set burst 256",
             "set signature none", "set cipher none; set signature t10dif-ip; set queue-depth 1",
             "set check on; set mode compress; set level 1", "set mode dma"]
    out, _ = shell("set queue-depth 8; " + "; ".join(f"{step}; start 20; wait" for step in steps),
                   line=f"shell --devargs {devargs}")
    assert [final_counts(text)[0]["ok"] for text in runs(out)] == [40] * len(steps)
    assert out.count(" 20 round trips gave back their data") == len(steps)


def test_drive_formats_run_and_a_flipped_bit_is_found_in_its_field():
    faults = "start; inject guard 1 15; inject app-tag 0 15; inject ref-tag 1 31; stop"
    steps = ["set metadata 64", "set signature nvme64; set ref-tag 0xfffffffffffe",
             "set signature nvme32; set pi-first on; set block 4096; set metadata 128"]
    out, log = shell("set queue-depth 4; set op-size 8192; " +
                     "; ".join(f"{step}; {faults}" for step in steps) +
                     "; set pi-type 3; start 5; wait; set pi-first off; start", 2)
    *faulty, fixed = runs(out)
    assert [re.findall(r"block (\d): bad (\w+)", text) for text in faulty] == [
        [("1", "guard"), ("0", "app_tag"), ("1", "ref_tag")]] * len(steps)
    assert "metadata 128 with the field first, type 3" in fixed
    assert final_counts(fixed)[0]["ok"] == 10
    assert "use set pi-first" in log and "1 command failed" in log


@pytest.mark.parametrize("mode", ["recover", "round-trip"])
def test_a_flipped_bit_is_reported_with_its_block_and_field(mode):
    out, _ = shell(f"set mode {mode}; set cores 2; start; inject data 5 4095; inject guard 0 9; "
                   "inject app-tag 7 15; inject ref-tag 2 24; stop")
    found = re.findall(r"block (\d): bad (\w+): stored (\w+), computed (\w+)", out)
    assert [report[:2] for report in found] == [
        ("5", "guard"), ("0", "guard"), ("7", "app_tag"), ("2", "ref_tag")]
    assert [int(stored, 16) ^ int(due, 16) for _, _, stored, due in found[1:]] == [2, 0x80, 1]
    assert out.count("Recovered: 1 op failed") == 4
    assert final_counts(out)[1] == {"guard": 2, "app_tag": 1, "ref_tag": 1}
    assert rows(out, "adapter")[0]["signature errors"] == 4


@pytest.mark.parametrize("settings, kind", [
    ("set signature none", "mismatch"), ("set mode dma", "mismatch"), ("set mode gcm", "auth")])
def test_a_flipped_bit_is_caught_without_a_signature(settings, kind):
    out, _ = shell(f"{settings}; set check on; start; inject data 0 77; stop")
    assert final_counts(out)[1] == {kind: 1}


def test_a_bit_past_the_end_of_a_compressed_stream_still_hits_it():
    flips = "; ".join(f"inject data 0 {bit}" for bit in range(32000, 32008))
    out, _ = shell(f"set mode compress; set check on; set queue-depth 2; start; {flips}; stop")
    assert final_counts(out)[0]["failed"] > 0


def test_all_names_every_device_as_in_testpmd():
    for line in ("show device info", "show device caps", "start 1; wait; show device stats"):
        out, _ = shell(f"{line}; {line.split('; ')[-1]} all")
        _, plain, with_all = re.split(r"testsig> show .*\n", out)
        assert plain == with_all != ""
    out, _ = shell("start 5; wait; clear device stats all; show stats")
    assert [ops["ok"] for ops in rows(out, "ops")] == [10, 0]


@pytest.mark.parametrize("mode", ["round-trip", "gcm", "dma"])
def test_traffic_recovers_from_a_failed_wqe_and_a_flush(mode):
    out, log = shell(f"set mode {mode}; start; inject wqe; inject flush; stop")
    assert "an injected fault" in log
    assert out.count("later ops succeed; the driver reset the queue pair") == 2
    assert list(final_counts(out)[1]) == ["device"]
    assert rows(out, "adapter")[0]["recoveries"] == 2


@pytest.mark.parametrize("vdev, mode", [
    ("crypto_openssl", "gcm"), ("compress_zlib", "compress")])
def test_a_stock_driver_runs_and_says_what_it_lacks(vdev, mode):
    lacking = "round-trip" if mode == "gcm" else "dma"
    out, log = shell(f"set device {vdev}; set mode {lacking}; start; set mode {mode}; "
                     "set check on; start 50; wait; set cores 2; set queue-depth 100; start 50; "
                     "wait; start; inject wqe; stop", 2, f"{EAL} --vdev {vdev} -- shell")
    assert f":3: {vdev} lacks" in log and "cannot stage faults" in log
    assert "2 commands failed" in log
    assert all(text.startswith(f"{mode} on {vdev}") for text in runs(out))
    assert [final_counts(text)[0]["ok"] for text in runs(out)[:2]] == [100, 100]


def test_bad_commands_get_a_message_each_and_change_nothing():
    bad = {
        "frobnicate": "unknown command 'frobnicate'",
        "show": "try show config, show device info",
        "set burst": "try set burst N",
        "set burst 0": "from 1 to 256",
        "set burst 257": "from 1 to 256",
        "set cores -1": "from 1 to 16",
        "set op-size 99999999999999999999": "from 16 to 2097152",
        "set block 513": "choose 512, 520",
        "set mode fast": "choose one of protect, recover",
        "set device eth0": "choose one of auto, crypto_mlx5sig, compress_mlx5sig",
        "sleep nan": "give seconds",
        "inject wqe": "needs running traffic",
        "x" * 600: "at most 512 characters",
        "\x1b[2J": r"\x1b[2J",
    }
    out, log = shell("; ".join(["show config", *bad, "show config"]), 2)
    *messages, summary = log.splitlines()
    for number, (message, words) in enumerate(zip(messages, bad.values(), strict=True), 2):
        assert f"standard input:{number}: " in message and words in message
    assert summary.endswith(f"{len(bad)} commands failed")
    before, after = re.findall(r"show config\n((?:  .*\n)+)", out)
    assert before == after


def test_running_traffic_is_not_disturbed_by_refused_commands():
    out, log = shell("start; set burst 1; start; wait; inject data 8; inject guard 0 16; "
                     "inject data 0; show config; stop", 2)
    for words in ("set burst: traffic is running", "running already", "no end to wait for",
                  "no block 8; choose 0 to 7", "no bit 16; choose 0 to 15", "5 commands failed"):
        assert words in log
    assert re.search(r"burst +32\n", out) and re.search(r"traffic +running\n", out)
    assert final_counts(out)[1] == {"guard": 1}


def test_a_refused_start_keeps_the_last_statistics():
    out, log = shell("start 3; wait; set op-size 0x200000; set queue-depth 4096; start; "
                     "show stats", 2)
    assert "set a lower queue-depth" in log
    assert [ops["ok"] for ops in rows(out, "ops")] == [6, 6]


@pytest.mark.parametrize("text", [
    b"set mode dma\nstart 7\nwait\n",
    b"\xef\xbb\xbfset mode dma\r\n\r\nstart 7\r\nwait",
    "\u00a0set\u00a0mode \u00a0dma\u00a0\nstart\u00a0007\n\ufeffwait".encode(),
    b"# " + b"long " * 999 + b"\n\n \tSET  Mode\tDMA # copy\rSTART 7 \nWait\n\n",
])
def test_a_command_file_works_however_it_was_saved(text):
    write("commands", text)
    out, _ = shell("show config", line="shell --cmdline-file commands")
    assert final_counts(out)[0]["ok"] == 7
    assert re.search(r"mode +dma\n", out)


def test_bad_options_are_refused_before_any_command():
    write("utf16", "help\n".encode("utf-16"))
    for options, words in [("--cmdline-file absent", "absent"), ("--cmdline-file utf16", "UTF-8"),
                           ("--json", "only text"), ("--key-file plain", "too many for a key"),
                           ("--devargs model=x", "model")]:
        refused(f"shell {options}", words, input=b"help\n")


def test_a_key_file_chooses_the_cipher():
    write("key", bytes(range(32)))
    out, _ = shell("start 5; wait", line="shell --key-file key")
    assert "cipher aes-128-xts" in out and final_counts(out)[0]["ok"] == 10


def test_clear_stats_forgets_errors_and_quit_ends_the_script():
    out, _ = shell("start; inject data 0; clear stats; stop; quit; frobnicate")
    (ops,) = rows(out, "ops")
    assert ops["failed"] == 0 and ops["enqueued"] == ops["dequeued"]


@pytest.mark.parametrize("ending", ["", "\nquit\nfrobnicate"])
@pytest.mark.parametrize("options", ["", "--cmdline-file commands", "--cmdline-file -"])
def test_a_script_waits_for_the_ops_that_are_due(options, ending):
    script = write("commands", f"set cores 2\nstart 10001{ending}".encode())
    out = run(f"shell {options}", input=b"" if "commands" in options else script).stdout.decode()
    assert final_counts(out)[0]["ok"] == 20002 and out.count("Statistics of") == 1


@pytest.mark.parametrize("script", ["start", "start; quit", f"start {10**15}; stop"])
def test_a_script_does_not_wait_for_endless_or_stopped_traffic(script):
    out, _ = shell(script)
    assert "(stopped)" in out and final_counts(out)[0]["failed"] == 0


@pytest.mark.parametrize("ending", ["", "quit"])
def test_a_signal_ends_the_last_wait_as_a_failure(ending):
    write("commands", f"start {10**15}\n{ending}".encode())
    with subprocess.Popen(command("shell --stats-period 1 --cmdline-file commands"), text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert any("(running)" in line for line in process.stdout)
        process.terminate()
        assert "(stopped)" in process.stdout.read()
    assert process.returncode == 2


def test_devices_are_described_and_traced():
    out, log = shell("show device info; show device caps crypto_mlx5sig; set mode protect; "
                     "trace on; start 1; wait; trace off; start 1; wait",
                     line="shell --devargs model=bf2")
    assert out.count("softhca, model bf2") == 2
    assert "t10dif" in out and "aes-xts" in out and "aes-gcm" not in out
    # This model takes a WQE for each of the eight blocks, and only the first op is traced.
    assert log.count("T10-DIF, CRC guard, 512-byte blocks") == 8


def test_statistics_come_each_period_and_a_signal_ends_a_script_with_the_last():
    with subprocess.Popen(command("shell --stats-period 1"), text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(f"start\nsleep {TIMEOUT}\nstop\n")
        process.stdin.close()
        assert any("(running)" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        out = process.stdout.read()
        assert "interrupted" in process.stderr.read()
    assert process.returncode == 2
    assert "(stopped)" in out and final_counts(out)[0]["failed"] == 0
