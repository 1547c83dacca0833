/* Makes a fixed-point input a term of sloped leaves. A term is in units of 2^-11 of its standard unit. */
#ifndef TREELET_TERM_H
#define TREELET_TERM_H

#include "treelet_input.h"

/* The largest magnitude of the fixed-point input that a term is made of. */
#define TREELET_INPUT_MAX UINT32_C(0x1fffffff)

/* x * 2^-shift, rounded down, which a plain shift does not promise. */
TREELET_INLINE int32_t treelet_shift_down(int32_t x, unsigned shift) {
    return x < 0 ? ~(~x >> shift) : x >> shift;
}

/* x itself up to one standard unit. From there on, each doubling adds half a unit, in a straight line. */
static inline int32_t treelet_logarithm(int32_t x) {
    uint32_t rest = treelet_magnitude(x), doublings = 0;
    for (; rest >> 11; rest >>= 1) doublings += 1024u;
    return x < 0 ? -(int32_t)(rest + doublings) : (int32_t)(rest + doublings);
}

/* x less `offset` standard units, held between -limit and limit. */
static inline int32_t treelet_centred(int32_t x, int32_t offset, int32_t limit) {
    x -= offset * 2048;
    return x > limit ? limit : x < -limit ? -limit : x;
}

#endif
