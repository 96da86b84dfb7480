"""Slow clients of the daemon's own port."""

import resource
import signal
import socket
from contextlib import ExitStack, suppress
from http.client import HTTPConnection

from tests.service.harness import Site


def test_slow_clients_block_neither_probes_nor_a_reload(tmp_path):
    # On the real clock, the day's cycle must be due whatever the hour.
    site = Site(tmp_path, mode="paused", schedule={"at": "00:00"})
    with site.daemon() as daemon, ExitStack() as clients:
        daemon.cycle()
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (256, 256))
        slow = []
        for _ in range(300):
            slow.append(
                clients.enter_context(socket.create_connection(("127.0.0.1", daemon.port), timeout=5))
            )
            slow[-1].sendall(b"GET /metrics HTTP/1.1\r\nSlow: ")
            # A byte now and then keeps the others from timing out.
            for client in slow[len(slow) % 10 :: 10]:
                with suppress(ConnectionError):
                    client.sendall(b"z")
        # Well within the ten seconds after which a silent client is dropped anyway.
        probe = HTTPConnection("127.0.0.1", daemon.port, timeout=5)
        clients.callback(probe.close)
        probe.request("GET", "/healthz")
        assert probe.getresponse().status == 200
        site.configure(mode="paused", seed=7)
        daemon.process.send_signal(signal.SIGHUP)
        daemon.expect("config_reloaded")
        assert daemon.metrics()["process_open_fds"] < 100

        prompt = [HTTPConnection("127.0.0.1", daemon.port, timeout=60) for _ in range(50)]
        for connection in prompt:
            clients.callback(connection.close)
            connection.request("GET", "/metrics")
        assert {connection.getresponse().status for connection in prompt} == {200}
