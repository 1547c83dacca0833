/* Reads inputs. Floats are read by their bits, which needs no FPU, and NaN is a missing value. */
#ifndef TREELET_INPUT_H
#define TREELET_INPUT_H

#include "treelet_base.h"

/* The largest magnitude of a fixed-point input. */
#define TREELET_FIXED_MAX INT32_C(0x3ffff)

TREELET_INLINE int treelet_float_is_known(float x) {
    return treelet_bits(x) << 1 <= UINT32_C(0xff000000);
}

/* x <= threshold and x > threshold, for the bits of a constant threshold. NaN fails both. */
TREELET_INLINE int treelet_float_at_most(float value, uint32_t threshold) {
    uint32_t x = treelet_bits(value);
    if (threshold >> 31) return x - threshold <= UINT32_C(0xff800000) - threshold;
    return treelet_signed(x) <= (int32_t)threshold && x <= UINT32_C(0xff800000);
}

TREELET_INLINE int treelet_float_above(float value, uint32_t threshold) {
    uint32_t x = treelet_bits(value);
    if (threshold >> 31) return x < threshold && treelet_signed(x) <= INT32_C(0x7f800000);
    return x - threshold - 1u < UINT32_C(0x7f800000) - threshold;
}

/* As functions, these get no compiler warning where a threshold is the input type's largest value. */
TREELET_INLINE int treelet_integer_at_most(int32_t x, int32_t threshold) {
    return x <= threshold;
}

TREELET_INLINE int treelet_integer_above(int32_t x, int32_t threshold) {
    return x > threshold;
}

/* x != marker, for the bits of a constant marker. Zero has two signs. */
TREELET_INLINE int treelet_float_is_not(float x, uint32_t marker) {
    return marker ? treelet_bits(x) != marker : treelet_bits(x) << 1 != 0;
}

TREELET_INLINE int treelet_integer_is_not(int32_t x, int32_t marker) {
    return x != marker;
}

/* The category code that x stands for, or a number beyond all codes. */
static inline uint32_t treelet_float_code(float x) {
    uint32_t bits = treelet_bits(x), exponent = bits >> 23;
    uint32_t significand = (bits & UINT32_C(0x7fffff)) | UINT32_C(0x800000);
    if (bits << 1 == 0) return 0;
    if (exponent - 127u > 15u || significand << (exponent - 118u) != 0) return UINT32_MAX;
    return significand >> (150u - exponent);
}

/* Whether x is one of 32 category codes: those from 32 * word on whose bit is set in `mask`. */
static inline int treelet_integer_among(int32_t x, uint32_t word, uint32_t mask) {
    uint32_t code = (uint32_t)x;
    return code >> 5 == word && (mask >> (code & 31u) & 1u);
}

static inline int treelet_float_among(float x, uint32_t word, uint32_t mask) {
    return treelet_integer_among(treelet_signed(treelet_float_code(x)), word, mask);
}

/* x * 2^shift, rounded toward zero and held between -limit and limit. A subnormal counts as 0. */
TREELET_INLINE int32_t treelet_float_fixed_within(float x, int shift, uint32_t limit) {
    uint32_t bits = treelet_bits(x);
    int exponent = (int)(bits >> 23 & 0xffu);
    uint32_t magnitude = exponent ? (bits & UINT32_C(0x7fffff)) | UINT32_C(0x800000) : 0u;
    magnitude = treelet_saturating_shift(magnitude, shift + exponent - 150, limit);
    return bits >> 31 ? -(int32_t)magnitude : (int32_t)magnitude;
}

TREELET_INLINE int32_t treelet_integer_fixed_within(int32_t x, int shift, uint32_t limit) {
    uint32_t magnitude = treelet_saturating_shift(treelet_magnitude(x), shift, limit);
    return x < 0 ? -(int32_t)magnitude : (int32_t)magnitude;
}

/* x as a weighted sum reads it. */
static inline int32_t treelet_float_fixed(float x, int shift) {
    return treelet_float_fixed_within(x, shift, TREELET_FIXED_MAX);
}

static inline int32_t treelet_integer_fixed(int32_t x, int shift) {
    return treelet_integer_fixed_within(x, shift, TREELET_FIXED_MAX);
}

/* One value of an array whose type is known only from the model. */
TREELET_INLINE float treelet_float_at(const void *values, size_t index) {
    return ((const float *)values)[index];
}

TREELET_INLINE int32_t treelet_integer_at(int type, const void *values, size_t index) {
    if (type == TREELET_U8) return ((const uint8_t *)values)[index];
    if (type == TREELET_I16) return ((const int16_t *)values)[index];
    return ((const int32_t *)values)[index];
}

TREELET_INLINE uint32_t treelet_code_at(int type, const void *values, size_t index) {
    return type == TREELET_F32 ? treelet_float_code(treelet_float_at(values, index)) : (uint32_t)treelet_integer_at(type, values, index);
}

/* Whether that value is one of the `count` markers of a missing value. */
TREELET_FOLDED int treelet_is_marker(const uint8_t *markers, size_t count, int type, const void *values, size_t index) {
    for (; TREELET_MISSING_MARKERS && count > 0; count--, markers += 4) {
        uint32_t key = type == TREELET_F32 ? treelet_bits(treelet_float_at(values, index)) : (uint32_t)treelet_integer_at(type, values, index);
        if (type == TREELET_F32 && key >> 31) key = UINT32_C(0x80000000) - key;
        if (key == treelet_read(markers, 4)) return 1;
    }
    return 0;
}

#endif
