"""Runs CUDA launchers in Python: every lane is a coroutine, and they take turns in shuffled order.

Memory is bounds-checked and starts as rubbish. A barrier that some lane never reaches is an error.
"""

import random
import sys
from collections import defaultdict

import numpy as np
from greenlet import getcurrent, greenlet

from gpugraph.backend import language
from gpugraph.backend.cuda import teams
from gpugraph.backend.cuda.launchers import launcher
from gpugraph.backend.translate import Native


def rubbish(shape, dtype):
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8).fill(0x5A)
    return array


class Pointer:
    def __init__(self, emulator, array, offset=0):
        self.emulator, self.array, self.offset = emulator, array, offset

    def __add__(self, offset):
        return Pointer(self.emulator, self.array, self.offset + offset)

    def place(self, index):
        self.emulator.maybe_switch()
        assert isinstance(index, int | np.signedinteger), f"{index!r} is no index"
        assert index >= 0, "negative index"
        return self.offset + int(index)

    def __getitem__(self, index):
        return self.array.item(self.place(index))

    def __setitem__(self, index, value):
        self.array[self.place(index)] = value.item() if isinstance(value, np.generic) else value

    def update(self, index, change):
        place = self.place(index)
        held = self.array.item(place)
        self.array[place] = change(held)
        return held


class Emulator:
    def __init__(self, seed=0, switch_chance=0.2):
        self.random = random.Random(seed)
        self.switch_chance = switch_chance
        self.launched = set()
        hardware = {
            teams.thread_index: lambda: getcurrent().thread,
            teams.block_index: lambda: getcurrent().block,
            teams.block_size: lambda: self.block_size,
            teams.grid_size: lambda: self.grid_size,
            teams.shared_memory: self.shared_memory,
            teams.sync_warp: lambda: self.wait(teams.WARP),
            teams.sync_block: lambda: self.wait(self.block_size),
            teams.shuffle_xor: self.shuffle_xor,
            language.atomic_add: lambda array, i, amount: array.update(i, lambda held: held + int(amount)),
            language.atomic_max: lambda array, i, value: array.update(i, lambda held: max(held, value)),
            language.atomic_swap_if: lambda array, i, old, new: array.update(
                i, lambda held: new if held == old else held
            ),
        }
        self.hardware = {name: Native(meaning) for name, meaning in hardware.items()}

    def compile_launcher(self, kernel, hubs):
        return self.compile(
            launcher(kernel, hubs, self.hardware, lambda function: function), (kernel.name, hubs)
        )

    def compile(self, plain, name):
        def launch(grid, block, arguments):
            self.launched.add(name)
            words = [self.word(*pair) for pair in zip(plain.parameters, arguments, strict=True)]
            self.run(lambda: plain.function(*words), grid[0], block[0])

        return launch

    def word(self, parameter, value):
        if not parameter.is_array:
            assert type(value) is (float if parameter.dtype.kind == "f" else int), parameter
            return value
        assert value.dtype == parameter.dtype, parameter
        return Pointer(self, value.memory.reshape(-1))

    def run(self, function, grid_size, block_size):
        def quietly():
            with np.errstate(over="ignore"):  # hashes wrap around
                function()

        self.grid_size, self.block_size = grid_size, block_size
        self.shared, self.waiting, self.ready = {}, defaultdict(list), []
        self.scheduler = getcurrent()
        for number in range(grid_size * block_size):
            lane = greenlet(quietly)
            lane.block, lane.thread = divmod(number, block_size)
            self.ready.append(lane)
        while self.ready:
            turn = self.random.randrange(len(self.ready))
            self.ready[turn], self.ready[-1] = self.ready[-1], self.ready[turn]
            self.ready.pop().switch()
        assert not self.waiting, "some lanes never reached a barrier"

    def maybe_switch(self):
        if self.random.random() < self.switch_chance:
            self.ready.append(getcurrent())
            self.scheduler.switch()

    def wait(self, size):
        """A barrier among `size` neighbouring lanes, which must all be at one line. Returns them."""
        lane, caller = getcurrent(), sys._getframe(2)
        key = (lane.block, size, lane.thread // size, caller.f_code, caller.f_lasti)
        team = self.waiting[key]
        team.append(lane)
        if len(team) == size:
            self.ready += self.waiting.pop(key)
            for member in team:
                member.offers = (
                    {other.thread: getattr(other, "offer", None) for other in team}
                    if size == teams.WARP
                    else None
                )
        self.scheduler.switch()

    def shuffle_xor(self, value, distance):
        lane = getcurrent()
        lane.offer = value
        self.wait(teams.WARP)
        return lane.offers[lane.thread ^ distance]

    def shared_memory(self, dtype, size):
        caller = sys._getframe(1)
        key = (getcurrent().block, caller.f_code, caller.f_lasti)
        return Pointer(self, self.shared.setdefault(key, rubbish(size, dtype)))
