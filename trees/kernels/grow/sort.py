"""Sorting with no branch that depends on the data, since those are mispredicted half the time.

What is sorted is a *tagged* number: a sort key above a 28-bit tag, such as a row's number. Key 5
with tag 2 is 0x5000_0002. List the tags in ascending order, and equal keys stay in that order.
"""

from trees.kernels.runtime.arithmetic import bit_length
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import LANES, lesser, spread, widen
from trees.kernels.runtime.spans import Span, flat

_TAG_BITS = 28
DIGIT_BITS = 10  # the most that one pass of the radix sort takes


@inlined
def pack_tagged(key: int, tag: int) -> int:
    return key << _TAG_BITS | tag


@inlined
def sort_key_of(tagged: int) -> int:
    return tagged >> _TAG_BITS


@inlined
def tag_of(tagged: int) -> int:
    return tagged & (1 << _TAG_BITS) - 1


@helper
def sort_tagged(sorting: Span, count: int, key_bits: int) -> int:
    """Sort the first `count` numbers of `sorting`. Returns where in it they then start."""
    numbers = flat(sorting)
    source, target = 0, count + LANES
    if count <= 3 * key_bits + 8:
        # For a few numbers, find each one's place by counting those below it, four at a time.
        for i in range(LANES):
            numbers[count + i] = 2**63 - 1
        for i in range(count):
            number, below = numbers[i], spread(0)
            for group in range((count + LANES - 1) >> 2):
                below += widen(sorting[group] < number)
            numbers[target + below[0] + below[1] + below[2] + below[3]] = number
        return target

    # A radix sort, lowest digit first, with about as many buckets as numbers.
    passes = (key_bits - 1) // lesser(bit_length(float(count)), DIGIT_BITS) + 1
    digit_bits = (key_bits - 1) // passes + 1
    buckets, mask, shift = 2 * target, (1 << digit_bits) - 1, _TAG_BITS
    for _ in range(passes):
        for bucket in range(buckets, buckets + mask + 1):
            numbers[bucket] = 0
        for i in range(source, source + count):
            numbers[buckets + (numbers[i] >> shift & mask)] += 1
        place = target
        for bucket in range(buckets, buckets + mask + 1):
            numbers[bucket], place = place, place + numbers[bucket]
        for i in range(source, source + count):
            number = numbers[i]
            place = numbers[buckets + (number >> shift & mask)]
            numbers[buckets + (number >> shift & mask)] = place + 1
            numbers[place] = number
        source, target, shift = target, source, shift + digit_bits
    return source
