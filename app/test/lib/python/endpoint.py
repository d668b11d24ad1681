# SPDX-License-Identifier: BSD-3-Clause
"""A QP with its CQ and memory, on stock pyverbs. The process runs under softhca-run."""

import ctypes
import ipaddress
import mmap
import socket
import struct
import time

import pyverbs.enums as e
import pyverbs.providers.mlx5.mlx5_enums as dve
from pyverbs.addr import AH, GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.providers.mlx5 import mlx5dv, mlx5dv_crypto, mlx5dv_mkey
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr, QPInitAttrEx
from pyverbs.wr import SGE, RecvWR, SendWR

ACCESS = (e.IBV_ACCESS_LOCAL_WRITE | e.IBV_ACCESS_REMOTE_WRITE | e.IBV_ACCESS_REMOTE_READ
          | e.IBV_ACCESS_REMOTE_ATOMIC)
DEPTH = 256
QKEY = 0x1234
PATIENCE = 120
QUERY_WIRE = 0xCF3
COUNTERS = """sent received resent timeouts naks_sent naks_received unsent overruns bad_length
    bad_opcode bad_icrc bad_pkey bad_qp bad_source bad_qkey duplicates out_of_sequence not_ready
    undelivered invalid_requests access_errors operation_errors bad_responses""".split()


def until(ready):
    deadline = time.monotonic() + PATIENCE
    while not (result := ready()):
        assert time.monotonic() < deadline
        time.sleep(0.0005)
    return result


def path_to(address):
    gid = ipaddress.IPv6Address(address if ":" in address else "::ffff:" + address)
    groups = ":".join(f"{group:04x}" for group in struct.unpack(">8H", gid.packed))
    return AHAttr(is_global=1, gr=GlobalRoute(dgid=GID(groups), hop_limit=9, traffic_class=0x20))


class Adapter:
    def __init__(self):
        self.context = mlx5dv.Mlx5Context(
            mlx5dv.Mlx5DVContextAttr(dve.MLX5DV_CONTEXT_FLAGS_DEVX), "mlx5_0")
        self.pd = PD(self.context)
        gid = ipaddress.IPv6Address(self.context.query_gid(1, 0).gid)
        self.address = str(gid.ipv4_mapped or gid)

    def counters(self):
        reply = self.context.devx_general_cmd(struct.pack(">H14x", QUERY_WIRE),
                                              16 + 8 * len(COUNTERS))
        return dict(zip(COUNTERS, struct.unpack_from(f">{len(COUNTERS)}Q", reply, 16)))

    def next_event(self):
        event = self.context.get_async_event()
        event.ack()
        return event.event_type


class Endpoint:
    def __init__(self, adapter, kind=e.IBV_QPT_RC, size=1 << 16, create_flags=0):
        self.adapter, self.kind = adapter, kind
        self.memory = mmap.mmap(-1, size)
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.mr = MR(adapter.pd, size, ACCESS | e.IBV_ACCESS_MW_BIND, address=self.base)
        self.cq = CQ(adapter.context, 2 * DEPTH)
        cap = QPCap(DEPTH, DEPTH, 2, 1, 512)
        if kind != e.IBV_QPT_RC:
            self.qp = QP(adapter.pd, QPInitAttr(kind, scq=self.cq, rcq=self.cq, cap=cap))
            return
        self.qp = mlx5dv.Mlx5QP(
            adapter.context,
            QPInitAttrEx(kind, scq=self.cq, rcq=self.cq, cap=cap, pd=adapter.pd,
                         comp_mask=e.IBV_QP_INIT_ATTR_PD | e.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS),
            mlx5dv.Mlx5DVQPInitAttr(comp_mask=dve.MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS
                                    | dve.MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
                                    create_flags=create_flags,
                                    send_ops_flags=dve.MLX5DV_QP_EX_WITH_MKEY_CONFIGURE))

    def connect(self, address, qpn, psn=0, **changes):
        """Without a time-out, unless one is given, so that no test depends on speed."""
        attributes = QPAttr(port_num=1)
        settings = dict(ah_attr=path_to(address), dest_qp_num=qpn, path_mtu=e.IBV_MTU_1024,
                        rq_psn=psn, sq_psn=psn, qp_access_flags=ACCESS, qkey=QKEY, timeout=0,
                        retry_cnt=7, rnr_retry=7, min_rnr_timer=5, max_rd_atomic=16,
                        max_dest_rd_atomic=16)
        for name, value in (settings | changes).items():
            setattr(attributes, name, value)
        self.qp.to_rts(attributes)
        return self

    def place(self, offset=0):
        return self.base + offset, self.mr.rkey

    def post(self, opcode, length, local=None, remote=(0, 0), operands=(), to=None, tag=0,
             flags=e.IBV_SEND_SIGNALED, immediate=0):
        address, key = local or self.place()
        request = SendWR(tag, opcode, 1, socket.htonl(immediate), [SGE(address, length, key)],
                         flags)
        if to:
            request.set_wr_ud(AH(self.adapter.pd, attr=path_to(to[0])), to[1], QKEY)
        elif operands:
            request.set_wr_atomic(remote[1], remote[0], *operands)
        else:
            request.set_wr_rdma(remote[1], remote[0])
        self.qp.post_send(request)

    def expect(self, length, local=None, tag=0):
        address, key = local or self.place()
        self.qp.post_recv(RecvWR(tag, 1, [SGE(address, length, key)]))

    def completion(self):
        return until(lambda: self.cq.poll()[1])[0]

    def succeed(self):
        completion = self.completion()
        assert completion.status == e.IBV_WC_SUCCESS
        return completion

    def state(self):
        return self.qp.query(e.IBV_QP_STATE)[0].qp_state

    def signing_key(self, offset, length, domain, cipher=None):
        """The domain, "mem" or "wire", has a T10-DIF field after each block."""
        mkey = mlx5dv_mkey.Mlx5Mkey(
            self.adapter.pd, dve.MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT
            | dve.MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE
            | (dve.MLX5DV_MKEY_INIT_ATTR_FLAGS_CRYPTO if cipher else 0), 1)
        dif = mlx5dv_mkey.Mlx5SigT10Dif(dve.MLX5DV_SIG_T10DIF_CRC, 0, 0, 0,
                                        dve.MLX5DV_SIG_T10DIF_FLAG_REF_REMAP)
        blocks = mlx5dv_mkey.Mlx5SigBlockDomain(dve.MLX5DV_SIG_TYPE_T10DIF, dif=dif,
                                                block_size=dve.MLX5DV_BLOCK_SIZE_512)
        self.qp.wr_start()
        self.qp.wr_flags = e.IBV_SEND_SIGNALED | e.IBV_SEND_INLINE
        self.qp.wr_mkey_configure(mkey, 4 if cipher else 3, mlx5dv_mkey.Mlx5MkeyConfAttr())
        self.qp.wr_set_mkey_access_flags(ACCESS & ~e.IBV_ACCESS_REMOTE_ATOMIC)
        self.qp.wr_set_mkey_layout_list([SGE(self.base + offset, length, self.mr.lkey)])
        self.qp.wr_set_mkey_sig_block(
            mlx5dv_mkey.Mlx5SigBlockAttr(**{domain: blocks}, check_mask=0xFF))
        if cipher:
            self.qp.wr_set_mkey_crypto(cipher)
        self.qp.wr_complete()
        return mkey

    def touch_key(self, mkey, flags):
        """A UMR that gives the mkey the rights that it has."""
        self.qp.wr_start()
        self.qp.wr_flags = flags | e.IBV_SEND_INLINE
        self.qp.wr_mkey_configure(mkey, 1, mlx5dv_mkey.Mlx5MkeyConfAttr())
        self.qp.wr_set_mkey_access_flags(ACCESS & ~e.IBV_ACCESS_REMOTE_ATOMIC)
        self.qp.wr_complete()

    def protecting_key(self, key, offset, length):
        """Plain blocks in memory; on the wire, encrypted and each with a T10-DIF field."""
        self.dek = mlx5dv_crypto.Mlx5DEK(self.adapter.context, mlx5dv_crypto.Mlx5DEKInitAttr(
            self.adapter.pd, dve.MLX5DV_CRYPTO_KEY_SIZE_256, opaque=bytes(8),
            key=key.ljust(128, b"\0"), comp_mask=dve.MLX5DV_DEK_INIT_ATTR_CRYPTO_LOGIN))
        return self.signing_key(offset, length, "wire", mlx5dv_crypto.Mlx5CryptoAttr(
            dve.MLX5DV_CRYPTO_STANDARD_AES_XTS, True,
            dve.MLX5DV_SIGNATURE_CRYPTO_ORDER_SIGNATURE_AFTER_CRYPTO_ON_TX,
            dve.MLX5DV_BLOCK_SIZE_512, bytes(16), self.dek, bytes(8)))
