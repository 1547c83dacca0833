/* Link functions: they turn summed scores into a class, a value or probabilities. */
#ifndef TREELET_LINK_H
#define TREELET_LINK_H

#include "treelet_input.h"

/* (2^32 - 1) / k for each k from 1 to 9, since small processors have no instruction to divide. */
#define TREELET_WORD(word) (word) & 255u, (word) >> 8 & 255u, (word) >> 16 & 255u, (word) >> 24
#define TREELET_RECIPROCAL(k) TREELET_WORD(UINT32_MAX / (k))
static const uint8_t treelet_reciprocals[] TREELET_FLASH = {
    TREELET_RECIPROCAL(1), TREELET_RECIPROCAL(2), TREELET_RECIPROCAL(3), TREELET_RECIPROCAL(4), TREELET_RECIPROCAL(5),
    TREELET_RECIPROCAL(6), TREELET_RECIPROCAL(7), TREELET_RECIPROCAL(8), TREELET_RECIPROCAL(9),
};

/* 2^-x in units of 2^-30, by Taylor's series. x is below 1, in units of 2^-24. */
static inline uint32_t treelet_exp2_negative(uint32_t x) {
    uint32_t natural = (uint32_t)(((uint64_t)x * UINT32_C(744261118)) >> 24), rest = UINT32_C(1) << 30;
    size_t term;
    for (term = 9; term > 0; term--) {
        uint32_t product = (uint32_t)(((uint64_t)rest * natural) >> 30);
        uint32_t quotient = (uint32_t)(((uint64_t)product * treelet_read(treelet_reciprocals + 4 * (term - 1), 4)) >> 32);
        /* The reciprocal is rounded down, so the quotient may be one too small. */
        if (product - quotient * (uint32_t)term >= term) quotient++;
        rest = (UINT32_C(1) << 30) - quotient;
    }
    return rest;
}

/* The first class with the highest score. `margin` gets how far that is above the next highest. */
static inline int treelet_leader(const treelet_model *m, const int32_t *scores, uint32_t *margin) {
    int32_t best = scores[0], second = INT32_MIN;
    int leader = 0;
    size_t number;
    for (number = 1; number < TREELET_GET(m, classes); number++) {
        if (scores[number] <= second) continue;
        second = scores[number];
        if (second <= best) continue;
        second = best;
        best = scores[number];
        leader = (int)number;
    }
    *margin = (uint32_t)best - (uint32_t)second;
    return leader;
}

/* The bits of the float that is nearest to x, which is not 0. A tie goes to the even one. */
TREELET_INLINE uint32_t treelet_nearest_float(int32_t x) {
#if defined(__ARM_FP) || defined(__riscv_flen)
    return treelet_bits((float)x);
#else
    /* `top` is the sign and the exponent. */
    uint32_t magnitude = treelet_magnitude(x), top = ((uint32_t)x >> 31 << 8) + 158u;
    for (; !(magnitude >> 28); magnitude <<= 4) top -= 4;
    for (; !(magnitude >> 31); magnitude <<= 1) top--;
    /* Drops the leading 1, and rounds off eight bits. A carry goes into the exponent, as it should. */
    return (top << 23) + (((magnitude << 1 >> 1) + 127u + (magnitude >> 8 & 1u)) >> 8);
#endif
}

/* 2^(score * 2^*exponent), held between 2^-125 and 2^125, as the result times 2^*exponent. */
TREELET_INLINE int32_t treelet_exponential(int32_t score, int *exponent) {
    uint32_t top = UINT32_C(125) << 24;
    uint32_t power = treelet_saturating_shift(treelet_magnitude(score), *exponent + 24, top);
    /* The value is 2^125 * 2^-below_top. */
    uint32_t below_top = score < 0 ? top + power : top - power;
    *exponent = 95 - (int)(below_top >> 24);
    return (int32_t)treelet_exp2_negative(below_top & UINT32_C(0xffffff));
}

/* The value that a regression model's score stands for. */
TREELET_INLINE float treelet_value(const treelet_model *m, int32_t score) {
    int exponent = TREELET_GET(m, exponent);
    if (TREELET_EXPONENTIAL && TREELET_GET(m, link) == TREELET_LINK_EXPONENTIAL) score = treelet_exponential(score, &exponent);
    if (TREELET_GET(m, link) == TREELET_LINK_FLOAT || score == 0) return treelet_float((uint32_t)score);
    return treelet_float(treelet_nearest_float(score) + ((uint32_t)(int32_t)exponent << 23));
}

/* That value times 2^fraction_bits, rounded toward zero and held within the range of the result. */
TREELET_INLINE int32_t treelet_fixed_value(const treelet_model *m, int32_t score, int fraction_bits) {
    int exponent = TREELET_GET(m, exponent);
    if (TREELET_GET(m, link) == TREELET_LINK_FLOAT) return treelet_float_fixed_within(treelet_float((uint32_t)score), fraction_bits, INT32_MAX);
    if (TREELET_EXPONENTIAL && TREELET_GET(m, link) == TREELET_LINK_EXPONENTIAL) score = treelet_exponential(score, &exponent);
    return treelet_integer_fixed_within(score, exponent + fraction_bits, INT32_MAX);
}

/* Under softmax, minus the base-2 logarithm of a class's weight, in units of 2^-24. */
TREELET_INLINE uint32_t treelet_softmax_power(const treelet_model *m, int32_t score, uint32_t best) {
    return treelet_saturating_shift(best - (uint32_t)score, TREELET_GET(m, exponent) + 24, UINT32_C(0x7fffffff));
}

/* A class's weight under a vote. */
TREELET_INLINE uint32_t treelet_votes(const treelet_model *m, const int32_t *scores, int number) {
    if (TREELET_GET(m, classes) == 2 && TREELET_GET(m, leaf_kind) == TREELET_SCALAR) {
        /* The one score is the second class's margin over the first. */
        uint32_t all_votes = TREELET_GET(m, margin_step) * (uint32_t)TREELET_GET(m, trees);
        return all_votes + (number ? (uint32_t)scores[1] : 0u - (uint32_t)scores[1]);
    }
    return (uint32_t)scores[number];
}

/* A class's weight. Its probability is its share of all the weights. */
TREELET_INLINE uint32_t treelet_weight(const treelet_model *m, const int32_t *scores, int number, uint32_t best) {
    uint32_t power;
    if (TREELET_GET(m, link) != TREELET_LINK_SOFTMAX) return treelet_votes(m, scores, number);
    power = treelet_softmax_power(m, scores[number], best);
    return power >> 29 ? 0u : treelet_exp2_negative(power & UINT32_C(0xffffff)) >> (power >> 24);
}

/* A weight that is good enough for a confidence. Under softmax, a parabola stands in for the power of two. */
TREELET_INLINE uint32_t treelet_rough_weight(const treelet_model *m, const int32_t *scores, int number, uint32_t best) {
    uint32_t power, fraction;
    if (TREELET_GET(m, link) != TREELET_LINK_SOFTMAX) return treelet_votes(m, scores, number);
    power = treelet_softmax_power(m, scores[number], best);
    fraction = (power & UINT32_C(0xffffff)) >> 9;
    return power >> 28 ? 0u : (UINT32_C(0x8000) - (fraction * (21955u - (fraction * 5571u >> 15)) >> 15)) >> (power >> 24);
}

/* The probability of the class `chosen`, in 256ths and at most 255. `leader` has the highest score. */
TREELET_INLINE uint8_t treelet_confidence(const treelet_model *m, const int32_t *scores, int leader, int chosen) {
    uint32_t remainder = 0, total = 0;
    unsigned quotient = 1;
    size_t number;
    for (number = 0; number < TREELET_GET(m, classes); number++) {
        uint32_t weight = treelet_rough_weight(m, scores, (int)number, (uint32_t)scores[leader]);
        if ((int)number == chosen) remainder = weight;
        total += weight;
    }
    /* Long division. It ends when the 1 that the quotient starts with has moved up eight places. */
    while (quotient < 256) {
        remainder <<= 1;
        quotient <<= 1;
        if (remainder >= total) remainder -= total, quotient++;
    }
    return (uint8_t)quotient;
}

/* Fills `out` with each class's probability. */
TREELET_INLINE void treelet_shares(const treelet_model *m, const int32_t *scores, float *out) {
    uint32_t best = 0, margin;
    float total = 0.0f;
    size_t number;
    if (TREELET_GET(m, link) == TREELET_LINK_SOFTMAX) best = (uint32_t)scores[treelet_leader(m, scores, &margin)];
    for (number = 0; number < TREELET_GET(m, classes); number++) {
        out[number] = (float)treelet_weight(m, scores, (int)number, best);
        total += out[number];
    }
    for (number = 0; number < TREELET_GET(m, classes); number++) out[number] /= total;
}

#endif
