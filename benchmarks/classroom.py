"""A class on one server: visitors who all move sliders at once, and then leave.

Each visitor speaks the browser's protocol on loopback, as twenty browsers would swamp the server's
own machine.
"""

import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import psutil
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.Slider_pb2 import Slider
from websockets.sync.client import ClientConnection, connect

from benchmarks.browser import Server, serving
from benchmarks.timing import print_table

VISITORS = 20
ROWS = 10_000
ROUNDS = 5
MOVES_A_ROUND = 10
GRACE_SECONDS = 5
"""How long the server keeps a visitor who has left; normally two minutes."""


class Visitor:
    def __init__(self, socket: ClientConnection, seed: int) -> None:
        self.socket, self.rng = socket, np.random.default_rng(seed)
        self.query = f"model=girls_height&n={ROWS}&seed={seed}"
        self.sliders: dict[str, tuple[Slider, str]] = {}
        self.errors = 0

    def arrive(self) -> list[float]:
        request = BackMsg()
        request.rerun_script.query_string = self.query
        return [self._seconds_to_answer(request)]

    def move_sliders(self) -> list[float]:
        return [self._seconds_to_answer(self._random_move()) for _ in range(MOVES_A_ROUND)]

    def _random_move(self) -> BackMsg:
        slider, fragment = self.sliders[self.rng.choice(list(self.sliders))]
        request = BackMsg()
        request.rerun_script.fragment_id = fragment
        widget = request.rerun_script.widget_states.widgets.add(id=slider.id)
        if slider.options:
            widget.string_array_value.data.append(self.rng.choice(list(slider.options)))
        else:
            steps = np.arange(slider.min, slider.max, slider.step)
            widget.double_array_value.data.append(self.rng.choice(steps))
        return request

    def _seconds_to_answer(self, request: BackMsg) -> float:
        """An answer with no chart in it, or with an error message, counts as an error."""
        start, charts = time.perf_counter(), 0
        self.socket.send(request.SerializeToString())
        while not (message := ForwardMsg.FromString(self.socket.recv(600))).HasField(
            "script_finished"
        ):
            element = message.delta.new_element
            kind = element.WhichOneof("type")
            charts += kind == "bidi_component"
            self.errors += kind == "exception" or element.alert.format == Alert.ERROR
            if kind == "slider" and not element.slider.disabled:
                self.sliders[element.slider.label] = element.slider, message.delta.fragment_id
        self.errors += not charts
        return time.perf_counter() - start


def lesson(server: Server, n_visitors: int, n_rounds: int) -> Iterator[list[object]]:
    process = psutil.Process(server.pid)
    address = f"{server.url.replace('http', 'ws')}/_stcore/stream"

    def row(stage: str, times: list[float]) -> list[object]:
        waits = [1000 * statistics.median(times), 1000 * max(times)] if times else ["", ""]
        return [stage, *waits, sum(v.errors for v in visitors), process.memory_info().rss / 1e6]

    with ExitStack() as sockets, ThreadPoolExecutor(n_visitors) as pool:
        visitors = [
            Visitor(sockets.enter_context(connect(address, max_size=None, proxy=None)), seed)
            for seed in range(n_visitors)
        ]
        yield row(
            f"{n_visitors} arrive", [t for ts in pool.map(Visitor.arrive, visitors) for t in ts]
        )
        for done in range(1, n_rounds + 1):
            times = [t for ts in pool.map(Visitor.move_sliders, visitors) for t in ts]
            yield row(f"{done * len(times):,} moves", times)
    time.sleep(GRACE_SECONDS + 12)
    yield row(f"{n_visitors} left", [])


def main() -> None:
    os.environ["STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL"] = str(GRACE_SECONDS)
    header = ["Stage", "Median wait (ms)", "Longest wait (ms)", "Errors", "Server memory (MB)"]
    with serving() as server:
        print_table(f"One visitor, with {ROWS:,} rows", header, lesson(server, 1, 1))
        print_table(
            f"Then a class, each with {ROWS:,} rows", header, lesson(server, VISITORS, ROUNDS)
        )


if __name__ == "__main__":
    main()
