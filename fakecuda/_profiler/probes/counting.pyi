from enum import IntEnum

HEADER_BYTES: int  # of the counters, before their rows
IRREGULAR: int

class Field(IntEnum):
    WARPS = 0
    THREADS = 1
    TRANSACTIONS = 2
    EXCESS = 3
    BYTES = 4
    NEGATED_START = 5
    END = 6
    WORST = 7
    FIELDS = 8
