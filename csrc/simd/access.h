/* Loads and stores of one element type. Included once for each, with NAME, Element and Lane defined. */

#include "addresses.h"
#include "small_fields.h"

#define NAMED(function) PASTE(function, NAME)
#define Piece NAMED(Piece)
#define PER_PIECE (int)(sizeof(Piece) / sizeof(Lane))

/* Lanes from scattered addresses are combined before storing, which halves the stores at least. */
typedef Lane Piece __attribute__((vector_size(16), aligned(4), may_alias));

#include "runs.h"
#include "scattered.h"

#undef NAMED
#undef Piece
#undef PER_PIECE
#undef NAME
#undef Element
#undef Lane
