"""A relay between a client and a server, for tests that cut or alter what passes."""

import select
import socket
import struct
import threading
from contextlib import suppress

from harness import frame, pb


class Cable:
    """Carries connections to a server until it is cut. It counts the bytes that come back.

    Unless `alter` is None, each reply goes through it, and is lost if it returns None."""

    def __init__(self, port):
        self.port, self.is_cut, self.received, self.has_ended = port, False, 0, False
        self.alter, self.unread = lambda reply: reply, {}
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self.carry)
        self.thread.start()

    def carry(self):
        others, servers = {}, set()
        while not self.has_ended:
            ready = select.select([self.listener, *others], [], [], 0.01)[0]
            ended = set(others) if self.is_cut else set()
            for end in ready:
                if end is self.listener:
                    near = self.listener.accept()[0]
                    with suppress(OSError):
                        far = socket.create_connection(("127.0.0.1", self.port))
                        others |= {near: far, far: near}
                        servers.add(far)
                    if near not in others:
                        near.close()
                elif end not in ended and not self.pass_on(end, others[end], end in servers):
                    ended |= {end, others[end]}
            for end in ended:
                others.pop(end).close()
        for end in [self.listener, *others]:
            end.close()

    def pass_on(self, source, target, is_reply):
        with suppress(OSError):
            data = source.recv(1 << 16)
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            target.sendall(self.altered(source, data) if is_reply and self.alter else data)
            self.received += len(data) * is_reply
            return bool(data)
        return False

    def altered(self, source, data):
        rest, replies = self.unread.get(source, b"") + data, []
        while len(rest) >= 4 and len(rest) >= (end := 4 + struct.unpack_from("<I", rest)[0]):
            replies.append(self.alter(pb.Reply.FromString(rest[4:end])))
            rest = rest[end:]
        self.unread[source] = rest
        return b"".join(frame(reply) for reply in replies if reply is not None)

    def close(self):
        self.has_ended = True
        self.thread.join()
