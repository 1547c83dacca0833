/* Adds up a sloped leaf: each stump whose weighted sum is above its threshold adds its scores times
 * that margin. treelet's docs/format.md describes the section that holds them. */
#ifndef TREELET_SLOPED_H
#define TREELET_SLOPED_H

#include "treelet_term.h"

#define TREELET_SLOPE_HEADER 12
enum treelet_slope_flag { TREELET_WIDE_OFFSETS = 1, TREELET_HAS_LOGARITHMS = 2, TREELET_HAS_CATEGORIES = 4 };
/* The low two bits of a run's first byte. The other six count inputs. */
enum treelet_run { TREELET_RUN_SKIP, TREELET_RUN_AGAIN, TREELET_RUN_LINEAR, TREELET_RUN_LOGARITHM };

/* Eight numbers of up to four bits are whole bytes, and are read as one word. */
#define TREELET_GROUP 8u
#define TREELET_GROUPED_BITS 4u

/* A generated header defines this as the number of its own terms, rounded up to whole groups. */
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

/* Where the stump with this number starts, counted over all leaves. The runs follow the last. */
TREELET_INLINE const uint8_t *treelet_stump(const treelet_model *m, size_t stump) {
    return TREELET_GET(m, slopes) + TREELET_SLOPE_HEADER + stump * (size_t)(treelet_stump_bits(m) / 8u);
}

/* Whether the weights are read in groups. The terms are then padded with zeros to whole groups. */
TREELET_INLINE int treelet_weights_are_grouped(const treelet_model *m) {
    return TREELET_GET(m, weight_bits) <= TREELET_GROUPED_BITS && TREELET_GET(m, terms) > 2;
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
    return treelet_centred(fixed, offset, (int32_t)TREELET_GET(m, term_limit) * 128);
}

/* The term of a category. `table` is a count, and then a signed byte for each. */
TREELET_INLINE int32_t treelet_category_term(const treelet_model *m, const uint8_t *table, const void *row, size_t input) {
    uint32_t code = treelet_code_at(TREELET_GET(m, input_type), row, input);
    return code < TREELET_BYTE(table) ? (int32_t)treelet_read_signed_byte(table + 1 + (size_t)code) * 64 : 0;
}

/* Fills `terms` from a row. A missing value is 0. */
TREELET_INLINE void treelet_read_terms(const treelet_model *m, const void *row, int32_t *terms) {
    const uint8_t *at = treelet_stump(m, (size_t)TREELET_GET(m, sloped_leaves) * TREELET_GET(m, stumps)), *scale = at;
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
    /* Through a volatile pointer, since the compiler would otherwise link the library's large memset. */
    for (input = TREELET_GET(m, terms); treelet_weights_are_grouped(m) && input % TREELET_GROUP; input++) *(volatile int32_t *)terms++ = 0;
}

/* The signed number that has `bits` bits, and ends below bit `end` of a word. */
TREELET_INLINE int32_t treelet_field(uint32_t word, unsigned end, unsigned bits) {
#ifdef __AVR__
    /* An AVR shifts one bit at a time, so this works on the two bytes that hold the number. */
    uint16_t sign = (uint16_t)(1u << (bits - 1u));
    if (end == 32) return (int16_t)(word >> 16) >> (16u - bits);
    return (int16_t)((((uint16_t)(word >> (end - bits)) & (2u * sign - 1u)) ^ sign) - sign);
#else
    return treelet_shift_down(treelet_signed(word << (32u - end)), 32u - bits);
#endif
}

/* The signed number of 1 to 16 bits that starts so many bits into a record. */
TREELET_FOLDED uint32_t treelet_packed(const uint8_t *record, uint32_t start, unsigned bits) {
    return (uint32_t)treelet_field(treelet_read(record + (size_t)(start >> 3), 3), (unsigned)(start & 7u) + bits, bits);
}

/* How far a stump's weighted sum is above its threshold. */
TREELET_INLINE int32_t treelet_stump_margin(const treelet_model *m, const uint8_t *record, const int32_t *terms) {
    unsigned bits = (unsigned)TREELET_GET(m, weight_bits), count = (unsigned)TREELET_GET(m, terms), place;
    uint32_t sum = 0u - (treelet_packed(record, count * bits, (unsigned)TREELET_GET(m, threshold_bits)) << TREELET_GET(m, threshold_shift));
    const int32_t *end = terms + (count + TREELET_GROUP - 1u) / TREELET_GROUP * TREELET_GROUP;
    if (!treelet_weights_are_grouped(m)) {
        for (place = 0; place < count; place++) sum += treelet_packed(record, place * bits, bits) * (uint32_t)terms[place];
        return treelet_signed(sum);
    }
    do {
        uint32_t word = treelet_read(record, bits);
#define TREELET_WEIGH(place) sum += (uint32_t)treelet_field(word, bits, bits) * (uint32_t)terms[place], word >>= bits
        if (TREELET_IS_CONSTANT) {
            /* With no loop around it, a weight takes five instructions. */
            TREELET_WEIGH(0), TREELET_WEIGH(1), TREELET_WEIGH(2), TREELET_WEIGH(3);
            TREELET_WEIGH(4), TREELET_WEIGH(5), TREELET_WEIGH(6), TREELET_WEIGH(7);
        } else {
            for (place = 0; place < TREELET_GROUP; place++) TREELET_WEIGH(place);
        }
        record += bits;
    } while ((terms += TREELET_GROUP) != end);
    return treelet_signed(sum);
}

/* Adds the scores of the stump whose record ends at `end`, times `margin`. They are read from the last
 * one back, since that end lies on a whole byte. */
TREELET_INLINE void treelet_add_stump(const treelet_model *m, const uint8_t *end, uint32_t margin, int32_t *scores) {
    unsigned bits = (unsigned)TREELET_GET(m, score_bits);
    size_t left = (size_t)treelet_outputs(m);
    uint32_t word = 0, back = 0;
    do {
        if (bits > TREELET_GROUPED_BITS) {
            back += bits;
            word = treelet_packed(end - (size_t)((back + 7u) >> 3), (0u - back) & 7u, bits) << (32u - bits);
        } else if ((left - (size_t)treelet_outputs(m)) % TREELET_GROUP == 0) {
            end -= bits;
            word = treelet_read(end, bits) << (32u - 8u * bits);
        }
        treelet_add(scores + --left, (uint32_t)treelet_field(word, 32, bits) * margin);
        word <<= bits;
    } while (left > 0);
}

/* Sets `scores`, which are 0, by the sloped leaf with this number. It is a function of its own, so
 * that other models do not pay for its stack. */
TREELET_OUTLINE void treelet_add_sloped(const treelet_model *m, const void *row, uint32_t leaf, int32_t *scores) {
    int32_t terms[TREELET_TERM_ROOM];
    size_t left = (size_t)TREELET_GET(m, stumps);
    const uint8_t *record = treelet_stump(m, (size_t)leaf * left);
    treelet_read_terms(m, row, terms);
    if (TREELET_GET(m, classes) == 2) scores++;
    do {
        int32_t margin = treelet_stump_margin(m, record, terms);
        record += (size_t)(treelet_stump_bits(m) / 8u);
        if (margin > 0) treelet_add_stump(m, record, (uint32_t)margin >> TREELET_GET(m, margin_shift), scores);
    } while (--left > 0);
    for (; TREELET_GET(m, score_shift) && left < treelet_outputs(m); left++) scores[left] = treelet_shift_down(scores[left], (unsigned)TREELET_GET(m, score_shift));
}

#endif
