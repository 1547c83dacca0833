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
#define TREELET_SHORT_AT(address) ((int16_t)pgm_read_word(address))
#define TREELET_WORD_AT(address) pgm_read_dword(address)
#else
#define TREELET_FLASH
#define TREELET_BYTE(address) (*(address))
#define TREELET_SHORT_AT(address) (*(address))
#define TREELET_WORD_AT(address) (*(address))
#endif

/* The compiler can read a wide number of an aligned table with one instruction. */
#if defined(__GNUC__) && !defined(__AVR__)
#define TREELET_ALIGNED __attribute__((aligned(4)))
#else
#define TREELET_ALIGNED
#endif

#if defined(__GNUC__)
#define TREELET_INLINE static inline __attribute__((always_inline))
#define TREELET_OUTLINE static __attribute__((noinline, unused))
#else
#define TREELET_INLINE static inline
#define TREELET_OUTLINE static
#endif

/* Define any of these as 0 to leave out the code for that kind of model. */
#ifndef TREELET_CATEGORIES
#define TREELET_CATEGORIES 1
#endif
#ifndef TREELET_OBLIQUE
#define TREELET_OBLIQUE 1
#endif
#ifndef TREELET_SLOPED
#define TREELET_SLOPED 1
#endif
#ifndef TREELET_MISSING_MARKERS
#define TREELET_MISSING_MARKERS 1
#endif
#ifndef TREELET_WINDOWS
#define TREELET_WINDOWS 1
#endif
#ifndef TREELET_SHAPE_FEATURES
#define TREELET_SHAPE_FEATURES TREELET_WINDOWS
#endif
#ifndef TREELET_EXPONENTIAL
#define TREELET_EXPONENTIAL 1
#endif

/* The values of these enums are those in a model file. */
enum treelet_type { TREELET_F32, TREELET_U8, TREELET_I16, TREELET_I32 };
enum treelet_link_kind { TREELET_LINK_VOTE, TREELET_LINK_SOFTMAX, TREELET_LINK_LINEAR, TREELET_LINK_EXPONENTIAL, TREELET_LINK_FLOAT };
enum treelet_leaves_kind { TREELET_SCALAR, TREELET_SPARSE };
/* Each of these is its section's number less 2. */
enum treelet_kind { TREELET_SCORED = 1, TREELET_EVENTS = 2 };

/* A checked model. treelet's docs/format.md explains the fields. The bytes come first, and the
 * fields of a window last, because a Cortex-M0 reads a small offset with less code. */
typedef struct treelet_model {
    uint8_t input_type, link, leaf_kind, has_probabilities;
    int8_t exponent;
    uint8_t test_width, operand_width, child_width, shared_width, score_width;
    /* Bytes in a node, in an entry of the leaf table, and in the class that starts such an entry. */
    uint8_t node_size, entry_size, class_width;
    uint8_t has_sets, has_sums, has_one_scale, has_leaf_table, has_bias, has_bounds;
    /* Whether it has passed the loader's checks. */
    uint8_t is_loaded;
    /* The operand's width if treelet_predict.c may run the model as a compact one, and otherwise 0. */
    uint8_t compact_width;
    uint8_t has_window, sample_type, channels, vote;
    /* A bit of treelet_kind for each section that needs a call of its own. */
    uint8_t kind;
    uint32_t inputs, classes, trees, span, zero, margin_step, rounds, trees_per_round;
    /* Leaf numbers below this are a whole vote for that class, and have no entry in the table. */
    uint32_t whole_votes;
    /* `roots_end` is where the entries of `roots` end, and where the bounds for stopping early start. */
    const uint8_t *nodes, *roots, *roots_end, *thresholds, *side, *scales, *leaves, *bias;
    /* The keys of the numbers that mark a missing value, in four bytes each. In a model of
     * windows, they are for the samples and not for the trees' inputs. */
    const uint8_t *markers;
    size_t marker_count, sample_marker_count;
    /* `size` is the file's length in bytes. */
    size_t size;
    uint32_t fingerprint, max_steps, window_length, hop;
    const uint8_t *features;
    /* The section of sloped leaves, or NULL. Its header's fields follow, in their order. */
    const uint8_t *slopes;
    uint8_t weight_bits, threshold_bits, score_bits, threshold_shift, margin_shift, score_shift, slope_flags, terms, term_limit, sloped_leaves;
    uint16_t stumps;
    /* Whether a signal may be a magnitude, and how many signals a relative feature is compared with. */
    uint8_t has_magnitudes, peers;
    /* The section of shape features, or NULL. With one, `features` points to the records in it. */
    const uint8_t *plan;
    /* Where the file's sections start. */
    const uint8_t *sections;
} treelet_model;

/* A basic feature's record is its statistic, its exponent and three channels. */
#define TREELET_FEATURE_SIZE 5
/* A signal's is its exponent, three channels and whether it is wide. */
#define TREELET_SIGNAL_SIZE 5
/* A shape feature's is its signal, its measure and two arguments. */
#define TREELET_SHAPE_SIZE 4
#define TREELET_STATISTICS 14
#define TREELET_NO_CHANNEL 255

/* A stream's place in its window of samples. All zeros is a stream that has seen nothing. */
typedef struct treelet_ring {
    /* Samples to let pass before the next window. */
    uint32_t wait;
    /* Where the next sample goes, and how many there are. */
    uint16_t next, count;
} treelet_ring;

/* Every field is read through this macro. A generated header defines it to give constants, so that
 * the compiler keeps only the code which that one model needs. A function that is marked
 * TREELET_FOLDED is inlined for certain only then. */
#ifdef TREELET_GET
#define TREELET_IS_CONSTANT 1
#define TREELET_FOLDED TREELET_INLINE
#else
#define TREELET_GET(description, field) ((description)->field)
#define TREELET_IS_CONSTANT 0
#define TREELET_FOLDED static inline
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

TREELET_INLINE uint32_t treelet_magnitude(int32_t x) {
    return x < 0 ? 0u - (uint32_t)x : (uint32_t)x;
}

/* Adds with wrapping, since a file may hold any scores. */
TREELET_INLINE void treelet_add(int32_t *score, uint32_t amount) {
    *(uint32_t *)score += amount;
}

/* A little-endian number of up to four bytes in a table. */
TREELET_FOLDED uint32_t treelet_read(const uint8_t *at, size_t width) {
    uint32_t number = 0;
    if (width > 2) {
        if (width > 3) number = (uint32_t)TREELET_BYTE(at + 3) << 8;
        number = (number | TREELET_BYTE(at + 2)) << 8;
    }
    if (width > 1) number = (number | TREELET_BYTE(at + 1)) << 8;
    return width > 0 ? number | TREELET_BYTE(at) : 0u;
}

/* The same, and faster where the width is not a constant but is usually 1. */
TREELET_INLINE uint32_t treelet_read_short(const uint8_t *at, size_t width) {
    return width == 1 ? TREELET_BYTE(at) : treelet_read(at, width);
}

TREELET_INLINE int treelet_read_signed_byte(const uint8_t *at) {
#ifdef __AVR__
    return (int8_t)TREELET_BYTE(at);
#else
    return *(const int8_t *)at;
#endif
}

/* magnitude * 2^shift, rounded down, and at most `limit`. */
static inline uint32_t treelet_saturating_shift(uint32_t magnitude, int shift, uint32_t limit) {
    if (magnitude == 0 || shift < -31) return 0;
    if (shift < 0) return magnitude >> -shift < limit ? magnitude >> -shift : limit;
    return shift > 31 || magnitude > limit >> shift ? limit : magnitude << shift;
}

#endif
