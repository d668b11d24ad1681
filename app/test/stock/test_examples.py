# SPDX-License-Identifier: BSD-3-Clause
"""DPDK's ipsec-secgw and l2fwd-crypto, unmodified, judged by scapy and OpenSSL."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from scapy.layers.inet import IP, UDP
from scapy.layers.ipsec import ESP, SecurityAssociation

from examples import forward
from expected import xts

KEY = bytes(range(64))
IP_HEADER = 20
OUT_SPI, IN_SPI = 5, 105
TUNNEL = {"src": "172.16.1.5", "dst": "172.16.2.5"}
NEAR, FAR = "10.1.0.1", "10.2.0.1"


def packets(source, destination, lengths):
    """The lengths are those after the IP header."""
    noise = random.Random(source)
    return [bytes(IP(src=source, dst=destination) / UDP(sport=1000, dport=2000) /
                  noise.randbytes(length - 8)) for length in lengths]


def payloads(some):
    return [packet[IP_HEADER:] for packet in some]


class Gcm:
    def __init__(self, bits):
        self.key = KEY[:bits // 8 + 4]
        self.words = f"aead_algo aes-{bits}-gcm aead_key {self.key.hex(':')}"

    def association(self, spi):
        return SecurityAssociation(ESP, spi=spi, crypt_algo="AES-GCM", crypt_key=self.key,
                                   tunnel_header=IP(**TUNNEL))

    def seal(self, packet, number):
        return bytes(self.association(IN_SPI).encrypt(IP(packet), seq_num=number))

    def open(self, packet):
        return bytes(self.association(OUT_SPI).decrypt(IP(packet)))


class Gmac:
    """RFC 4543, which Debian's scapy lacks."""

    words = f"cipher_algo null auth_algo aes-gmac auth_key {KEY[:20].hex(':')}"

    def tag(self, esp):
        return AESGCM(KEY[:16]).encrypt(KEY[16:20] + esp[8:16], b"", esp)

    def seal(self, packet, number):
        padding = -(len(packet) + 2) % 4
        esp = bytes(ESP(spi=IN_SPI, seq=number)) + number.to_bytes(8, "big") + packet + bytes(
            [*range(1, padding + 1), padding, 4])
        return bytes(IP(proto="esp", **TUNNEL) / (esp + self.tag(esp)))

    def open(self, packet):
        esp, tag = packet[IP_HEADER:-16], packet[-16:]
        assert tag == self.tag(esp)
        return esp[16:-2 - esp[-2]]


@pytest.mark.parametrize("mode, algorithm, devargs", [
    ("", Gcm(128), ""),
    ("-l", Gcm(256), ""),
    ("-l", Gcm(128), "crypto_mode=ipsec_opt"),
    ("-l", Gmac(), ""),
], ids=["legacy", "librte_ipsec", "ipsec_opt", "gmac"])
def test_ipsec_secgw_makes_and_opens_esp_and_drops_wrong_tags(tmp_path, mode, algorithm, devargs):
    tunnel = "mode ipv4-tunnel src {src} dst {dst}".format(**TUNNEL)
    (tmp_path / "rules").write_text(
        f"sp ipv4 out esp protect {OUT_SPI} pri 1 dst {FAR}/32 sport 0:65535 dport 0:65535\n"
        f"sp ipv4 in esp protect {IN_SPI} pri 1 dst {NEAR}/32 sport 0:65535 dport 0:65535\n"
        f"sa out {OUT_SPI} {algorithm.words} {tunnel}\n"
        f"sa in {IN_SPI} {algorithm.words} {tunnel}\n"
        f"rt ipv4 dst {TUNNEL['dst']}/32 port 0\n"
        f"rt ipv4 dst {NEAR}/32 port 1\n")
    lengths = range(9, 1400, 35)
    outbound, inbound = packets(NEAR, FAR, lengths), packets(FAR, NEAR, lengths)
    sealed = [algorithm.seal(packet, number + 1) for number, packet in enumerate(inbound)]
    # The last packet is good, so all have been judged once it is out.
    for number in range(0, len(sealed), 10):
        sealed[number] = sealed[number][:-1] + bytes([sealed[number][-1] ^ 1])
    good = [packet for number, packet in enumerate(inbound) if number % 10 != 0]

    (esp, opened), output = forward(
        tmp_path, "ipsec-secgw", f"-p 3 -u 1 -P -f rules --config (0,0,0),(1,0,0) {mode}".split(),
        [sealed, outbound], [len(outbound), len(good)], devargs, "libclaim_checksums.so")
    assert payloads(map(algorithm.open, esp)) == payloads(outbound)
    assert payloads(opened) == payloads(good)
    assert "of 80 ops, 0 were refused and 4 failed" in output


def l2fwd_crypto(folder, options, lengths):
    """Gives the payloads that came in and those that went out, and the output."""
    received = packets(NEAR, FAR, lengths)
    (sent,), output = forward(folder, "l2fwd-crypto", f"-p 1 -T 0 {options}".split(), [received],
                              [len(received)])
    return payloads(received), payloads(sent), output


XTS = (f"--chain CIPHER_ONLY --cipher_algo aes-xts --cipher_key {KEY.hex(':')} "
       f"--cipher_iv {(7).to_bytes(16, 'little').hex(':')}")


def test_l2fwd_crypto_encrypts_all_that_xts_can_and_the_log_counts_the_rest(tmp_path):
    plain, sent, output = l2fwd_crypto(tmp_path, XTS, [15, *range(16, 50), *range(50, 1480, 47)])
    assert sent[1:] == [xts(KEY, 7, payload) for payload in plain[1:]]
    assert f"of {len(plain)} ops, 1 were refused and 0 failed" in output


def test_l2fwd_crypto_pads_even_the_shortest_packet_to_a_data_unit(tmp_path):
    plain, sent, output = l2fwd_crypto(tmp_path, XTS + " --cipher_dataunit_len 512",
                                       [8, 15, 512, 513, 1400])
    assert sent == [b"".join(xts(KEY, 7 + at // 512, payload[at:at + 512].ljust(512, b"\0"))
                             for at in range(0, len(payload), 512)) for payload in plain]
    assert "refused" not in output


def test_l2fwd_crypto_gives_openssls_gcm(tmp_path):
    key, iv, aad = KEY[:32], KEY[32:44], KEY[44:]
    plain, sent, _ = l2fwd_crypto(
        tmp_path, f"--chain AEAD --aead_algo aes-gcm --aead_key {key.hex(':')} --digest_size 16 "
        f"--aead_iv {iv.hex(':')} --aad {aad.hex(':')}", range(8, 1480, 47))
    assert sent == [AESGCM(key).encrypt(iv, payload, aad) for payload in plain]
