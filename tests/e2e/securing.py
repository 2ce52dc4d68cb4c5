"""Tokens, certificates and Noise, all by other people's libraries."""

import base64
import io
import json
import struct
import time

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

from harness import Link, karst_json, run

NOISE_PREAMBLE = b"KARST\1\1\0"


def encoded(part):
    raw = part if isinstance(part, bytes) else json.dumps(part).encode()
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


class Signer:
    def __init__(self, stem):
        karst_json("keygen", stem)
        self.private, self.public = stem.with_suffix(".key"), stem.with_suffix(".pub")
        self.key = load_pem_private_key(self.private.read_bytes(), None)

    def sign(self, claims, head=None):
        signed = f"{encoded(head or {'alg': 'EdDSA'})}.{encoded(claims)}"
        return f"{signed}.{encoded(self.key.sign(signed.encode()))}"

    def token(self, head=None, **claims):
        """A claim that is None is left out."""
        claims = {"sub": "ana", "aud": "karst", "exp": time.time() + 3600, "worlds": ["*"],
                  "rights": ["read"], **claims}
        return self.sign({name: value for name, value in claims.items() if value is not None}, head)

    def header(self, **claims):
        return {"Authorization": f"Bearer {self.token(**claims)}"}


def certify(folder):
    """A new self-signed certificate for 127.0.0.1, and karstd's flags for it."""
    certificate, key = folder / "tls.crt", folder / "tls.key"
    made = run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-subj", "/CN=karst", "-addext", "subjectAltName=IP:127.0.0.1",
               "-out", certificate, "-keyout", key)
    assert made.returncode == 0, made.stderr
    return certificate, ("--tls-cert", certificate, "--tls-key", key)


def record(message):
    return struct.pack(">H", len(message)) + bytes(message)


class NoiseLink(Link):
    """`recording` is all that it has sent, and `sizes` are those of the records that it got."""

    def __init__(self, port, pin):
        super().__init__(port, greet=False)
        noise = NoiseProtocolFactory().get_noise_protocol("Noise_NK_25519_ChaChaPoly_SHA256")
        handshake, call = noise.create_handshakestate(), bytearray()
        handshake.initialize(noise.pattern, True, NOISE_PREAMBLE,
                             rs=noise.dh.create_public(bytes.fromhex(pin)))
        handshake.write_message(b"", call)
        self.recording, self.sizes = NOISE_PREAMBLE + record(call), []
        self.socket.sendall(self.recording)
        self.encrypted, self.stream = self.stream, io.BufferedReader(Decrypter(self))
        self.sending, self.receiving = handshake.read_message(self.read_record(), bytearray())

    def read_record(self):
        length = self.encrypted.read(2)
        self.sizes += struct.unpack(">H", length) if length else []
        return self.encrypted.read(self.sizes[-1]) if length else None

    def encrypt(self, data):
        return record(self.sending.encrypt_with_ad(b"", data))

    def write(self, data):
        encrypted = b"".join(self.encrypt(data[at:at + 65519]) for at in range(0, len(data), 65519))
        self.recording += encrypted
        self.socket.sendall(encrypted)

    def close(self):
        self.encrypted.close()
        super().close()


class Decrypter(io.RawIOBase):
    def __init__(self, link):
        self.link, self.left = link, b""

    def readable(self):
        return True

    def readinto(self, room):
        if not self.left and (encrypted := self.link.read_record()):
            self.left = self.link.receiving.decrypt_with_ad(b"", encrypted)
        given, self.left = self.left[:len(room)], self.left[len(room):]
        room[:len(given)] = given
        return len(given)
