/* treelet's C99 runtime: how a model is described, and what differs between compilers.
 * It gives the same answers as the Rust runtime, bit for bit, and uses no heap. */
#ifndef TREELET_BASE_H
#define TREELET_BASE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* On an AVR, tables stay in flash and need their own instruction to read. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define TREELET_FLASH PROGMEM
#define TREELET_BYTE(address) pgm_read_byte(address)
#else
#define TREELET_FLASH
#define TREELET_BYTE(address) (*(address))
#endif

#if defined(__GNUC__)
#define TREELET_INLINE static inline __attribute__((always_inline))
#else
#define TREELET_INLINE static inline
#endif

/* The values of these enums are those in a model file. */
enum treelet_type { TREELET_F32, TREELET_U8, TREELET_I16, TREELET_I32 };
enum treelet_link_kind { TREELET_VOTE, TREELET_SOFTMAX, TREELET_LINEAR, TREELET_EXPONENTIAL, TREELET_FLOAT };
enum treelet_leaves_kind { TREELET_SCALAR, TREELET_SPARSE };

/* A checked model. treelet's docs/format.md explains the fields. */
typedef struct treelet_model {
    enum treelet_type input_type;
    enum treelet_link_kind link;
    enum treelet_leaves_kind leaf_kind;
    int exponent;
    size_t test_width, operand_width, child_width, shared_width, score_width;
    size_t inputs, classes, trees, trees_per_round;
    uint32_t span, zero, margin_step;
    const uint8_t *nodes, *roots, *thresholds, *side, *scales, *leaves, *bias;
    int has_sets, has_sums, has_one_scale, has_leaf_table, has_bias;
    /* The keys of the numbers that mark a missing value, in four bytes each. */
    const uint8_t *markers;
    size_t marker_count;
    /* Only in a model of windows, whose markers are for the samples and not for the trees' inputs. */
    size_t sample_marker_count;
    enum treelet_type sample_type;
    size_t channels, window_length, vote;
    uint32_t hop;
    const uint8_t *features;
} treelet_model;

/* Every field is read through this macro. A generated header defines it to give constants, so that
 * the compiler keeps only the code which that one model needs. */
#ifndef TREELET_GET
#define TREELET_GET(description, field) ((description)->field)
#endif

TREELET_INLINE uint32_t treelet_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

TREELET_INLINE float treelet_float(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Two's complement, which a plain cast does not promise. */
TREELET_INLINE int32_t treelet_signed(uint32_t bits) {
    return bits >> 31 ? -(int32_t)~bits - 1 : (int32_t)bits;
}

/* A little-endian number in a table. */
TREELET_INLINE uint32_t treelet_read(const uint8_t *at, size_t width) {
    uint32_t number = 0;
    while (width-- > 0) number = number << 8 | TREELET_BYTE(at + width);
    return number;
}

TREELET_INLINE int treelet_read_signed_byte(const uint8_t *at) {
    return (TREELET_BYTE(at) ^ 128) - 128;
}

/* magnitude * 2^shift, rounded down, and at most `limit`. */
static inline uint32_t treelet_saturating_shift(uint32_t magnitude, int shift, uint32_t limit) {
    if (magnitude == 0 || shift < -31) return 0;
    if (shift < 0) return magnitude >> -shift < limit ? magnitude >> -shift : limit;
    return shift > 31 || magnitude > limit >> shift ? limit : magnitude << shift;
}

#endif
