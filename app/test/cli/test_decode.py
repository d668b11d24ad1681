# SPDX-License-Identifier: BSD-3-Clause
"""decode: segments that no vector has, malformed items, and hex as it is pasted."""

import random
import textwrap

import pytest
from decoded import decode, expect, expect_one, segments
from testsig import refused, run, write


def wqe(opcode, body, opmod=0, index=1, ds_count=None, flags="00000008"):
    body = body.replace(" ", "")
    count = 1 + len(body) // 32 if ds_count is None else ds_count
    return f"{opmod:02x}{index:04x}{opcode:02x}001234{count:02x}{flags}00000000{body}"


def zeros(count):
    return "00" * count


RADDR = "0000000000001000 000000aa 00000000"
DATA = "00000008 000000bb 0000000000002000"
DATA_4 = "00000004 000000bb 0000000000002000"
ADDRESS = "11111111 00000000 80000033 00000044" + zeros(16) + "ff" * 16
ETH = "00000000 c0000000 00000000 0004aabb ccdd" + zeros(14)
PSV_LIST = "10 000000bb 0000000000002000 00000007" + zeros(12)
WRITE = wqe(0x08, RADDR + DATA)
DMA = wqe(0x2f, "00000000 000000cc 0000000000003000" + DATA + DATA, opmod=1)
ERROR_CQE = zeros(0x34) + "00005204 08001234 000100d1"
UMR_HEADER = "80000000 {:04x}{:04x} 0000000000000001" + zeros(32 + 24) + "{:016x}" + zeros(32)


@pytest.mark.parametrize("options, text, segment, fields", [
    ("--transport xrc", wqe(0x08, "00abcdef" + zeros(12) + RADDR + DATA), "xrc",
     dict(srqn=0xabcdef)),
    ("--transport ud", wqe(0x0a, ADDRESS + DATA), "datagram",
     dict(qkey=0x11111111, remote_qpn=0x33, remote_lid=0x44, remote_gid=b"\xff" * 16)),
    ("--transport dc", wqe(0x08, ADDRESS + RADDR + DATA), "dc_address",
     dict(dc_key=0x1111111100000000)),
    ("--transport ipoib", wqe(0x0a, ADDRESS + zeros(16) + ETH + DATA), "eth_pad",
     dict(zeros=bytes(16))),
    ("--transport eth", wqe(0x0a, ETH + DATA), "eth",
     dict(l3_checksum=1, l4_checksum=1, headers=b"\xaa\xbb\xcc\xdd")),
    ("", wqe(0x29, zeros(16) + DATA), "data", dict(lkey=0xbb)),
    ("", wqe(0x14, RADDR + "".join(f"{n:016x}" for n in [1, 2, 3, 4]) + DATA, 9), "masked_swap64",
     dict(swap=1, compare=2, swap_mask=3, compare_mask=4)),
    ("", wqe(0x14, RADDR + "00000001 00000002 00000003 00000004" + DATA_4, 8), "masked_swap32",
     dict(swap=1, compare=2, swap_mask=3, compare_mask=4)),
    ("", wqe(0x15, RADDR + f"{1:016x}{2:016x}" + DATA, 9), "masked_add64",
     dict(add=1, boundaries=2)),
    ("", wqe(0x15, RADDR + "00000001 00000002" + zeros(8) + DATA_4, 8), "masked_add32",
     dict(add=1, boundaries=2)),
    ("", wqe(0x17, zeros(8) + "00000005 00004321"), "send_en",
     dict(producer_counter=5, qpn=0x4321)),
    ("", wqe(0x20, "00000000 00010002 00030004 00000005 00000006 00000000 0000000000000007"),
     "old_set_psv", dict(syndrome=1, status=2, guard=3, app_tag=4, ref_tag=5, mkey=6, address=7)),
    ("", wqe(0x21, zeros(19) + PSV_LIST), "get_psv",
     dict(count=1, lkey=0xbb, address=0x2000, psv0=7)),
    ("", wqe(0x22, "00000001 00000002 00000003" + zeros(7) + PSV_LIST), "check_psv",
     dict(error_coalescing_op=1, transport_error_op=2, transport_error_mask=3, psv0=7)),
    ("", wqe(0x2c, "00000001 00000002" + zeros(40) + "5a" * 64, 1), "flow_update",
     dict(flow_index=1, destination=2)),
    ("", wqe(0x2c, zeros(48) + "5a" * 64, 1), "modify_argument", dict(arguments=b"Z" * 64)),
    ("", "0600012f 00123404 00000008 03100000 00abcdef" + zeros(12) + DATA + " " + DATA,
     "gcm_params", dict(cipher=3, decrypt=1, dek=0xabcdef)),
    ("", "0300012f 00123404 00000008 00500200" + zeros(16) + DATA + " " + DATA,
     "decompress_params", dict(format=2, lz4_framing=1, lz4_independent=1)),
    ("", wqe(0x25, "00000000 00040000" + zeros(104) + DATA), "list", dict(address=0x2000)),
    ("--kind srq-recv", "00000009 5a000000" + zeros(8) + DATA, "recv_header",
     dict(next_wqe_index=9, signature=0x5a)),
    ("--kind recv", DATA, "data", dict(byte_count=8)),
    ("--kind gcm-metadata", zeros(12) + "ab" * 12 + "00000010 00000014" + zeros(32),
     "gcm_metadata", dict(iv=b"\xab" * 12, tag_length=16, aad_length=20)),
    ("--kind reply", "03000000 00c0ffee" + zeros(8), "header", dict(status=3, syndrome=0xc0ffee)),
    ("", "09080000" + zeros(76) + "02" + zeros(191), "wqc", dict(end_padding=1)),
    ("", "08050000 00000000 0000c002 00000000 00000001" + zeros(124), "crypto_operational",
     dict(kek_size=1)),
    ("", zeros(0x2c) + "00000200" + zeros(8) + "10001234 00070001", "cqe",
     dict(byte_count=512, wqe_opcode=0x10, qpn=0x1234, wqe_index=7, owner=1)),
    ("", zeros(64) + ERROR_CQE, "error_cqe", dict(syndrome=4, vendor_syndrome=0x52, wqe_index=1)),
    ("--kind cqe", "6869" + zeros(0x2a) + "00000002" + zeros(15) + "24", "inline",
     dict(payload=b"hi")),
    ("", zeros(16) + "00000001 00000002 00000003 00000004 08000001 00000500 0000000000000207"
     + zeros(15) + "c0", "sig_error_cqe",
     dict(computed_low=3, stored_low=4, syndrome=0x800, domain=1, mkey=0x500, offset=519)),
], ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "")
def test_segment_has_its_fields(options, text, segment, fields):
    (item,) = decode(text, options)
    expect_one(item, segment, **fields)
    assert segments(item, "unnamed") == []


def test_malformed_item_is_told_what_is_wrong():
    cases = {
        wqe(0x7f, ""): "no WQE has opcode 0x7f",
        WRITE[:-16]: "ds_count 3 needs 48 bytes, and there are 40",
        wqe(0x08, RADDR + DATA, ds_count=0): "ds_count is 0",
        wqe(0x08, RADDR + DATA, flags="01000008"): "the signature byte is 0x01",
        wqe(0x08, RADDR + DATA, flags="000000e8"): "there is no fence 7",
        wqe(0x0a, "80000040" + zeros(12)): "payload needs 84",
        wqe(0x10, RADDR + "80000001" + zeros(12)): "inline data cannot receive",
        wqe(0x12, RADDR + zeros(16) + DATA_4): "its byte_count is 4",
        wqe(0x2f, zeros(16) + DATA + DATA, opmod=5): "opmod 5 names no engine",
        wqe(0x25, UMR_HEADER.format(4, 0, 9) + DATA + zeros(48)): "entries map only 8 bytes",
        wqe(0x25, UMR_HEADER.format(4, 4, 8) + DATA + zeros(48)): "its segments take 16",
        wqe(0x25, UMR_HEADER.format(0, 4, 0) + "81070000" + zeros(60)): "no encryption order 7",
        zeros(63) + "90": "no CQE has opcode 9",
        zeros(65): "a CQE has 64 or 128",
        "04000000" + zeros(28): "this mailbox needs 272",
    }
    for item, words in zip(decode(cases, status=1), cases.values(), strict=True):
        assert words in " ".join(item["problems"])


def test_text_has_fields_meanings_and_problems():
    write("hex", f"{WRITE}\n{ERROR_CQE}\n{WRITE[:-16]}\n".encode())
    result = run("decode hex", 1)
    for words in [b"line 1: WQE RDMA_WRITE\n", b"rkey=0xaa", b"cqe_mode=2 (always)",
                  b"=> WQE 1 (RDMA_WRITE) of QP 0x1234 failed: local protection error\n",
                  b"MALFORMED: it is cut short"]:
        assert words in result.stdout
    assert result.stderr == b"dpdk-testsig: malformed: 1 of 3, the first on line 3\n"


def mailbox(size, words):
    """Zeros, but for the hex at each byte offset."""
    text = bytearray(size)
    for at, word in words.items():
        text[at:at + len(word) // 2] = bytes.fromhex(word)
    return text.hex()


def test_mailboxes_of_verbs_objects():
    cases = [
        (272, {0: "0403", 6: "0001", 9: "000021", 28: "0a"}, "cqc", dict(log_size=10)),
        (272, {0: "0908", 33: "10", 41: "000021"}, "rqc", dict(state=1, cqn=0x21)),
        (272, {0: "090c", 86: "0005", 113: "06"}, "wqc", dict(limit=5, log_stride=6)),
        (272, {0: "090d", 8: "10000011", 23: "01"}, "header", dict(number=0x11, field_mask=1)),
        (272, {0: "0705", 16: "07", 21: "000012"}, "xrc_srqc", dict(log_size=7, xrcd=0x12)),
        (16, {0: "0708", 9: "000013", 14: "0009"}, "header", dict(srqn=0x13, limit=9)),
        (48, {0: "0761", 16: "fe80", 43: "02"}, "roce_address", dict(roce_version=2)),
        (32, {0: "0773", 24: "80", 31: "14"}, "header", dict(clear=1, counter_set=0x14)),
    ]
    for size, words, segment, fields in cases:
        expect(segments(decode(mailbox(size, words))[0], segment)[0], **fields)


def chunks(text, digits):
    return textwrap.wrap(text.replace(" ", ""), digits)


def word_rows(text, prefix="", swap=False):
    words = [bytes.fromhex(word)[::-1 if swap else 1].hex() for word in chunks(text, 8)]
    return "".join(prefix + " ".join(words[i:i + 4]) + "\n" for i in range(0, len(words), 4))


def hexdump(title, text):
    data = bytes.fromhex(text)
    return f"{title} at [0x17f2a000], len={len(data)}\n" + "".join(
        f"{at:08X}: {data[at:at + 16].hex(' ').upper()} | ..ab: 12#.......\n"
        for at in range(0, len(data), 16)) + "\n\n\n"


def contents(items):
    return [(item["kind"], item["segments"]) for item in items]


@pytest.mark.parametrize("form", [
    lambda text: text.upper() + "\r\n\r\n",
    lambda text: "\ufeff  0x" + text + " \r",
    lambda text: "\t".join("0X" + word for word in chunks(text, 8)) + "\n",
    lambda text: "\u00a0".join(chunks(text, 2)) + "\n",
    lambda text: ":".join(chunks(text, 2)) + "\n",
    lambda text: "{ " + ", ".join(map(hex, bytes.fromhex(text))) + " },\n",
    lambda text: f"# Error cqe: none\n\"{text}\",  # a remark\n",
    lambda text: f"[12.5] app: wqe: {text}\n",
    word_rows,
    lambda text: word_rows(text + zeros(-len(text) // 2 % 64)).replace("\n", "\n\n"),
    lambda text: word_rows(text, "mlx5_compress: ", swap=True),
    lambda text: "".join(f"{16 * i:08x}: {' '.join(chunks(row, 4))}  ..ab cd.\n"
                         for i, row in enumerate(chunks(text, 32))),
])
def test_hex_reads_the_same_however_it_is_pasted(form):
    clean = [text.replace(" ", "") for text in [WRITE, ERROR_CQE, DMA]]
    assert contents(decode("".join(map(form, clean)))) == contents(decode(clean))


@pytest.mark.parametrize("prefix", ["", "Mar  3 10:00:01 dpu app[42]: "])
def test_log_of_dpdk_compress(prefix):
    source = prefix + "mlx5_compress: "
    result = zeros(8) + "00000123" + zeros(244)
    log = ("EAL: Detected CPU lcores: 16\ntestpmd> start\n"
           f"{source}Error cqe:\n{word_rows(ERROR_CQE, source, True).upper()}"
           f"{source}\n{prefix}Error wqe:\n{word_rows(DMA, source, True)}"
           f"{source}\n{prefix}Error opaq:\n{word_rows(result, source, True)}done\n")
    *items, metadata = decode(log)
    assert contents(items) == contents(decode([ERROR_CQE, DMA]))
    expect_one(metadata, "mmo_result_v1", produced=0x123)


def test_log_of_libmlx5():
    log = (f"dump wqe at 0x7f0000001000\n{word_rows(WRITE)}"
           f"mlx5: host7: got completion with error:\n{word_rows(ERROR_CQE)}{word_rows(DMA)}")
    items = decode(log)
    assert contents(items) == contents(decode([WRITE, ERROR_CQE, DMA]))
    assert [item["line"] for item in items] == [2, 6, 10]


def test_log_from_a_web_page_has_no_break_spaces():
    log = (f"mlx5: host7: got completion with error:\n{word_rows(ERROR_CQE)}"
           + hexdump("MLX5 Error RQ:", DATA) + "mlx5_crypto: CQE ERR: 13000000.\n")
    assert decode(log.replace(" ", "\u00a0")) == decode(log)
    assert len(decode(log)) == 3


def test_log_of_dpdk_crypto():
    (item,) = decode("mlx5_crypto: CQE ERR:13000000.\n\n")
    assert item["segments"][0]["meanings"] == {"syndrome": "remote access error"}


def test_rings_of_dpdk_ethernet_give_what_was_written():
    short = wqe(0x0a, ETH + DATA, index=5)
    wrapped = wqe(0x0a, ETH + DATA * 3, index=7)
    ring = wrapped[128:] + zeros(32) + short + zeros(64) + wrapped[:128]
    dump = ("Unexpected CQE error syndrome 0x04 CQN = 4 SQN = 4660 wqe_counter = 7\n\n\n"
            + hexdump("MLX5 Error CQ:", zeros(63) + "f1" + ERROR_CQE)
            + hexdump("MLX5 Error SQ:", ring) + hexdump("MLX5 Error RQ:", DATA + DATA_4))
    syndrome, *items, first, second = decode(dump)
    expect_one(syndrome, "error_cqe", syndrome=4)
    assert contents(items) == contents(decode([ERROR_CQE, short, wrapped], "--transport eth"))
    expect_one(first, "data", byte_count=8)
    expect_one(second, "data", byte_count=4)


@pytest.mark.parametrize("text, words", [
    ("\n# nothing\n", "has no hex"),
    (WRITE + "\nhello\n", "line 2: 'hello' is not hex"),
    (WRITE + "0", "line 1: '00000108"),
    ("Error cqe:\n00000000 0000O000 00000000 00000000", "line 2: '0000O000' is not hex"),
    (f"00000000: {DATA}\n00000020: {DATA}", "line 2: the row has offset 00000020"),
    ("\0", "not UTF-8 text"),
    ("0" * (2**20 + 1), "more than 1 MiB"),
], ids=range(7))
def test_bad_text_is_refused(text, words):
    write("hex", text.encode())
    refused("decode hex", "hex", words)


def test_any_text_gives_an_answer():
    rng = random.Random(1)
    lines = (hexdump("MLX5 Error SQ:", WRITE + zeros(16) + DMA) + word_rows(ERROR_CQE + WRITE) +
             "Error cqe:\nError wqe:\nError opaq:\nCQE ERR:\nMLX5 Error SQ: len=1\n0x\n\xff:\n"
             "MLX5 Error CQ:\nMLX5 Error RQ:\n00\n").splitlines()
    answers = set()
    for _ in range(25):
        text = "\n".join(rng.choice(lines) + "\n" + rng.randbytes(16).hex() for _ in range(8))
        answers.add(run("decode --json", None, input=text.encode("latin-1")).returncode)
    assert answers == {1, 2}
