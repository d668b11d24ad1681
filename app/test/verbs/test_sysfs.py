# SPDX-License-Identifier: BSD-3-Clause
"""What a program finds under /sys and by RDMA netlink. The forms are those of Linux's sysfs ABI."""

import ipaddress
import json
import socket
import sys

import pytest

from launcher import need, run
from packets import own_address

DEVICE = "/sys/class/infiniband/mlx5_0"

# Calls each entry point by name, as a program that was built for it would. Prints those that fail.
ENTRY_POINTS = """
import ctypes, os, stat, sys
libc, room = ctypes.CDLL(None), ctypes.create_string_buffer(4096)
link, here, size = sys.argv[1].encode(), -100, ctypes.c_size_t(4096)
file, node = link + b"/node_type", b"/dev/infiniband/uverbs0"
fd = os.open(node, os.O_RDWR)
def calls(names, *arguments, pointer=False):
    for name in names.split():
        call = libc[name]
        call.restype = ctypes.c_void_p if pointer else ctypes.c_int
        ctypes.memset(room, 0, 4096)
        result = call(*arguments)
        if result is None or result < 0 or ("glob" in name and result != 0):
            print(name, arguments)
        # Wherever struct stat has them: a character device's mode, and Linux's numbers.
        if "stat" in name and name != "statx" and (node in arguments or fd in arguments) and not (
                (stat.S_IFCHR | 0o666).to_bytes(2, sys.byteorder) in room.raw and
                os.makedev(231, 192).to_bytes(8, sys.byteorder) in room.raw):
            print(name, "shows no device")
for path in file, node:
    calls("open open64 __open_2 __open64_2 access eaccess euidaccess", path, 0)
    calls("openat openat64 __openat_2 __openat64_2 faccessat", here, path, 0, 0)
    calls("stat stat64 lstat lstat64", path, room)
    calls("fstatat fstatat64", here, path, room, 0)
    calls("__xstat __xstat64 __lxstat __lxstat64", 1, path, room)
    calls("__fxstatat __fxstatat64", 1, here, path, room, 0)
    calls("statx", here, path, 0, 0, room)
calls("fstat fstat64", fd, room)
calls("__fxstat __fxstat64", 1, fd, room)
calls("fopen fopen64", file, b"r", pointer=True)
calls("opendir canonicalize_file_name", link, pointer=True)
calls("realpath __realpath_chk", link, room, size, pointer=True)
calls("readlink __readlink_chk", link, room, size, size)
calls("readlinkat __readlinkat_chk", here, link, room, size, size)
calls("scandir scandir64", link, room, None, None)
calls("glob glob64", link + b"/ports/*", 0, None, room)
calls("chdir", link)
"""

# Opens the device while another process holds the first address, and compares the two GIDs.
SECOND_ADAPTER = """
import os, subprocess, sys
from pyverbs.device import Context
context = Context(name="mlx5_0")
print(context.query_gid(1, 0).gid, context.query_gid_ex(1, 0).ndev_ifindex,
      open(sys.argv[1]).read(), end="", flush=True)
if len(sys.argv) > 2:
    subprocess.run([sys.executable, "-c", sys.argv[2], sys.argv[1]], check=True)
"""

# Shows the port to a process whose own is down, to another one, and after the first has died.
OUTAGE = """
import os, subprocess, sys
from pyverbs.device import Context
context = Context(name="mlx5_0")
context.get_async_event().ack()
print(open(sys.argv[1]).read(), end="", flush=True)
subprocess.run(sys.argv[2], shell=True, check=True)
os._exit(0)
"""


def lines_of(script, *options):
    status, output = run(*options, "sh", "-ec", script)
    assert status == 0
    return output.splitlines()


@pytest.mark.parametrize("model", ["soft", "cx6dx", "bf2", "bf3"])
def test_the_class_link_leads_into_a_pci_function_that_ucx_and_dpdk_know(model):
    place, vendor, device = lines_of(f"realpath {DEVICE}; cd -P {DEVICE}/../..; cat vendor device",
                                     "--devargs", f"model={model}")
    assert place.startswith("/sys/devices/") and place.endswith("/0000:03:00.0/infiniband/mlx5_0")
    # The ids that are in the tables of both UCX 1.13 and DPDK 22.11's crypto driver.
    assert vendor == "0x15b3" and device in ("0x101b", "0x101d", "0xa2d6")


def test_the_port_has_a_gid_and_a_net_device():
    address = own_address(0)
    assert lines_of(f"cd {DEVICE}/ports/1; cat gids/0 gids/1 gid_attrs/types/0 gid_attrs/ndevs/0;"
                    f"ls {DEVICE}/device/net; cat /sys//class/./infiniband_verbs/uverbs0/ibdev",
                    "--addr", address) == [
        ipaddress.ip_address(f"::ffff:{address}").packed.hex(":", 2),
        ":".join(["0000"] * 8), "RoCE v2", "lo", "lo", "mlx5_0"]


def test_the_nodes_are_listed():
    assert lines_of("stat -c '%n %F' /dev/infiniband/*") == [
        f"/dev/infiniband/{node} character special file" for node in ("rdma_cm", "uverbs0")]


def test_each_process_reads_its_own_gid():
    pytest.importorskip("pyverbs", reason="missing package: python3-pyverbs")
    status, output = run(sys.executable, "-c", SECOND_ADAPTER, f"{DEVICE}/ports/1/gids/0",
                         SECOND_ADAPTER)
    first, second = (line.split() for line in output.splitlines())
    assert status == 0 and first[0] == first[2] != second[0] == second[2]
    assert int(first[1]) == socket.if_nametoindex("lo")


def test_every_entry_point_of_libc_finds_the_device():
    assert run(sys.executable, "-c", ENTRY_POINTS, DEVICE) == (0, "")


def test_rdma_shows_the_device_and_its_link():
    need("rdma", "iproute2")
    devices, links, link = map(json.loads,
                               lines_of("rdma -j dev; rdma -j link; rdma -j link show mlx5_0/1"))
    assert [(one["ifname"], one["node_type"]) for one in devices] == [("mlx5_0", "ca")]
    assert links == link and len(link) == 1
    assert link[0].items() >= {"ifname": "mlx5_0", "port": 1, "state": "ACTIVE",
                               "physical_state": "LINK_UP", "netdev": "lo"}.items()


def test_an_outage_shows_for_as_long_as_its_process_lives():
    need("rdma", "iproute2")
    pytest.importorskip("pyverbs", reason="missing package: python3-pyverbs")
    state = f"{DEVICE}/ports/1/state"
    look = f"cat {state} {DEVICE}/ports/1/phys_state; rdma link | cut -d' ' -f4,6"
    status, output = run("--devargs", "port_down=200ms", "sh", "-ec", f'"$@"; {look}', "sh",
                         sys.executable, "-c", OUTAGE, state, look)
    assert status == 0 and output.splitlines()[-7:] == [
        "1: DOWN", "1: DOWN", "3: Disabled", "DOWN DISABLED",
        "4: ACTIVE", "5: LinkUp", "ACTIVE LINK_UP"]


def test_rdma_is_told_what_is_missing():
    need("rdma", "iproute2")
    assert "softhca refuses command 9 of RDMA netlink" in run("rdma", "resource")[1]


def test_libibverbs_learns_the_devices_index_by_netlink():
    script = ("from ctypes import *; verbs = CDLL('libibverbs.so.1')\n"
              "verbs.ibv_get_device_list.restype = POINTER(c_void_p)\n"
              "print(verbs.ibv_get_device_index(c_void_p(verbs.ibv_get_device_list(None)[0])))")
    assert run(sys.executable, "-c", script) == (0, "0\n")
