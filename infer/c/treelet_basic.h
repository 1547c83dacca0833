/* The basic features. All but crossings are running sums: they take one sample at a time, and keep none.
 * An average is left multiplied by the window's length.
 *
 * The words of a statistic's sums are:
 *     mean              sum
 *     minimum, maximum  the extreme
 *     rms               squares (two)
 *     range             least, greatest, origin
 *     step              sum, last value, origin
 *     deviation         squares (two), origin, sum
 *     band              squares (two), origin, last two inputs, last two outputs
 * The origin is the window's first level. */
#ifndef TREELET_BASIC_H
#define TREELET_BASIC_H

#include "treelet_signal.h"

/* The values are those in a model file. The band-pass filters follow the last. */
enum treelet_statistic {
    TREELET_MEAN,
    TREELET_DEVIATION,
    TREELET_RMS,
    TREELET_MINIMUM,
    TREELET_MAXIMUM,
    TREELET_RANGE,
    TREELET_CROSSINGS,
    TREELET_STEP,
    TREELET_FIRST_BAND
};

/* For each band-pass filter: its gain, and its feedback plus 2^15, in units of 2^-14. */
#define TREELET_BAND(gain, feedback) (gain) % 256, (gain) / 256, ((feedback) + 32768L) % 256, ((feedback) + 32768L) / 256
static const uint8_t treelet_bands[] TREELET_FLASH = {
    TREELET_BAND(549, 31518), TREELET_BAND(1057, 30065), TREELET_BAND(1953, 26666),
    TREELET_BAND(3277, 18536), TREELET_BAND(4280, 0), TREELET_BAND(3277, -18536),
};

/* Whether `statistic` is this one. It is false at compile time for one that the model does not use. */
#define TREELET_IS(name) (TREELET_USES(name) && statistic == (name))
#define TREELET_IS_BAND (TREELET_USES(TREELET_FIRST_BAND) && statistic >= TREELET_FIRST_BAND)

TREELET_INLINE int32_t treelet_held(int32_t x) {
    return treelet_held_within(x, TREELET_FIXED_MAX);
}

TREELET_INLINE uint64_t treelet_squares(const int32_t *sums) {
    return (uint64_t)(uint32_t)sums[1] << 32 | (uint32_t)sums[0];
}

/* Holds x within 18 bits, adds its square to the first two words, and gives it. */
TREELET_FOLDED int32_t treelet_add_square(int32_t *sums, int32_t x) {
    uint32_t low = (uint32_t)x * (uint32_t)x;
    if (treelet_magnitude(x) >> 16) {
        uint64_t square = treelet_squared(x = treelet_held(x));
        treelet_add(sums + 1, (uint32_t)(square >> 32));
        low = (uint32_t)square;
    }
    treelet_add(sums, low);
    if ((uint32_t)sums[0] < low) treelet_add(sums + 1, 1);
    return x;
}

/* One step of a band-pass filter. */
TREELET_OUTLINE void treelet_filter_level(int32_t *sums, int32_t level, const uint8_t *band) {
    int32_t x = treelet_held(level - sums[2]), y1 = sums[5], y2 = sums[6];
    int64_t sum = (int64_t)treelet_read(band, 2) * (x - sums[4] + 2 * y2) + ((int64_t)treelet_read(band + 2, 2) - 32768) * y1;
    sums[5] = treelet_add_square(sums, (int32_t)(sum >> 14) - y2);
    sums[6] = y1;
    sums[4] = sums[3];
    sums[3] = x;
}

/* Starts a window, whose first level must then be added too. The statistic has so many `words`. */
TREELET_INLINE void treelet_start_sums(int statistic, int words, int32_t *sums, int32_t first) {
    sums[0] = statistic >= TREELET_MINIMUM && statistic <= TREELET_RANGE ? first : 0;
    if (words > 1) sums[1] = sums[0];
    if (words > 2) sums[2] = first;
    if (words > 3) sums[3] = 0;
    if (words > 4) sums[4] = sums[5] = sums[6] = 0;
}

TREELET_INLINE void treelet_add_level(int statistic, int32_t *sums, int32_t level) {
    if (TREELET_IS(TREELET_MEAN)) {
        treelet_add(sums, (uint32_t)treelet_held(level));
    } else if (TREELET_IS(TREELET_RMS)) {
        treelet_add_square(sums, level);
    } else if (TREELET_IS(TREELET_DEVIATION) || TREELET_IS(TREELET_CROSSINGS)) {
        int32_t x = treelet_add_square(sums, level - sums[2]);
        treelet_add(sums + 3, (uint32_t)x);
    } else if (TREELET_IS(TREELET_MAXIMUM)) {
        if (level > sums[0]) sums[0] = level;
    } else if (TREELET_IS(TREELET_MINIMUM) || TREELET_IS(TREELET_RANGE)) {
        if (level < sums[0]) sums[0] = level;
        if (TREELET_IS(TREELET_RANGE) && level > sums[1]) sums[1] = level;
    } else if (TREELET_IS(TREELET_STEP)) {
        int32_t x = treelet_held(level - sums[2]);
        treelet_add(sums, treelet_magnitude(x - sums[1]));
        sums[1] = x;
    } else if (TREELET_IS_BAND) {
        treelet_filter_level(sums, level, treelet_bands + 4 * (statistic - TREELET_FIRST_BAND));
    }
}

/* The length times the root mean square about the mean, of values with these sums. */
TREELET_OUTLINE int32_t treelet_scaled_deviation(const treelet_model *m, const int32_t *sums, int32_t sum) {
    return (int32_t)treelet_sqrt(treelet_squares(sums) * TREELET_GET(m, window_length) - treelet_squared(sum));
}

/* The value for a whole window. */
TREELET_INLINE int32_t treelet_sums_value(const treelet_model *m, int statistic, const int32_t *sums) {
    if (TREELET_IS(TREELET_MINIMUM) || TREELET_IS(TREELET_MAXIMUM)) return treelet_held(sums[0]);
    if (TREELET_IS(TREELET_RANGE)) return treelet_held(sums[1] - sums[2]) - treelet_held(sums[0] - sums[2]);
    if (TREELET_IS(TREELET_DEVIATION)) return treelet_scaled_deviation(m, sums, sums[3]);
    if (TREELET_IS(TREELET_RMS) || TREELET_IS_BAND) return treelet_scaled_deviation(m, sums, 0);
    return sums[0];
}

/* Fills `row` with the features of a full ring. */
TREELET_INLINE void treelet_measure_basic(const treelet_model *m, const treelet_ring *ring, int32_t *row) {
    size_t length = (size_t)TREELET_GET(m, window_length), input, age;
    for (input = 0; input < TREELET_GET(m, inputs); input++) {
        const uint8_t *feature = TREELET_GET(m, features) + TREELET_FEATURE_SIZE * input;
        int statistic = TREELET_BYTE(feature);
        int32_t sums[7];
        treelet_start_sums(statistic, 7, sums, treelet_level_at(m, ring, feature + 1, 0));
        for (age = 0; age < length; age++) treelet_add_level(statistic, sums, treelet_level_at(m, ring, feature + 1, age));
        row[input] = treelet_sums_value(m, statistic, sums);
        if (TREELET_IS(TREELET_CROSSINGS)) {
            int was_above = 0 > sums[3];
            for (row[input] = 0, age = 0; age < length; age++) {
                int is_above = treelet_held(treelet_level_at(m, ring, feature + 1, age) - sums[2]) * (int32_t)length > sums[3];
                row[input] += is_above != was_above;
                was_above = is_above;
            }
        }
    }
}

#endif
