"""The packed integers of the grower. Each is read and written only through these functions.

Packing lets one instruction do the work of several: one move carries a whole entry, one addition
sums a weight and a count, and one comparison applies every tie-breaking rule.

    word        fields, high bits first                       example
    entry       class (10 bits), times drawn (21), row (32)   1, 2, 7 is 0x0020_0002_0000_0007
    mass        weight, rows (`row_bits`)                     5, 3 with row_bits=4 is 0x53
    candidate   place in `Work.columns`, missing left (1)     3, True is 7
    choice      candidate, key (32), lane (2)                 7, 5, 2 is 0x1C_0000_0016

An *entry* is one training row of the current tree. A *mass* is the weight and the number of some
rows. A *candidate* is a column to try, with a side for its missing values. A *choice* is a split:
the rows up to that key of that candidate go left. Of splits that gain the same, the lowest choice
wins, which means the column drawn first, then missing values on the right, then the lower key.
"""

from trees.kernels.runtime.jit import inlined
from trees.kernels.runtime.lanes import LANES

MOST_DRAWS = 2**21 - 1  # a row that the bootstrap draws more often counts this many times
NO_CHOICE = 2**63 - 1  # above every real choice


@inlined
def pack_entry(label: int, draws: int, row: int) -> int:
    return label << 53 | draws << 32 | row


@inlined
def entry_label(entry: int) -> int:
    return entry >> 53


@inlined
def entry_draws(entry: int) -> int:
    return entry >> 32 & MOST_DRAWS


@inlined
def entry_row(entry: int) -> int:
    return entry & 0xFFFFFFFF


@inlined
def pack_mass(weight: int, rows: int, row_bits: int) -> int:
    return weight << row_bits | rows


@inlined
def mass_weight(mass: int, row_bits: int) -> int:
    return mass >> row_bits


@inlined
def mass_rows(mass: int, row_bits: int) -> int:
    return mass & (1 << row_bits) - 1


@inlined
def pack_candidate(place: int, missing_left: int) -> int:
    return place << 1 | missing_left


@inlined
def candidate_place(candidate: int) -> int:
    return candidate >> 1


@inlined
def candidate_missing_left(candidate: int) -> bool:
    return candidate & 1 == 1


@inlined
def pack_choice(candidate: int, key: int, lane: int) -> int:
    return candidate << 34 | key << 2 | lane


@inlined
def choice_candidate(choice: int) -> int:
    return choice >> 34


@inlined
def choice_key(choice: int) -> int:
    return choice >> 2 & 0xFFFFFFFF


@inlined
def choice_lane(choice: int) -> int:
    return choice & (LANES - 1)
