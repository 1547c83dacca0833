/* What a stream keeps between samples: raw samples, levels or running sums, and the latest answers.
 * In each, all zeros is a stream that has seen nothing. */
#ifndef TREELET_WINDOW_H
#define TREELET_WINDOW_H

#include "treelet_signal.h"

TREELET_INLINE void treelet_copy_value(int type, void *to, size_t to_index, const void *from, size_t from_index) {
    switch (type) {
    case TREELET_F32: ((float *)to)[to_index] = ((const float *)from)[from_index]; break;
    case TREELET_U8: ((uint8_t *)to)[to_index] = ((const uint8_t *)from)[from_index]; break;
    case TREELET_I16: ((int16_t *)to)[to_index] = ((const int16_t *)from)[from_index]; break;
    case TREELET_I32: ((int32_t *)to)[to_index] = ((const int32_t *)from)[from_index]; break;
    }
}

TREELET_INLINE int treelet_is_missing(const treelet_model *m, const void *sample, size_t channel) {
    int type = TREELET_GET(m, sample_type);
    if (type == TREELET_F32 && !treelet_float_is_known(treelet_float_at(sample, channel))) return 1;
    return treelet_is_marker(TREELET_GET(m, markers), TREELET_GET(m, sample_marker_count), type, sample, channel);
}

/* Whether a stream takes this sample of so many channels. It starts with one that has no missing value. */
TREELET_INLINE int treelet_takes(const treelet_model *m, uint8_t *has_started, const void *sample, size_t channels) {
    if (!*has_started) {
        while (channels-- > 0) {
            if (treelet_is_missing(m, sample, channels)) return 0;
        }
        *has_started = 1;
    }
    return 1;
}

/* Adds a sample to a ring of them, and says whether it ends a window. With `fills_gaps`, a missing value
 * repeats the last one. If there is none, the sample is dropped. */
TREELET_INLINE int treelet_push_sample(const treelet_model *m, treelet_ring *ring, const void *sample, int fills_gaps) {
    int type = TREELET_GET(m, sample_type);
    size_t channels = TREELET_GET(m, channels), length = (size_t)TREELET_GET(m, window_length), index;
    for (index = 0; index < channels; index++) {
        treelet_copy_value(type, TREELET_SAMPLES(ring), ring->next * channels + index, sample, index);
        if (fills_gaps && treelet_is_missing(m, sample, index)) {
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
    return 1;
}

#ifdef TREELET_STORED
/* Adds the next level to the row of each signal, and says whether that ends a window. Each row holds `count`
 * levels. Below 0, that many samples must pass before the next window starts. */
TREELET_INLINE int treelet_push_levels(const treelet_model *m, int32_t *count, TREELET_STORED *row, const TREELET_STORED *levels, size_t signals) {
    int32_t length = (int32_t)TREELET_GET(m, window_length), hop = (int32_t)TREELET_GET(m, hop);
    int32_t kept = *count == length ? length - hop : 0, next = *count == length ? kept : *count, place;
    for (; signals > 0; signals--, levels++, row += length) {
        /* Through a volatile pointer, since the compiler would otherwise link the library's large memmove. */
        for (place = 0; place < kept; place++) ((volatile TREELET_STORED *)row)[place] = row[place + hop];
        if (next >= 0) row[next] = *levels;
    }
    return (*count = next + 1) == length;
}
#endif

/* Running sums have a set for each of the `open` windows, which have started and not ended. */
typedef struct treelet_clock {
    /* Samples since the newest window started, up to the hop. */
    uint32_t phase;
    /* The set of the oldest window, which the next one takes over, and how many have started. */
    uint16_t oldest, started;
} treelet_clock;

/* After the oldest set has been started anew, which it must be if the phase is 0. */
TREELET_INLINE void treelet_count_start(treelet_clock *clock, unsigned open) {
    clock->oldest = (uint16_t)(clock->oldest + 1u < open ? clock->oldest + 1u : 0u);
    if (clock->started < open) clock->started++;
}

/* After a sample has been added to every set. Says whether it ends the oldest window. */
TREELET_INLINE int treelet_count_sample(const treelet_model *m, treelet_clock *clock, unsigned open) {
    uint32_t phase = clock->phase + 1u;
    clock->phase = phase == TREELET_GET(m, hop) ? 0u : phase;
    return phase == TREELET_GET(m, window_length) - (open - 1u) * TREELET_GET(m, hop) && clock->started == open;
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
