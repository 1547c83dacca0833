/* Adds up a sloped leaf: each stump whose weighted sum is above its threshold adds its scores times
 * that margin. treelet's docs/format.md describes the section that holds them. */
#ifndef TREELET_SLOPED_H
#define TREELET_SLOPED_H

#include "treelet_term.h"

#define TREELET_SLOPE_HEADER 10
enum treelet_slope_flag { TREELET_WIDE_OFFSETS = 1, TREELET_HAS_LOGARITHMS = 2, TREELET_HAS_CATEGORIES = 4, TREELET_ROUTED = 8 };
/* The low two bits of a run's first byte. The other six count inputs. */
enum treelet_run { TREELET_RUN_SKIP, TREELET_RUN_AGAIN, TREELET_RUN_LINEAR, TREELET_RUN_LOGARITHM };

/* A generated header defines this as the number of its own terms. */
#ifndef TREELET_TERM_ROOM
#define TREELET_TERM_ROOM 128
#endif

/* Scores in a stump. */
TREELET_INLINE uint32_t treelet_outputs(const treelet_model *m) {
    return TREELET_GET(m, classes) > 2 ? (uint32_t)TREELET_GET(m, classes) : 1u;
}

TREELET_INLINE uint32_t treelet_stump_bits(const treelet_model *m) {
    return (uint32_t)TREELET_GET(m, terms) * TREELET_GET(m, weight_bits) + TREELET_GET(m, threshold_bits) + treelet_outputs(m) * TREELET_GET(m, score_bits);
}

/* Bytes of the exponent and the offset that follow some runs. */
TREELET_INLINE size_t treelet_scale_size(const treelet_model *m) {
    return 2u + (TREELET_GET(m, slope_flags) & TREELET_WIDE_OFFSETS);
}

/* The term of a number. `scale` is the last run that had an exponent and an offset. */
TREELET_INLINE int32_t treelet_number_term(const treelet_model *m, const uint8_t *scale, const void *row, size_t input) {
    int type = TREELET_GET(m, input_type), exponent = treelet_read_signed_byte(scale + 1);
    int32_t fixed, offset = treelet_read_signed_byte(scale + treelet_scale_size(m));
    if (TREELET_GET(m, slope_flags) & TREELET_WIDE_OFFSETS) offset = offset * 256 + TREELET_BYTE(scale + 2);
    if (treelet_is_marker(TREELET_GET(m, markers), TREELET_GET(m, marker_count), type, row, input)) return 0;
    if (type == TREELET_F32) {
        if (!treelet_float_is_known(treelet_float_at(row, input))) return 0;
        fixed = treelet_float_fixed_within(treelet_float_at(row, input), exponent, TREELET_INPUT_MAX);
    } else {
        fixed = treelet_integer_fixed_within(treelet_integer_at(type, row, input), exponent, TREELET_INPUT_MAX);
    }
    if ((TREELET_GET(m, slope_flags) & TREELET_HAS_LOGARITHMS) && (TREELET_BYTE(scale) & 1u)) fixed = treelet_logarithm(fixed);
    return treelet_centred(fixed, offset);
}

/* The term of a category. `table` is a count, and then a signed byte for each. */
TREELET_INLINE int32_t treelet_category_term(const treelet_model *m, const uint8_t *table, const void *row, size_t input) {
    uint32_t code = treelet_code_at(TREELET_GET(m, input_type), row, input);
    return code < TREELET_BYTE(table) ? (int32_t)treelet_read_signed_byte(table + 1 + (size_t)code) * 64 : 0;
}

/* Fills `terms` from a row, and gives where the stumps start. A missing value is 0. */
TREELET_INLINE const uint8_t *treelet_read_terms(const treelet_model *m, const void *row, int32_t *terms) {
    const uint8_t *at = TREELET_GET(m, slopes) + TREELET_SLOPE_HEADER, *scale = at;
    const int32_t *end = terms + TREELET_GET(m, terms);
    size_t input = 0, left_in_run = 0;
    while (terms != end) {
        unsigned run;
        if (left_in_run > 0) {
            left_in_run--;
            *terms++ = treelet_number_term(m, scale, row, input++);
            continue;
        }
        run = TREELET_BYTE(at++);
        if (run == 0 && (TREELET_GET(m, slope_flags) & TREELET_HAS_CATEGORIES)) {
            *terms++ = treelet_category_term(m, at, row, input);
            at += 1u + TREELET_BYTE(at);
        } else if ((run & 3u) == TREELET_RUN_SKIP) {
            input += run >> 2;
        } else {
            left_in_run = run >> 2;
            if ((run & 3u) != TREELET_RUN_AGAIN) scale = at - 1, at += treelet_scale_size(m);
        }
    }
    return at;
}

/* Reads the signed numbers in a stump's record, lowest bits first. */
typedef struct treelet_packed {
    const uint8_t *at;
    uint32_t buffer;
    unsigned held;
} treelet_packed;

/* The signed number that has `bits` bits, and ends below bit `end` of a word. */
TREELET_INLINE int32_t treelet_field(uint32_t word, unsigned end, unsigned bits) {
    return treelet_shift_down(treelet_signed(word << (32u - end)), 32u - bits);
}

TREELET_FOLDED uint32_t treelet_unpack(treelet_packed *packed, unsigned bits) {
    uint32_t buffer;
    for (; packed->held < bits; packed->held += 8) packed->buffer |= (uint32_t)TREELET_BYTE(packed->at++) << packed->held;
    buffer = packed->buffer;
    packed->buffer >>= bits;
    packed->held -= bits;
    return (uint32_t)treelet_field(buffer, bits, bits);
}

/* How far a stump's weighted sum is above its threshold. `packed` is left at its scores. */
TREELET_INLINE int32_t treelet_stump_margin(const treelet_model *m, treelet_packed *packed, const int32_t *terms) {
    unsigned bits = (unsigned)TREELET_GET(m, weight_bits);
    const int32_t *end = terms + TREELET_GET(m, terms);
    uint32_t sum = 0;
    if (TREELET_IS_CONSTANT && bits <= 4) {
        /* Eight weights are whole bytes, and take five instructions each with no loop around them. */
        const int32_t *last = end - TREELET_GET(m, terms) % 8u;
        for (; terms != last; terms += 8, packed->at += bits) {
            uint32_t word = treelet_read(packed->at, bits);
#define TREELET_WEIGH(place) sum += (uint32_t)treelet_field(word, bits * (place + 1u), bits) * (uint32_t)terms[place]
            TREELET_WEIGH(0), TREELET_WEIGH(1), TREELET_WEIGH(2), TREELET_WEIGH(3);
            TREELET_WEIGH(4), TREELET_WEIGH(5), TREELET_WEIGH(6), TREELET_WEIGH(7);
        }
    }
    while (terms != end) sum += treelet_unpack(packed, bits) * (uint32_t)*terms++;
    return treelet_signed(sum - (treelet_unpack(packed, (unsigned)TREELET_GET(m, threshold_bits)) << TREELET_GET(m, threshold_shift)));
}

/* Sets `scores`, which are 0, by the sloped leaf with this number. It is a function of its own, so
 * that other models do not pay for its stack. */
TREELET_OUTLINE void treelet_add_sloped(const treelet_model *m, const void *row, uint32_t leaf, int32_t *scores) {
    int32_t terms[TREELET_TERM_ROOM], *score, *end;
    size_t size = (size_t)(treelet_stump_bits(m) / 8u), stumps = (size_t)TREELET_GET(m, stumps);
    const uint8_t *record = treelet_read_terms(m, row, terms) + (size_t)leaf * stumps * size;
    if (TREELET_GET(m, classes) == 2) scores++;
    end = scores + treelet_outputs(m);
    for (; stumps > 0; stumps--, record += size) {
        treelet_packed packed = {record, 0, 0};
        int32_t margin = treelet_stump_margin(m, &packed, terms);
        if (margin <= 0) continue;
        margin >>= TREELET_GET(m, margin_shift);
        score = scores;
        do treelet_add(score, treelet_unpack(&packed, (unsigned)TREELET_GET(m, score_bits)) * (uint32_t)margin);
        while (++score != end);
    }
    for (score = scores; TREELET_GET(m, score_shift) && score != end; score++) *score = treelet_shift_down(*score, (unsigned)TREELET_GET(m, score_shift));
}

#endif
