# SPDX-License-Identifier: BSD-3-Clause
"""The signature jobs that bench_sig and bench_job give to stock dpdk-test-crypto-perf."""

import re

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from crypto_perf import XTS, rows_of, vector_file
from stock_tool import run_stock

NULL = "--optype cipher-only --cipher-algo null --cipher-key-sz 0 --cipher-iv-sz 0 --cipher-op"
KEY = bytes(range(64))
TWEAK = 7
CRC, IP = "T10-DIF, CRC guard", "T10-DIF, IP guard"
NONE = "no signature"


def encrypt(data, unit):
    return b"".join(
        Cipher(algorithms.AES(KEY), modes.XTS((TWEAK + at // unit).to_bytes(16, "little")))
        .encryptor().update(data[at:at + unit]) for at in range(0, len(data), unit))


def verify(tmp_path, devargs, cipher, plain, sealed, ops=4):
    """Gives the number of ops with a bad status or output, or None; and the log with the trace."""
    given = {"plaintext": plain}
    if cipher.startswith(XTS):
        given |= {"cipher_key": KEY, "cipher_iv": TWEAK.to_bytes(16, "little")}
    path = vector_file(tmp_path, given, {"ciphertext": sealed})
    options = (f"-- --devtype crypto_mlx5sig --silent --csv-friendly --total-ops {ops} "
               f"--burst-sz 4 --pool-sz 1024 --desc-nb 16 --buffer-sz {len(plain)} "
               f"--ptest verify {cipher} --test-name case --test-file")
    _, output = run_stock("dpdk-test-crypto-perf", f"trace=1,{devargs}", [*options.split(), path])
    rows = rows_of(output)
    return rows[0][-1] if rows else None, output


def signatures(output):
    """The source's and the destination's, for each transfer."""
    found = []
    for group in re.findall(r"^WQE UMR$.*?^WQE RDMA_\w+$", output, re.MULTILINE | re.DOTALL):
        wire, memory = (re.search(rf"=> {domain}: (T10-DIF, \w+ guard|[^,\n]+)", group)[1]
                        for domain in ("wire", "memory"))
        assert "check_mask=0xff" in group
        found.append((wire, memory) if group.endswith("WRITE") else (memory, wire))
    return found


JOBS = {"generate": (NONE, CRC), "check": (CRC, NONE), "strip": (CRC, NONE), "convert": (CRC, IP)}


@pytest.mark.parametrize("job", JOBS)
def test_job_without_a_cipher(tmp_path, job):
    data = bytes(range(256)) * 4
    failed, output = verify(tmp_path, f"data_unit=512,bench_sig=t10dif,bench_job={job}",
                            f"{NULL} encrypt", data,
                            data if job in ("generate", "check") else bytes(1024))
    assert failed == 0 and signatures(output) == [JOBS[job]] * 4 and "AES-XTS," not in output
    assert ("ignore their data" in output) == (job != "generate")


@pytest.mark.parametrize("job", JOBS)
def test_job_with_xts(tmp_path, job):
    data = bytes(range(256)) * 4
    way, plain, sealed = {"generate": ("encrypt", data, encrypt(data, 512)),
                          "check": ("decrypt", data, data),
                          "strip": ("encrypt", data, encrypt(bytes(1024), 512)),
                          "convert": ("decrypt", bytes(1024), data)}[job]
    failed, output = verify(tmp_path, f"data_unit=512,bench_sig=t10dif,bench_job={job}",
                            f"{XTS} {way}", plain, sealed)
    assert failed == 0 and signatures(output) == [JOBS[job]] * 4
    assert output.count("=> AES-XTS,") == 4


def test_wide_fields_pass_their_check(tmp_path):
    failed, output = verify(tmp_path, "data_unit=4096,bench_sig=nvme64,bench_job=strip",
                            f"{NULL} encrypt", b"x" * 4096, bytes(4096))
    assert failed == 0 and "CRC64" in output


def test_the_check_finds_a_flipped_bit(tmp_path):
    failed, output = verify(tmp_path, "data_unit=512,bench_sig=crc32c,bench_job=strip,"
                            "corrupt_block=150", f"{NULL} encrypt", bytes(512), bytes(512), ops=160)
    assert failed == 1 and len(re.findall(r"^CQE signature", output, re.MULTILINE)) == 1


def test_without_a_data_unit_the_op_is_one_block(tmp_path):
    data = bytes(range(256)) * 16
    failed, output = verify(tmp_path, "bench_sig=crc32c", f"{XTS} encrypt", data,
                            encrypt(data, 4096))
    assert failed == 0 and output.count("=> memory: CRC32C, 4096-byte blocks") == 4


@pytest.mark.parametrize("devargs,reason", [
    ("bench_sig=t10dif", "add the device argument data_unit=512"),
    ("bench_sig=t10dif,bench_job=check,data_unit=512", "whole data units"),
])
def test_op_that_is_not_whole_blocks_is_refused(tmp_path, devargs, reason):
    failed, output = verify(tmp_path, devargs, f"{NULL} encrypt", bytes(576), bytes(576))
    assert failed == 4 and reason in output and "WQE UMR" not in output


@pytest.mark.parametrize("devargs,reason", [
    ("bench_sig=t10dif,data_unit=1024", "block_size is 1024"),
    ("bench_sig=t10dif,bench_job=strip", "needs the size of a block"),
    ("bench_job=check", "needs a kind"),
])
def test_session_whose_ops_would_all_fail_is_refused(tmp_path, devargs, reason):
    failed, output = verify(tmp_path, devargs, f"{NULL} encrypt", bytes(1024), bytes(1024))
    assert failed is None and re.search(f"session refused: .*{reason}", output)
