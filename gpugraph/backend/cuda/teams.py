"""Teams on a GPU, and the launchers that hand items to them. All of it is in the kernel language.

A block looks at a tile of items. Each thread does its own item if that is narrow; the block's warps
share the middling ones, and the whole block takes the wide ones. So one launch serves any mix of
degrees. Only hubs, whose tables outgrow shared memory, take a second launch, with tables in global memory.
"""

from typing import Any

from gpugraph.backend import language
from gpugraph.backend.kernel import Function, blank
from gpugraph.backend.language import Array, Int64s, atomic_add, atomic_swap_if, float64, int32, int64

WARP_BITS = 5
WARP = 1 << WARP_BITS
BLOCK = 256
HUB_BLOCK = 512
#: A thread's table has this many slots of shared memory; a team pools those of its lanes.
SLOTS = 8
#: A table is at most three quarters full, so a team takes items of this many entries a lane.
WIDTH_PER_LANE = 6
#: Threads' tables lie one slot further apart, which spreads them over the memory banks.
PITCH = SLOTS + 1


# What the compiler supplies.
thread_index, block_index, block_size, grid_size = blank(), blank(), blank(), blank()
shared_memory, sync_warp, sync_block, shuffle_xor = blank(), blank(), blank(), blank()
# What each kernel supplies: its width, and its body translated for each kind of team.
width, by_thread, by_warp, by_block = blank(), blank(), blank(), blank()
TABLE_SLOTS = 0


def _on_cpu() -> bool:
    return False


def _warp_lane() -> int:
    return thread_index() & (WARP - 1)


def _warp_lanes() -> int:
    return WARP


def _warp_sync() -> None:
    sync_warp()


def _warp_sum(value: Any) -> Any:
    for bit in range(WARP_BITS):
        value = value + shuffle_xor(value, 1 << bit)
    return value


def _warp_max(value: Any) -> Any:
    for bit in range(WARP_BITS):
        value = max(value, shuffle_xor(value, 1 << bit))
    return value


def _block_lane() -> int:
    return thread_index()


def _block_lanes() -> int:
    return block_size()


def _block_sync() -> None:
    sync_block()


def _trade(partials: Array, partial: Any, nothing: Any) -> Any:
    """Give lane i of every warp the partial result of warp i."""
    sync_block()
    if _warp_lane() == 0:
        partials[thread_index() >> WARP_BITS] = partial
    sync_block()
    return partials[_warp_lane()] if _warp_lane() < (block_size() >> WARP_BITS) else nothing


def _block_sum(value: int) -> int:
    return _warp_sum(_trade(shared_memory(int64, WARP), _warp_sum(value), 0))


def _block_sum_float(value: float) -> float:
    return _warp_sum(_trade(shared_memory(float64, WARP), _warp_sum(value), 0.0))


def _block_max(value: int) -> int:
    partial = _warp_max(value)
    return _warp_max(_trade(shared_memory(int64, WARP), partial, partial))


def _block_max_float(value: float) -> float:
    partial = _warp_max(value)
    return _warp_max(_trade(shared_memory(float64, WARP), partial, partial))


def _claim(keys: Array, slot: int, key: int) -> int:
    return atomic_swap_if(keys, slot, int32(0), key)


def _team_add(array: Array, index: int, amount: int) -> int:
    return atomic_add(array, index, amount)


THREAD_TEAM: dict[Function, Function] = {language.on_cpu: _on_cpu}
_MANY_LANES: dict[Function, Function] = {**THREAD_TEAM, language.claim: _claim, language.team_add: _team_add}
WARP_TEAM: dict[Function, Function] = {
    **_MANY_LANES,
    language.lane: _warp_lane,
    language.lanes: _warp_lanes,
    language.sync: _warp_sync,
    language.team_sum: _warp_sum,
    language.team_sum_float: _warp_sum,
    language.team_max: _warp_max,
    language.team_max_float: _warp_max,
}
BLOCK_TEAM: dict[Function, Function] = {
    **_MANY_LANES,
    language.lane: _block_lane,
    language.lanes: _block_lanes,
    language.sync: _block_sync,
    language.team_sum: _block_sum,
    language.team_sum_float: _block_sum_float,
    language.team_max: _block_max,
    language.team_max_float: _block_max_float,
}


def _item_count(bound: int, lengths: Int64s, which: int) -> int:
    return bound if which < 0 else lengths[which]


def _tile_size(count: int) -> int:
    """Few items are spread over all the blocks, since each may be wide."""
    return min(count // grid_size() + 1, block_size())


def launch_threads(bound: int, lengths: Int64s, which: int, *arguments: Any) -> None:
    count = _item_count(bound, lengths, which)
    for item in range(block_index() * block_size() + thread_index(), count, grid_size() * block_size()):
        by_thread(item, 0, 0, 0, *arguments)


def launch_teams(bound: int, lengths: Int64s, which: int, *arguments: Any) -> None:
    keys = shared_memory(int32, TABLE_SLOTS + 1)
    sums = shared_memory(int64, TABLE_SLOTS + 1)
    for_warps = shared_memory(int32, BLOCK)
    for_block = shared_memory(int32, BLOCK)
    waiting = shared_memory(int32, 2)
    thread = thread_index()
    warp = thread >> WARP_BITS
    for slot in range(thread, TABLE_SLOTS, BLOCK):
        keys[slot] = int32(0)
        sums[slot] = 0
    count = _item_count(bound, lengths, which)
    tile = _tile_size(count)
    for first in range(block_index() * tile, count, grid_size() * tile):
        if thread < 2:
            waiting[thread] = int32(0)
        sync_block()
        if thread < tile and first + thread < count:
            entries = width(first + thread, *arguments)
            if entries <= WIDTH_PER_LANE:
                by_thread(first + thread, keys + thread * PITCH, sums + thread * PITCH, SLOTS, *arguments)
            elif entries <= WIDTH_PER_LANE * WARP:
                for_warps[atomic_add(waiting, 0, int32(1))] = int32(thread)
            elif entries <= WIDTH_PER_LANE * BLOCK or TABLE_SLOTS == 0:
                for_block[atomic_add(waiting, 1, int32(1))] = int32(thread)
        sync_block()
        own = warp * WARP * PITCH
        for i in range(warp, waiting[0], BLOCK >> WARP_BITS):
            by_warp(first + for_warps[i], keys + own, sums + own, SLOTS * WARP, *arguments)
            sync_warp()
        for i in range(waiting[1]):
            sync_block()
            by_block(first + for_block[i], keys, sums, SLOTS * BLOCK, *arguments)
        sync_block()


def launch_hubs(
    bound: int, lengths: Int64s, which: int, keys: Array, sums: Array, capacity: int, *arguments: Any
) -> None:
    hubs = shared_memory(int64, HUB_BLOCK)
    waiting = shared_memory(int32, 1)
    own = block_index() * capacity
    count = _item_count(bound, lengths, which)
    # Hubs are often numbered together, so neighbouring items go to different blocks.
    for first in range(block_index(), count, grid_size() * HUB_BLOCK):
        if thread_index() == 0:
            waiting[0] = int32(0)
        sync_block()
        item = first + thread_index() * grid_size()
        if item < count and width(item, *arguments) > WIDTH_PER_LANE * BLOCK:
            hubs[atomic_add(waiting, 0, int32(1))] = item
        sync_block()
        for i in range(waiting[0]):
            by_block(hubs[i], keys + own, sums + own, capacity, *arguments)
            sync_block()
        sync_block()
