/* A window's signals, and the arithmetic of its features. A signal is one channel, or the magnitude
 * of two or three. Its values in fixed point are its levels. */
#ifndef TREELET_SIGNAL_H
#define TREELET_SIGNAL_H

#include "treelet_input.h"

/* The features need a right shift that keeps the sign, as every compiler for a microcontroller has. */
typedef char treelet_shift_keeps_the_sign[(INT32_C(-3) >> 1) == -2 ? 1 : -1];

/* Whether the model has the statistic or the measure with this number. A generated header gives a bit
 * for each, so that no other is linked. */
#ifndef TREELET_USED
#define TREELET_USED UINT32_MAX
#endif
#define TREELET_USES(number) (TREELET_USED >> (number) & 1u)

/* The square root of a number below 2^60, rounded down. */
TREELET_OUTLINE uint32_t treelet_sqrt(uint64_t square) {
    uint32_t word = (uint32_t)(square >> 32), root = 0, rest = 0;
    uint_fast8_t pairs_left = 32;
    if (word == 0) word = (uint32_t)square, pairs_left = 16;
    for (; word >> 24 == 0 && pairs_left > 4; pairs_left = (uint_fast8_t)(pairs_left - 4)) word <<= 8;
    /* Each pair of bits gives one bit of the root, as in long division. */
    for (;; word = (uint32_t)square) {
        do {
            rest = rest << 2 | word >> 30;
            word <<= 2;
            root <<= 1;
            if (rest > root << 1) rest -= (root << 1) + 1u, root++;
        } while (--pairs_left & 15u);
        if (pairs_left == 0) return root;
    }
}

/* A 64-bit product is a call of about 40 instructions on a Cortex-M0, so small numbers avoid it. */
TREELET_OUTLINE uint64_t treelet_squared(int32_t x) {
    uint32_t size = treelet_magnitude(x);
    return size >> 16 ? (uint64_t)size * size : (uint64_t)(size * size);
}

TREELET_INLINE int32_t treelet_held_within(int32_t x, int32_t limit) {
    return x > limit ? limit : x < -limit ? -limit : x;
}

/* One channel of a sample times 2^exponent, rounded toward zero and held within 29 bits. Running sums have
 * few signals, and convert them in line. */
#ifndef TREELET_CONVERSION
#define TREELET_CONVERSION static inline
#endif
TREELET_CONVERSION int32_t treelet_channel_level(const treelet_model *m, const void *sample, size_t channel, int exponent) {
    uint32_t limit = UINT32_C(0x1fffffff);
    if (TREELET_GET(m, sample_type) == TREELET_F32) {
        uint32_t bits = treelet_bits(treelet_float_at(sample, channel));
        int shift = 155 - exponent, own = (int)(bits << 1 >> 24);
        int32_t size = (int32_t)(own > shift ? limit : shift - own > 28 ? 0u : (bits << 8 | UINT32_C(0x80000000)) >> 3 >> (shift - own));
        return bits >> 31 ? -size : size;
    }
    return treelet_integer_fixed_within(treelet_integer_at(TREELET_GET(m, sample_type), sample, channel), exponent, limit);
}

/* The signal of up to three channels in one sample, times 2^exponent. */
TREELET_FOLDED int32_t treelet_level(const treelet_model *m, const void *sample, int exponent, uint8_t a, uint8_t b, uint8_t c) {
    int32_t level = treelet_channel_level(m, sample, a, exponent);
    uint64_t square;
    if (!TREELET_GET(m, has_magnitudes) || b == TREELET_NO_CHANNEL) return level;
    square = treelet_squared(level);
    square += treelet_squared(treelet_channel_level(m, sample, b, exponent));
    if (c != TREELET_NO_CHANNEL) square += treelet_squared(treelet_channel_level(m, sample, c, exponent));
    return (int32_t)treelet_sqrt(square);
}

/* A level, held within the 16 bits of a plan's signal, or within 27 if that is wide. */
TREELET_INLINE int32_t treelet_plan_level(int32_t level, int is_wide) {
    return treelet_held_within(level, is_wide ? INT32_C(0x3ffffff) : INT32_C(0x7fff));
}

/* Room for a window of samples follows the ring. A loaded model's stream keeps it elsewhere. */
#ifndef TREELET_SAMPLES
#define TREELET_SAMPLES(ring) ((ring) + 1)
#endif

/* A signal's level, `age` samples after the oldest in a full ring. `signal` points to its exponent and
 * its channels. */
TREELET_OUTLINE int32_t treelet_level_at(const treelet_model *m, const treelet_ring *ring, const uint8_t *signal, size_t age) {
    size_t at = ring->next + age, length = (size_t)TREELET_GET(m, window_length);
    size_t size = TREELET_GET(m, sample_type) == TREELET_U8 ? 1u : TREELET_GET(m, sample_type) == TREELET_I16 ? 2u : 4u;
    const void *sample = (const char *)TREELET_SAMPLES(ring) + (at < length ? at : at - length) * TREELET_GET(m, channels) * size;
    return treelet_level(m, sample, treelet_read_signed_byte(signal), TREELET_BYTE(signal + 1), TREELET_BYTE(signal + 2), TREELET_BYTE(signal + 3));
}

#endif
