/* The shape features. A signal's shape is its window with the mean and the scale taken off, so that its
 * squares add up to 2^28. treelet's docs/format.md describes the plan that lists them. */
#ifndef TREELET_SHAPE_H
#define TREELET_SHAPE_H

#include "treelet_fft.h"
#include "treelet_signal.h"

/* The values are those in a model file. The number of a band's part is added to the last. */
enum treelet_measure {
    TREELET_OF_MEAN,
    TREELET_OF_MINIMUM,
    TREELET_OF_MAXIMUM,
    TREELET_OF_DEVIATION,
    TREELET_OF_RELATIVE_DEVIATION,
    TREELET_OF_RELATIVE_STEP,
    TREELET_OF_STEP,
    TREELET_OF_ROUGHNESS,
    TREELET_OF_TROUGH,
    TREELET_OF_PEAK,
    TREELET_OF_SKEWNESS,
    TREELET_OF_KURTOSIS,
    TREELET_OF_CROSSINGS,
    TREELET_OF_CORRELATION,
    TREELET_OF_PART_MEAN,
    TREELET_OF_PART_POWER,
    TREELET_OF_BAND
};

/* Sets of measures, with a bit for each. */
#define TREELET_BIT(name) (UINT32_C(1) << (name))
#define TREELET_RELATIVE (TREELET_BIT(TREELET_OF_RELATIVE_DEVIATION) | TREELET_BIT(TREELET_OF_RELATIVE_STEP))
#define TREELET_WITH_STEPS (TREELET_BIT(TREELET_OF_RELATIVE_STEP) | TREELET_BIT(TREELET_OF_STEP) | TREELET_BIT(TREELET_OF_ROUGHNESS))
#define TREELET_WITH_THIRD_PASS (TREELET_WITH_STEPS | TREELET_BIT(TREELET_OF_SKEWNESS) | TREELET_BIT(TREELET_OF_KURTOSIS) | TREELET_BIT(TREELET_OF_CROSSINGS))
/* Whether `measure` is this one. It is false at compile time for one that the model does not use. */
#define TREELET_MEASURES(name) (TREELET_USES(name) && measure == (name))

/* A signal that changes at all has a greater norm, and a greater sum of steps, than this. */
#define TREELET_FLAT 8192u
/* A power counts as at least this, which is a millionth of the window's. Below it lies rounding noise. */
#define TREELET_LEAST_POWER 256u

/* A signal, with what turns its levels into its shape, and what the shape leaves out. */
typedef struct treelet_shape {
#ifdef TREELET_STORED
    /* A generated stream keeps a row of levels of this type for each signal. */
    const TREELET_STORED *levels;
#define TREELET_LEVEL(m, shape, index) ((int32_t)(shape)->levels[index])
#else
    /* A loaded model's stream keeps raw samples, and converts them anew in each pass. */
    const treelet_ring *ring;
    const uint8_t *signal;
#define TREELET_LEVEL(m, shape, index) treelet_converted_level(m, shape, index)
#endif
    uint32_t gain, offset;
    int down;
    int32_t least, greatest, mean, log_norm;
} treelet_shape;

#ifndef TREELET_STORED
TREELET_OUTLINE int32_t treelet_converted_level(const treelet_model *m, const treelet_shape *shape, size_t index) {
    return treelet_plan_level(treelet_level_at(m, shape->ring, shape->signal, index), TREELET_BYTE(shape->signal + 4));
}
#endif

/* The base-2 logarithm of x, or of `least` if that is more, in 256ths. */
TREELET_OUTLINE int32_t treelet_log2(uint32_t x, uint32_t least) {
    int logarithm = 31, bits_left;
    for (x = x > least ? x : least; x >> 31 == 0; x <<= 1) logarithm--;
    /* What is left lies between 1 and 2. Squaring it gives the next bit of the logarithm. */
    for (x >>= 16, bits_left = 8; bits_left > 0; bits_left--) {
        x = x * x >> 15;
        logarithm *= 2;
        if (x >> 16) x >>= 1, logarithm++;
    }
    return logarithm;
}

/* Takes two passes over the signal with this number. `window` is the stream's rows, or its ring. */
TREELET_OUTLINE void treelet_shape_of(const treelet_model *m, const void *window, size_t signal, treelet_shape *shape) {
    size_t length = (size_t)TREELET_GET(m, window_length), index;
    int32_t least = INT32_MAX, greatest = INT32_MIN, base;
    uint32_t sum = 0, low = 0, high = 0, mean, norm, gain;
    int down = 0, up = 14;
#ifdef TREELET_STORED
    shape->levels = (const TREELET_STORED *)window + signal * length;
#else
    shape->ring = (const treelet_ring *)window;
    shape->signal = m->plan + 2 + TREELET_SIGNAL_SIZE * signal;
#endif
    for (index = 0; index < length; index++) {
        int32_t level = TREELET_LEVEL(m, shape, index);
        if (level < least) least = level;
        if (level > greatest) greatest = level;
    }
    /* Two shifts give the levels a range of just 15 bits. */
    while (((greatest >> down) - (least >> down)) >> 15) down++;
    base = least >> down;
    while (((greatest >> down) - base) << up >> 15) up--;
    while (index-- > 0) {
        uint32_t value = (uint32_t)((TREELET_LEVEL(m, shape, index) >> down) - base) << up;
        sum += value;
        value *= value;
        if ((low += value) < value) high++;
    }
    mean = treelet_quotient(sum, (uint32_t)length);
    norm = treelet_sqrt(((uint64_t)high << 32 | low) - (uint64_t)mean * (2u * sum - mean * (uint32_t)length));
    gain = treelet_quotient(UINT32_C(1) << 30, norm > TREELET_FLAT ? norm : TREELET_FLAT);
    shape->down = down;
    shape->gain = gain << up;
    shape->offset = (((uint32_t)base << up) + mean) * gain - UINT32_C(0x8000);
    shape->least = least;
    shape->greatest = greatest;
    if (TREELET_USES(TREELET_OF_MEAN)) shape->mean = treelet_signed((((uint32_t)base << 4) + (mean << 4 >> up)) << down);
    shape->log_norm = treelet_log2(norm, TREELET_FLAT) + (down - up) * 256;
}

/* The shape where the signal has this level. Its magnitude is at most about 2^14. */
TREELET_INLINE int32_t treelet_shape_at_level(const treelet_shape *shape, int32_t level) {
    return treelet_signed((uint32_t)(level >> shape->down) * shape->gain - shape->offset) >> 16;
}

#define TREELET_SHAPE_AT(m, shape, index) treelet_shape_at_level(shape, TREELET_LEVEL(m, shape, index))

/* The sum of two shapes' products, from the place `start` up to `end`. */
TREELET_OUTLINE int32_t treelet_products(const treelet_model *m, const treelet_shape *one, const treelet_shape *other, size_t start, size_t end) {
    int32_t sum = 0;
    for ((void)m; start < end; start++) sum += TREELET_SHAPE_AT(m, one, start) * TREELET_SHAPE_AT(m, other, start);
    return sum;
}

/* Gives the first place of a part of the window, and sets the place after its last. Part 0 is the whole
 * window, 1 and 2 are its halves, 3 to 6 its quarters, and so on. */
TREELET_OUTLINE size_t treelet_part_bounds(const treelet_model *m, unsigned part, size_t *end) {
    uint32_t length = (uint32_t)TREELET_GET(m, window_length), start;
    int halvings = 0;
    while ((part + 1u) >> halvings > 1) halvings++;
    start = (part + 1u - (1u << halvings)) * length;
    *end = (size_t)((start + length) >> halvings);
    return (size_t)(start >> halvings);
}

/* Measures the bands of one part that follow each other from `first` on, up to the record `last`, and gives
 * their count. A long part has several frames, which overlap by half, back from its end. */
TREELET_OUTLINE size_t treelet_measure_bands(const treelet_model *m, const treelet_shape *shape, const uint8_t *first, const uint8_t *last, int32_t *row) {
    int16_t points[TREELET_FRAME_ROOM];
    size_t end, start = treelet_part_bounds(m, TREELET_BYTE(first + 1) - (unsigned)TREELET_OF_BAND, &end);
    size_t span = end - start < TREELET_MAX_FRAME ? end - start : TREELET_MAX_FRAME, frame = end - span, count = 2;
    while (2 * count < span) count *= 2;
    for (;; frame -= TREELET_MAX_FRAME / 2) {
        int is_last = frame < start + TREELET_MAX_FRAME / 2;
        const uint8_t *band = first;
        size_t index;
        for (index = 0; index < 2 * count; index++) points[index] = (int16_t)(index < span ? TREELET_SHAPE_AT(m, shape, frame + index) : 0);
        treelet_taper(points, span);
        treelet_transform(points, count);
        for (index = 0; band != last && TREELET_BYTE(band + 1) == TREELET_BYTE(first + 1); index++, band += TREELET_SHAPE_SIZE) {
            uint32_t sum = frame + span == end ? 0u : (uint32_t)row[index];
            sum += treelet_power(points, count, TREELET_BYTE(band + 2), TREELET_BYTE(band + 3));
            row[index] = is_last ? treelet_log2(sum, TREELET_LEAST_POWER) : (int32_t)sum;
        }
        if (is_last) return index;
    }
}

/* The sums of a third pass over a whole window. `roughness` is the logarithm of the summed steps. */
typedef struct treelet_shape_sums {
    int32_t roughness, crossings, cubes;
    uint32_t fourth_powers;
} treelet_shape_sums;

TREELET_INLINE void treelet_sum_shape(const treelet_model *m, const treelet_shape *shape, treelet_shape_sums *sums) {
    int32_t last = TREELET_SHAPE_AT(m, shape, 0);
    uint32_t steps = 0;
    size_t index;
    for (index = 0; index < TREELET_GET(m, window_length); index++) {
        int32_t value = TREELET_SHAPE_AT(m, shape, index), square = (value * value + 4096) >> 13;
        steps += treelet_magnitude(value - last);
        sums->crossings += (value ^ last) < 0;
        sums->cubes += square * value;
        sums->fourth_powers += (uint32_t)(square * square);
        last = value;
    }
    if (TREELET_USED & TREELET_WITH_STEPS) sums->roughness = treelet_log2(steps, TREELET_FLAT);
}

/* One feature that is no band. A relative one is not yet compared with the peers. */
TREELET_INLINE int32_t treelet_shape_feature(const treelet_model *m, const void *window, const treelet_shape *shape, const treelet_shape_sums *sums, const uint8_t *feature) {
    uint8_t measure = TREELET_BYTE(feature + 1), argument = TREELET_BYTE(feature + 2);
    if (TREELET_MEASURES(TREELET_OF_MEAN)) return shape->mean;
    if (TREELET_MEASURES(TREELET_OF_MINIMUM)) return shape->least;
    if (TREELET_MEASURES(TREELET_OF_MAXIMUM)) return shape->greatest;
    if (TREELET_MEASURES(TREELET_OF_TROUGH)) return treelet_shape_at_level(shape, shape->least);
    if (TREELET_MEASURES(TREELET_OF_PEAK)) return treelet_shape_at_level(shape, shape->greatest);
    if (TREELET_MEASURES(TREELET_OF_STEP) || TREELET_MEASURES(TREELET_OF_RELATIVE_STEP)) return shape->log_norm + sums->roughness;
    if (TREELET_MEASURES(TREELET_OF_ROUGHNESS)) return sums->roughness;
    if (TREELET_MEASURES(TREELET_OF_SKEWNESS)) return sums->cubes >> 14;
    if (TREELET_MEASURES(TREELET_OF_KURTOSIS)) return treelet_log2(sums->fourth_powers, UINT32_C(1) << 15);
    if (TREELET_MEASURES(TREELET_OF_CROSSINGS)) return sums->crossings;
    if (TREELET_MEASURES(TREELET_OF_CORRELATION)) {
        treelet_shape other;
        treelet_shape_of(m, window, argument, &other);
        return treelet_products(m, shape, &other, 0, (size_t)TREELET_GET(m, window_length)) >> 14;
    }
    if (TREELET_MEASURES(TREELET_OF_PART_MEAN) || TREELET_MEASURES(TREELET_OF_PART_POWER)) {
        size_t end, start = treelet_part_bounds(m, argument, &end);
        int32_t sum = 0;
        if (TREELET_MEASURES(TREELET_OF_PART_POWER)) return treelet_log2((uint32_t)treelet_products(m, shape, shape, start, end), TREELET_LEAST_POWER);
        for (; TREELET_USES(TREELET_OF_PART_MEAN) && start < end; start++) sum += TREELET_SHAPE_AT(m, shape, start);
        return sum;
    }
    return shape->log_norm;
}

/* Fills `row` with the features of a full window. They are in the order of their signals. */
TREELET_INLINE void treelet_measure_shapes(const treelet_model *m, const void *window, int32_t *row) {
    const uint8_t *feature = TREELET_GET(m, features), *end = feature + TREELET_SHAPE_SIZE * TREELET_GET(m, inputs);
    size_t peers = TREELET_USED & TREELET_RELATIVE ? TREELET_GET(m, peers) : 0u, signal;
    int32_t peer_sums[2] = {0, 0};
    for (signal = 0; signal < peers || feature != end; signal++) {
        uint32_t wanted = signal < peers ? TREELET_USED & TREELET_RELATIVE : 0u;
        const uint8_t *last;
        treelet_shape shape;
        treelet_shape_sums sums;
        sums.roughness = sums.crossings = sums.cubes = 0, sums.fourth_powers = 0;
        for (last = feature; last != end && TREELET_BYTE(last) == signal; last += TREELET_SHAPE_SIZE) {
            wanted |= TREELET_BIT(TREELET_BYTE(last + 1) < TREELET_OF_BAND ? TREELET_BYTE(last + 1) : (uint8_t)TREELET_OF_BAND);
        }
        if (wanted == 0) continue;
        treelet_shape_of(m, window, signal, &shape);
        if (wanted & TREELET_USED & TREELET_WITH_THIRD_PASS) treelet_sum_shape(m, &shape, &sums);
        if (signal < peers) peer_sums[0] += shape.log_norm, peer_sums[1] += shape.log_norm + sums.roughness;
        while (feature != last) {
            size_t count = 1;
            if (TREELET_USES(TREELET_OF_BAND) && TREELET_BYTE(feature + 1) >= TREELET_OF_BAND) count = treelet_measure_bands(m, &shape, feature, last, row);
            else *row = treelet_shape_feature(m, window, &shape, &sums, feature);
            row += count;
            feature += TREELET_SHAPE_SIZE * count;
        }
    }
    while ((TREELET_USED & TREELET_RELATIVE) && feature != TREELET_GET(m, features)) {
        uint8_t measure = TREELET_BYTE((feature -= TREELET_SHAPE_SIZE) + 1);
        row--;
        if (measure == TREELET_OF_RELATIVE_DEVIATION || measure == TREELET_OF_RELATIVE_STEP) *row = *row * (int32_t)peers - peer_sums[measure & 1];
    }
}

#endif
