# SPDX-License-Identifier: BSD-3-Clause
"""The bytes that stock software wrote decode to the inputs that it was given."""

import json
import lzma
from pathlib import Path

import pytest
from decoded import decode, expect, expect_list, expect_one, number, segments

VECTORS = Path(__file__).parent.parent / "vectors"
SELECTORS = {512: 1, 520: 2, 4096: 3, 4160: 4, 1 << 20: 5, 4048: 6}
WQE_NAMES = {
    "mkey_configure": "UMR", "local_inv": "UMR", "memcpy": "MMO", "send": "SEND",
    "send_imm": "SEND_IMMEDIATE", "send_inv": "SEND_INVALIDATE", "rdma_read": "RDMA_READ",
    "rdma_write": "RDMA_WRITE", "rdma_write_imm": "RDMA_WRITE_IMMEDIATE",
    "cmp_swap": "COMPARE_SWAP", "fetch_add": "FETCH_ADD",
}


def load(name, count):
    data = (VECTORS / name).read_bytes()
    lines = (lzma.decompress(data) if name.endswith(".xz") else data).splitlines()
    assert len(lines) == count
    return [json.loads(line) for line in lines]


def with_items(cases, hex_of, options=""):
    """Each case's inputs with its decoded items, from one run."""
    items = iter(decode([line for case in cases for line in hex_of(case)], options))
    for case in cases:
        print(case["name"])
        yield case["inputs"], [next(items) for _ in hex_of(case)]
    assert next(items, None) is None


def pointer(entry, key="lkey"):
    return {"address": entry["addr"], "byte_count": entry["length"], key: entry["lkey"]}


def check_layout(op, umr):
    if "list" in op:
        expect_list(umr, "klm", [pointer(entry, "mkey") for entry in op["list"]])
    if "interleaved" in op:
        entries = op["interleaved"]["entries"]
        expect_one(umr, "strided_header", cycles=op["interleaved"]["repeat_count"],
                   entries=len(entries))
        expect_list(umr, "strided_entry", [
            dict(address=entry["addr"], mkey=entry["lkey"], byte_count=entry["bytes_count"],
                 stride=entry["bytes_count"] + entry["bytes_skip"]) for entry in entries])
    if "access" in op:
        rights = ["local_write", "remote_read", "remote_write"]
        expect_one(umr, "mkc", atomic="remote_atomic" in op["access"],
                   **{right: right in op["access"] for right in rights})


def check_domain(side, given, psv, umr, set_psv):
    value = number(given["seed"])
    if given["type"] == "t10dif":
        words = f"T10-DIF, {given['guard'].upper()} guard"
        expect_one(umr, side + "_dif", app_tag=given["app_tag"], ref_tag=given["ref_tag"],
                   ref_counts=given["ref_remap"],
                   escape=2 if given["app_ref_escape"] else given["app_escape"])
        value = value << 48 | number(given["app_tag"]) << 32 | number(given["ref_tag"])
    else:
        words = given["type"].upper().replace("_", "-")
        value <<= 0 if given["type"] == "crc64_xp10" else 32
    assert (f"{'memory' if side == 'mem' else side}: {words}, {given['block_size']}-byte blocks, "
            f"seed {'all ones' if number(given['seed']) else 0}") in umr["notes"]
    expect_one(umr, "sig_bsf", **{side + "_psv": psv})
    expect_one(set_psv, "set_psv", psv=psv, value=value)


def check_signature(sig, mkey, umr, set_psvs):
    expect_one(umr, "sig_bsf", check_mask=sig["check_mask"])
    if sig["copy_mask"] is not None:
        expect_one(umr, "sig_bsf", same_blocks=1, wire_selector=sig["copy_mask"])
    sides = [side for side in ["mem", "wire"] if sig[side] is not None]
    for side, set_psv in zip(sides, set_psvs, strict=True):
        check_domain(side, sig[side], mkey[side + "_psv"], umr, set_psv)


def check_cipher(crypto, inputs, umr):
    tweak = bytes.fromhex(crypto["initial_tweak"])
    signs_last = crypto["order"] == "signature_after_crypto_on_tx"
    orders = [3, 1] if not crypto["encrypt_on_tx"] else [0, 2]
    expect_one(umr, "crypto_bsf", dek=inputs["dek"]["index"], keytag=crypto["keytag"],
               unit_selector=SELECTORS[crypto["data_unit_size"]], order=orders[signs_last],
               tweak=tweak[::-1] if inputs["xts_cap"] == "multi_block_be_tweak" else tweak)


def check_transfer(op, inputs, wqe):
    if "rkey" in op:
        expect_one(wqe, "raddr", rkey=op["rkey"], address=op["remote_addr"])
    if "data" in op:
        data = bytes.fromhex(op["data"])
        expect_one(wqe, "inline", byte_count=len(data), payload=data)
    elif "sge" in op:
        expect_list(wqe, "data", [pointer(entry) for entry in op["sge"] if entry["length"]])
    for operand in {"imm", "invalidate_rkey"} & op.keys():
        expect_one(wqe, "ctrl", operand=op[operand])
    if op["op"] in ["cmp_swap", "fetch_add"]:
        expect_one(wqe, "atomic", swap_or_add=op.get("swap", op.get("add")),
                   compare=op.get("compare", 0))
    if op["op"] == "memcpy":
        scratch = inputs["memcpy_scratch"]
        expect_one(wqe, "mmo", metadata_lkey=scratch["lkey"], metadata_address=scratch["addr"])
        for segment, side in [("source", "src"), ("destination", "dest")]:
            expect_one(wqe, segment, lkey=op[side + "_lkey"], address=op[side + "_addr"],
                       byte_count=op["length"])


def check_verbs_op(op, inputs, wqes):
    first = wqes[0]
    assert first["name"] == WQE_NAMES[op["op"]]
    expect_one(wqes[-1], "ctrl", cqe_mode=2 * ("signaled" in op["flags"]))
    expect_one(first, "ctrl", solicited="solicited" in op["flags"])
    assert (segments(first, "ctrl")[0]["fence"] == 4) == ("fence" in op["flags"])
    if op["op"] != "mkey_configure":
        check_transfer(op, inputs, first)
        return
    expect_one(first, "ctrl", operand=inputs["mkey"]["key"])
    check_layout(op, first)
    if "sig" in op:
        check_signature(op["sig"], inputs["mkey"], first, wqes[1:])
    if "crypto" in op:
        check_cipher(op["crypto"], inputs, first)


def test_wqes_of_libmlx5():
    cases = load("wqes-rdma-core.jsonl", 106)
    for case, (inputs, wqes) in zip(cases, with_items(cases, lambda case: case["wqes"])):
        index = inputs["pi"]
        for wqe in wqes:
            (ctrl,) = segments(wqe, "ctrl")
            expect(ctrl, qpn=inputs["qpn"], wqe_index=index % 65536)
            index += (ctrl["ds_count"] + 3) // 4
        for op, length in zip(inputs["ops"], case["wqes_per_op"], strict=True):
            check_verbs_op(op, inputs, wqes[:length])
            del wqes[:length]


def sges(chain, skip, length, key):
    for mbuf in chain:
        if length > 0:
            count = min(mbuf["len"] - skip, length)
            yield {"address": number(mbuf["addr"]) + skip, "byte_count": count, key: mbuf["lkey"]}
            skip, length = 0, length - count


def test_xts_wqes_of_dpdk():
    cases = load("wqes-dpdk-xts.jsonl.xz", 314)
    for op, (umr, write, *padding) in with_items(cases, lambda case: case["wqes"]):
        extent = op["offset"], op["length"]
        expect_one(umr, "ctrl", qpn=op["qpn"], wqe_index=op["wqe_index"], operand=op["mkey"])
        expect_one(umr, "mkc", length=op["length"])
        expect_one(umr, "crypto_bsf", dek=op["dek_id"], keytag=op["keytag"],
                   tweak=bytes.fromhex(op["iv"]), raw_size=op["length"],
                   unit_selector=SELECTORS[op["dataunit_len"] or op["length"]],
                   order={"encrypt": 3, "decrypt": 2}[op["direction"]])
        # Entries of earlier ops may follow.
        for i, klm in enumerate(sges(op["dst"] or op["src"], *extent, "mkey")):
            expect(segments(umr, "klm")[i], **klm)
        assert write["name"] == "RDMA_WRITE"
        expect_one(write, "raddr", rkey=op["mkey"], address=0)
        expect_list(write, "data", sges(op["src"], *extent, "lkey"))
        assert [wqe["name"] for wqe in padding] in ([], ["NOP"])


def test_compress_wqes_of_dpdk():
    cases = load("wqes-dpdk-compress.jsonl", 107)
    for op, (wqe,) in with_items(cases, lambda case: [case["wqe"]]):
        engine = 1 if op["algo"] == "null" else {"compress": 2, "decompress": 3}[op["xform"]]
        expect_one(wqe, "ctrl", opmod=engine, qpn=op["qpn"], wqe_index=op["wqe_index"])
        expect_one(wqe, "mmo", metadata_lkey=op["opaque_lkey"], metadata_address=op["opaque_addr"])
        expect_one(wqe, "source", lkey=op["src"]["lkey"], byte_count=op["length"],
                   address=number(op["src"]["addr"]) + op["src_offset"])
        expect_one(wqe, "destination", lkey=op["dst"]["lkey"],
                   byte_count=op["dst"]["len"] - op["dst_offset"],
                   address=number(op["dst"]["addr"]) + op["dst_offset"])
        if engine == 2:
            expect_one(wqe, "compress_params", log_block=op["log_block_size"])


def check_object(given, command):
    if "credential" in given:
        expect_one(command, "login", credential=bytes.fromhex(given["credential"]),
                   credential_id=given["credential_id"], kek_id=given["import_kek_id"])
        return
    key = bytes.fromhex(given.get("key") or given["key_material"])
    expect_one(command, "dek", pd=given["pdn"], has_keytag=given["has_keytag"], purpose=3,
               key_size=given.get("key_size", given.get("key_bits")) == 256,
               key=key.ljust(128, b"\0"), opaque=given.get("opaque", 0))


def check_mkey(given, command):
    flags = given.get("flags", ["crypto"])
    entries = given.get("max_entries") or given["klm_entries"]
    expect_one(command, "mkc", pd=given["pdn"], translation_octowords=(entries + 3) // 4 * 4,
               access_mode=2, crypto_enable="crypto" in flags,
               remote_invalidate="remote_invalidate" in flags,
               bsf_octowords=4 * len({"crypto", "block_signature"} & set(flags)))


def check_command(given, command):
    name = command["name"]
    if name == "QUERY_HCA_CAP":
        assert segments(command, "header")[0]["op_mod"] & 1
        if given:
            expect_one(command, "header", op_mod=given["op_mod"])
    elif name == "CREATE_MKEY":
        check_mkey(given, command)
    elif name == "CREATE_OBJECT":
        check_object(given, command)
    elif name == "QUERY_OBJECT":
        expect_one(command, "header", id=given["obj_id"])
    elif name == "CREATE_PSV":
        expect_one(command, "header", pd=given["pdn"], count=1)
    elif name == "CREATE_CQ":
        expect_one(command, "header", umem=given["umem_id"])
        expect_one(command, "cqc", log_size=given["entries"].bit_length() - 1, eqn=given["eqn"],
                   record_offset=given["dbr_offset"], uar_page=given["uar_page"])
    elif name == "CREATE_QP":
        expect_one(command, "header", umem=given["umem_id"], mmo=given["mmo"])
        expect_one(command, "qpc", log_sq_size=given["sq_wqebbs"].bit_length() - 1,
                   record_offset=given["dbr_offset"], uar_page=given["uar_page"], pd=given["pdn"],
                   send_cqn=given["cqn"], timestamp_format=given["ts_format"],
                   user_index=given["user_index"])
    elif name == "QUERY_QP":
        expect_one(command, "header", number=given["qpn"])
    else:
        expect_one(command, "header", qpn=given["qpn"])
        expect_one(command, "qpc", remote_qpn=given.get("remote_qpn", 0))


@pytest.mark.parametrize("name, count", [("commands-rdma-core.jsonl", 21),
                                         ("commands-dpdk.jsonl", 18), ("commands-other.jsonl", 19)])
def test_commands(name, count):
    for given, (command,) in with_items(load(name, count), lambda case: [case["in"]]):
        assert command["kind"] == "command"
        check_command(given, command)


def test_replies_name_what_was_created():
    created = {"CREATE_CQ": "cqn", "CREATE_QP": "qpn", "CREATE_MKEY": "mkey_index"}
    cases = load("commands-dpdk.jsonl", 18)
    for given, (command, reply) in with_items(cases, lambda case: [case["in"], case["out"]],
                                              "--kind exchange"):
        assert (reply["kind"], reply["name"]) == ("reply", command["name"])
        if command["name"] == "CREATE_OBJECT":
            expect_one(reply, "header", status=0, id=given.get("dek_id", given.get("obj_id")))
        else:
            expect_one(reply, "header", status=0, number=given.get(created.get(reply["name"]), 0))


def test_capability_pages_follow_from_their_commands():
    pages = {0: ["caps"], 4: ["roce_caps"], 26: ["crypto_caps"]}
    cases = [case for case in load("commands-other.jsonl", 19) if "out" in case]
    # The recordings leave out the zeros at the end.
    for given, (_, reply) in with_items(
            cases, lambda case: [case["in"], case["out"].ljust(2 * 4112, "0")], "--kind exchange"):
        names = [segment["name"] for segment in reply["segments"] if segment["name"] != "unnamed"]
        assert names == ["header"] + pages.get(given["cap_type"], [])
        if given["cap_type"] == 0:
            expect_one(reply, "caps", crypto=1, max_sq_wqe_size=1024)
