/* How far a row lies from the training rows. Each region is a Gaussian: the row's difference from its centre
 * is shrunk along each direction in which its rows spread, and what remains is the distance. The score is
 * that of the nearest region. treelet's docs/format.md describes the section that holds them. */
#ifndef TREELET_DISTANCE_H
#define TREELET_DISTANCE_H

#include "treelet_score.h"
#include "treelet_term.h"

#define TREELET_DISTANCE_HEADER 9u
#define TREELET_DISTANCE_TERM 6u
/* A difference counts by its square up to this, and grows in a straight line from there. */
#define TREELET_KNEE 24u

/* The term that the record at `at` makes of a row. A missing value gives 0. */
TREELET_INLINE int32_t treelet_distance_term(const treelet_model *m, const uint8_t *at, const void *row, int has_categories) {
    int type = TREELET_GET(m, input_type), exponent = treelet_read_signed_byte(at + 2);
    size_t input = (size_t)treelet_read(at, 2);
    uint32_t gain = TREELET_BYTE(at + 3), offset = treelet_read(at + 4, 2), limit = UINT32_C(0x7fffff);
    int32_t fixed;
    if (has_categories && gain == 0) return treelet_code_at(type, row, input) == offset ? 256 : 0;
    if (treelet_is_marker(TREELET_GET(m, markers), TREELET_GET(m, marker_count), type, row, input)) return 0;
    if (type == TREELET_F32) {
        if (!treelet_float_is_known(treelet_float_at(row, input))) return 0;
        fixed = treelet_float_fixed_within(treelet_float_at(row, input), exponent, limit);
    } else {
        fixed = treelet_integer_fixed_within(treelet_integer_at(type, row, input), exponent, limit);
    }
    return treelet_shift_down(treelet_signed(((uint32_t)fixed - (((offset ^ 0x8000u) - 0x8000u) << 7)) * gain), 7);
}

/* The two weights in a byte of a direction. */
TREELET_INLINE int32_t treelet_low_weight(const uint8_t *pair) {
    return (int32_t)((TREELET_BYTE(pair) & 15u) ^ 8u) - 8;
}

TREELET_INLINE int32_t treelet_high_weight(const uint8_t *pair) {
    return treelet_shift_down(treelet_read_signed_byte(pair), 4);
}

/* Takes off most of what lies along the direction at `at`, which has so many pairs of weights. */
TREELET_OUTLINE void treelet_shrink(int32_t *rest, const uint8_t *at, size_t pairs) {
    const uint8_t *pair, *end = at + 2 + pairs;
    uint32_t along = 0;
    int32_t step;
    for (pair = at + 2; pair != end; pair++, rest += 2) {
        along += (uint32_t)rest[0] * (uint32_t)treelet_low_weight(pair) + (uint32_t)rest[1] * (uint32_t)treelet_high_weight(pair);
    }
    step = treelet_shift_down(treelet_signed(along * treelet_read(at, 2)), 12);
    do {
        pair--, rest -= 2;
        treelet_add(rest, 0u - (uint32_t)treelet_shift_down(step * treelet_low_weight(pair) + 32, 6));
        treelet_add(rest + 1, 0u - (uint32_t)treelet_shift_down(step * treelet_high_weight(pair) + 32, 6));
    } while (pair != at + 2);
}

/* Scores a row by a section of so many terms. `terms` and `rest` each have room for them, rounded up to
 * whole pairs. */
TREELET_INLINE void treelet_distance(const treelet_model *m, const uint8_t *section, size_t count, int has_categories, const void *row, int32_t *terms, int32_t *rest, treelet_score *score) {
    const uint8_t *at = section + TREELET_DISTANCE_HEADER;
    size_t pairs = (count + 1u) / 2u, place, most_off = 0;
    uint32_t sizes = 0, least = UINT32_MAX;
    unsigned shift = 0, regions_left = TREELET_BYTE(section + 2);
    for (place = 0; place < count; place++, at += TREELET_DISTANCE_TERM) {
        terms[place] = treelet_distance_term(m, at, row, has_categories);
        sizes |= treelet_magnitude(terms[place]);
    }
    /* Far outside the training range, everything is scaled down so that no product overflows. */
    while (sizes >> 11 >> shift) shift++;
    rest[2u * pairs - 1u] = 0;
    do {
        int32_t gain = TREELET_BYTE(at);
        uint32_t sum = treelet_read(at + 1, 2) << 4 >> shift, largest = 0;
        unsigned directions_left = TREELET_BYTE(section + 1);
        size_t largest_place = 0;
        for (at += 3, place = 0; place < count; place++, at++) {
            rest[place] = treelet_shift_down(treelet_shift_down(terms[place] - treelet_read_signed_byte(at) * 8, shift) * gain, 7);
        }
        for (; directions_left > 0; directions_left--, at += 2u + pairs) treelet_shrink(rest, at, pairs);
        for (place = 0; place < count; place++) {
            uint32_t size = treelet_magnitude(rest[place]), slope = size << shift < TREELET_KNEE ? size << shift : TREELET_KNEE;
            if (size > largest) largest = size, largest_place = place;
            sum += slope * ((size << 1) - (slope >> shift));
        }
        if (sum < least) least = sum, most_off = largest_place;
    } while (--regions_left > 0);
    score->value = least > UINT32_MAX >> shift ? UINT32_MAX : least << shift;
    score->input = (size_t)treelet_read(section + TREELET_DISTANCE_HEADER + TREELET_DISTANCE_TERM * most_off, 2);
}

#endif
