"""The service against the library on the same cores, and then under four times the load that it can bear.

    python benchmarks/service_load.py [--seconds 10] [--workers N] [--model M.onnx]

It starts its own service on a free loopback port. It exits with 1 after any wrong answer or failed health check.
"""

import argparse
import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
from collections import Counter, deque
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from itertools import count
from multiprocessing import get_context
from time import perf_counter, process_time

import cv2
import numpy as np
import psutil

import facepad

CORES = os.cpu_count()
OVERLOAD = 4
MOST_CONNECTIONS = 800
"""Below the usual limit on open files."""
KEY = secrets.token_urlsafe()
HEAD = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"


def make_pictures():
    """Webcam-sized JPEGs of the example portrait, each shifted so that it has a result of its own."""
    portrait = cv2.imread(str(files("facepad") / "examples" / "astronaut.jpg"))
    frame = cv2.resize(portrait[: portrait.shape[1] * 3 // 4], (640, 480))
    return [cv2.imencode(".jpg", np.roll(frame, 3 * shift, axis=1))[1].tobytes() for shift in range(16)]


def library_rate(model_file, seconds):
    """One process's pictures a second and a CPU second, and what it makes of each picture."""
    cv2.setNumThreads(0)
    model, pictures = facepad.load(model_file, threads=1), make_pictures()
    results = [model.check(picture).to_dict() for picture in pictures]
    started, cpu, done = perf_counter(), process_time(), 0
    while (elapsed := perf_counter() - started) < seconds:
        model.check(pictures[done % len(pictures)])
        done += 1
    return done / elapsed, done / (process_time() - cpu), results


class Client:
    """Bare sockets, since an HTTP library would take a good share of the cores from the service."""

    def __init__(self, port, results):
        self.port, self.results, self.pictures = port, results, make_pictures()
        self.bad = [b"", b"not a picture", self.pictures[0][:5000]]
        self.statuses, self.wrong, self.numbers = Counter(), 0, count()

    async def connect(self):
        return await asyncio.open_connection("127.0.0.1", self.port)

    async def check(self, connection, bad_every=None):
        number = next(self.numbers)
        is_bad = bad_every and number % bad_every == 0
        which = number % len(self.pictures)
        part = f'--part\r\nContent-Disposition: form-data; name="file"; filename="{number}"\r\n\r\n'.encode()
        body = part + (self.bad[number % len(self.bad)] if is_bad else self.pictures[which]) + b"\r\n--part--\r\n"
        form = f"Content-Type: multipart/form-data; boundary=part\r\nContent-Length: {len(body)}\r\n\r\n"
        status, answer = await exchange(connection, f"POST /v1/check {HEAD}{form}".encode() + body)
        self.statuses[status] += 1
        if is_bad:
            self.wrong += status not in (422, 503)
        elif status != 503:
            expected = {"path": str(number), **self.results[which]}
            self.wrong += status != 200 or not expected.items() <= json.loads(answer).items()

    async def saturate(self, seconds):
        """Pictures a second, with a few requests always waiting for each core."""

        async def keep_asking():
            connection = await self.connect()
            while perf_counter() - started < seconds:
                await self.check(connection)
            connection[1].close()

        self.statuses.clear()
        started = perf_counter()
        await asyncio.gather(*(keep_asking() for _ in range(6 * CORES)))
        return self.statuses[200] / (perf_counter() - started)

    async def overload(self, rate, seconds):
        """Send at a fixed rate, whatever comes back. A tenth of the requests are bad."""
        room, idle = asyncio.Semaphore(MOST_CONNECTIONS), deque()

        async def ask():
            # The service closes a connection after five idle seconds, perhaps just as it is used again.
            while idle and perf_counter() - idle[0][0] > 2:
                idle.popleft()[1][1].close()
            connection = idle.pop()[1] if idle else await self.connect()
            await self.check(connection, bad_every=10)
            idle.append((perf_counter(), connection))
            room.release()

        self.statuses.clear()
        started, sent = perf_counter(), 0
        async with asyncio.TaskGroup() as group:
            while (elapsed := perf_counter() - started) < seconds:
                if sent < rate * elapsed:
                    await room.acquire()
                    group.create_task(ask())
                    sent += 1
                else:
                    await asyncio.sleep(0.01)
        return sent / seconds

    async def health(self):
        started, connection = perf_counter(), await self.connect()
        status, _ = await exchange(connection, f"GET /healthz {HEAD}\r\n".encode())
        connection[1].close()
        return status, perf_counter() - started


async def exchange(connection, request):
    reader, writer = connection
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    return int(head[9:12]), await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))


def usage(service):
    """The CPU seconds and resident MiB of the service with its workers."""
    processes = [service, *service.children()]
    return sum(sum(each.cpu_times()[:2]) for each in processes), sum(each.memory_info().rss for each in processes) >> 20


async def measure(service, client, seconds, library):
    await client.health()
    # Workers that start late would otherwise be timed while they load.
    await client.saturate(seconds / 2)
    cpu = usage(service)[0]
    rate = await client.saturate(seconds)
    efficiency = client.statuses[200] / (usage(service)[0] - cpu)
    print(f"Service: {rate:.1f} pictures/s, {efficiency:.1f} a CPU second: {rate / library:.0%} of the library's rate")

    flood = asyncio.create_task(client.overload(OVERLOAD * rate, seconds))
    memory, health = [], []
    while not flood.done():
        memory.append(usage(service)[1])
        health.append(await client.health())
        await asyncio.sleep(0.2)
    failed = sum(status != 200 for status, _ in health)
    quarters = [int(part.max()) for part in np.array_split(memory, min(4, len(memory)))]
    print(f"Overload: {flood.result():.1f} requests/s; statuses {dict(sorted(client.statuses.items()))}")
    print(f"Memory: {memory[0]} MiB before; at most {quarters} MiB in each quarter")
    print(f"/healthz: {failed} of {len(health)} failed; the slowest took {1000 * max(t for _, t in health):.0f} ms")
    print(f"Wrong answers: {client.wrong}")
    return bool(failed or client.wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=10, help="for each of the three measurements")
    parser.add_argument("--workers", type=int, default=CORES)
    parser.add_argument("--model")
    arguments = parser.parse_args()

    # A process for each core is the library at its fastest, with no lock shared between threads.
    with ProcessPoolExecutor(CORES, get_context("spawn")) as executor:
        jobs = executor.map(library_rate, [arguments.model] * CORES, [arguments.seconds] * CORES)
        rates, efficiencies, results = zip(*jobs, strict=True)
    print(f"Library: {sum(rates):.1f} pictures/s on {CORES} cores, {np.mean(efficiencies):.1f} a CPU second")

    command = [sys.executable, "-m", "facepad", "serve", "--port", "0", "--workers", str(arguments.workers)]
    command += ["--model", arguments.model] if arguments.model else []
    with psutil.Popen(command, env=os.environ | {"FACEPAD_API_KEY": KEY}, stderr=subprocess.PIPE, text=True) as service:
        try:
            client = Client(int(re.search(r":(\d+)/", service.stderr.readline())[1]), results[0])
            measuring = measure(service, client, arguments.seconds, sum(rates))
            return asyncio.run(asyncio.wait_for(measuring, 3 * arguments.seconds + 60))
        finally:
            service.terminate()
            print(service.stderr.read(), end="", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
