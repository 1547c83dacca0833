/* Collects samples into windows, measures their features, and votes on the answers. */
#ifndef TREELET_WINDOW_H
#define TREELET_WINDOW_H

#include "treelet_input.h"

/* Room for a window of samples follows the ring. A loaded model's stream keeps it elsewhere. */
#ifndef TREELET_SAMPLES
#define TREELET_SAMPLES(ring) ((ring) + 1)
#endif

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

/* The square root, rounded down. */
static inline int32_t treelet_sqrt(uint64_t square) {
    uint64_t root = 0, bit;
    for (bit = UINT64_C(1) << 62; bit != 0; bit >>= 2) {
        uint64_t trial = root + bit;
        root >>= 1;
        if (square >= trial) {
            square -= trial;
            root += bit;
        }
    }
    return (int32_t)root;
}

static inline int32_t treelet_clamp(int32_t x) {
    return x > TREELET_FIXED_MAX ? TREELET_FIXED_MAX : x < -TREELET_FIXED_MAX ? -TREELET_FIXED_MAX : x;
}

/* A feature's signal in fixed point, `age` samples after the oldest: one channel, or the magnitude of several. */
static inline int32_t treelet_signal(const treelet_model *m, const treelet_ring *ring, const uint8_t *feature, size_t age) {
    size_t at = ring->next + age, length = (size_t)TREELET_GET(m, window_length);
    size_t sample = (at < length ? at : at - length) * TREELET_GET(m, channels);
    uint32_t limit = UINT32_C(0x1fffffff);
    uint64_t square = 0;
    int place;
    for (place = 2; place < TREELET_FEATURE_SIZE && TREELET_BYTE(feature + place) != TREELET_NO_CHANNEL; place++) {
        size_t index = sample + TREELET_BYTE(feature + place);
        int shift = treelet_read_signed_byte(feature + 1);
        int32_t x = TREELET_GET(m, sample_type) == TREELET_F32
                        ? treelet_float_fixed_within(treelet_float_at(TREELET_SAMPLES(ring), index), shift, limit)
                        : treelet_integer_fixed_within(treelet_integer_at(TREELET_GET(m, sample_type), TREELET_SAMPLES(ring), index), shift, limit);
        if (TREELET_BYTE(feature + 3) == TREELET_NO_CHANNEL) return x;
        square += (uint64_t)((int64_t)x * x);
    }
    return treelet_sqrt(square);
}

/* One feature of a full window. An average is left multiplied by the window's length. */
static inline int32_t treelet_measure(const treelet_model *m, const treelet_ring *ring, const uint8_t *feature) {
    size_t length = (size_t)TREELET_GET(m, window_length), age;
    int statistic = TREELET_BYTE(feature), side = -1;
    /* All but the mean, the RMS and the extremes measure from the first sample. */
    int32_t start = treelet_signal(m, ring, feature, 0);
    int32_t origin = statistic == TREELET_DEVIATION || statistic > TREELET_MAXIMUM ? start : 0;
    int32_t first = treelet_clamp(start - origin);
    /* The last two inputs and outputs of the band-pass filter. */
    int32_t x1 = first, x2 = first, y1 = 0, y2 = 0;
    int32_t sum = 0, steps = 0, least = first, most = first, crossings = -1;
    uint64_t squares = 0;
    for (age = 0; age < length; age++) {
        int32_t x = treelet_clamp(treelet_signal(m, ring, feature, age) - origin), y = x;
        if (statistic >= TREELET_FIRST_BAND && statistic < TREELET_STATISTICS) {
            const uint8_t *band = treelet_bands + 4 * (statistic - TREELET_FIRST_BAND);
            int64_t filtered = (int64_t)treelet_read(band, 2) * (x - x2 + 2 * y2) + ((int64_t)treelet_read(band + 2, 2) - 32768) * y1;
            y = treelet_clamp((int32_t)(filtered < 0 ? ~(~filtered >> 14) : filtered >> 14) - y2);
        }
        sum += x;
        steps += x > x1 ? x - x1 : x1 - x;
        squares += (uint64_t)((int64_t)y * y);
        if (x < least) least = x;
        if (x > most) most = x;
        x2 = x1, x1 = x, y2 = y1, y1 = y;
    }
    switch (statistic) {
    case TREELET_MEAN: return sum;
    case TREELET_DEVIATION: return treelet_sqrt(squares * length - (uint64_t)((int64_t)sum * sum));
    case TREELET_MINIMUM: return least;
    case TREELET_MAXIMUM: return most;
    case TREELET_RANGE: return most - least;
    case TREELET_CROSSINGS:
        for (age = 0; age < length; age++) {
            int above = treelet_clamp(treelet_signal(m, ring, feature, age) - origin) * (int32_t)length > sum;
            crossings += above != side;
            side = above;
        }
        return crossings;
    case TREELET_STEP: return steps;
    default: return treelet_sqrt(squares * length);
    }
}

TREELET_INLINE void treelet_copy_value(int type, void *to, size_t to_index, const void *from, size_t from_index) {
    switch (type) {
    case TREELET_F32: ((float *)to)[to_index] = ((const float *)from)[from_index]; break;
    case TREELET_U8: ((uint8_t *)to)[to_index] = ((const uint8_t *)from)[from_index]; break;
    case TREELET_I16: ((int16_t *)to)[to_index] = ((const int16_t *)from)[from_index]; break;
    case TREELET_I32: ((int32_t *)to)[to_index] = ((const int32_t *)from)[from_index]; break;
    }
}

/* Adds a sample. If it ends a window, fills `row` with the window's features and returns 1. */
TREELET_INLINE int treelet_push(const treelet_model *m, void *stream, const void *sample, int32_t *row) {
    treelet_ring *ring = (treelet_ring *)stream;
    int type = TREELET_GET(m, sample_type);
    size_t channels = TREELET_GET(m, channels), length = (size_t)TREELET_GET(m, window_length), index;
    for (index = 0; index < channels; index++) {
        treelet_copy_value(type, TREELET_SAMPLES(ring), ring->next * channels + index, sample, index);
        if ((type == TREELET_F32 && !treelet_float_is_known(treelet_float_at(sample, index))) ||
            treelet_is_marker(TREELET_GET(m, markers), TREELET_GET(m, sample_marker_count), type, sample, index)) {
            /* A missing value repeats the last one. If there is none, the sample is dropped. */
            size_t last = (ring->next ? ring->next : length) - 1u;
            if (ring->count == 0) return 0;
            treelet_copy_value(type, TREELET_SAMPLES(ring), ring->next * channels + index, TREELET_SAMPLES(ring), last * channels + index);
        }
    }
    if (++ring->next == length) ring->next = 0;
    if (ring->count < length) ring->count++;
    if (ring->wait > 0) ring->wait--;
    if (ring->wait > 0 || ring->count < length) return 0;
    ring->wait = TREELET_GET(m, hop);
    for (index = 0; index < TREELET_GET(m, inputs); index++) {
        row[index] = treelet_measure(m, ring, TREELET_GET(m, features) + TREELET_FEATURE_SIZE * index);
    }
    return 1;
}

/* Adds a class to the `count` latest, and gives the commonest of them; on a tie, the most recent. */
TREELET_INLINE int treelet_majority(const treelet_model *m, int *latest, int *count, int newest) {
    int winner = newest, most = 0, index, other;
    *count = *count < (int)TREELET_GET(m, vote) ? *count + 1 : (int)TREELET_GET(m, vote);
    /* Each class is carried one place back. A plain copy would become a call to memmove. */
    for (index = 0; index < *count; index++) {
        other = latest[index];
        latest[index] = newest;
        newest = other;
    }
    for (index = 0; index < *count; index++) {
        int votes = 0;
        for (other = 0; other < *count; other++) votes += latest[other] == latest[index];
        if (votes > most) most = votes, winner = latest[index];
    }
    return winner;
}

#endif
