/* Tells when an event has started, when to answer for it, and when it is over.
 *
 * The envelope is how far a few channels lately lie from their running means. An event starts when it passes
 * the bar, which then moves up to twice the envelope. So the event starts anew each time that it doubles, and
 * the last start lies at the same place in a quiet event as in a loud one. */
#ifndef TREELET_TRIGGER_H
#define TREELET_TRIGGER_H

#include "treelet_base.h"

/* A generated header defines this as the number of channels that its own trigger watches. */
#ifndef TREELET_WATCHED
#define TREELET_WATCHED 4
#endif

/* All zeros is a trigger that has seen nothing. Its fields are private. */
typedef struct treelet_trigger {
    /* The bar is 0 only before the first sample. */
    uint32_t bar, envelope;
    /* Samples until the answer, and quiet samples until the event is over. */
    uint16_t wait, hold;
    int32_t means[TREELET_WATCHED];
} treelet_trigger;

/* Adds a sample's levels, and says whether an event is to be answered now. treelet's docs/format.md
 * explains the settings. */
TREELET_INLINE int treelet_push_trigger(treelet_trigger *trigger, const int32_t *levels, uint32_t threshold, uint16_t delay, uint16_t quiet, unsigned shift) {
    uint32_t envelope = trigger->envelope - (trigger->envelope >> shift);
    size_t channel;
    for (channel = 0; channel < TREELET_WATCHED; channel++) {
        int32_t level = levels[channel] >> 3, mean = trigger->bar ? trigger->means[channel] : level;
        trigger->means[channel] = mean + ((level - mean) >> shift);
        envelope += treelet_magnitude(level - mean) >> shift;
    }
    trigger->envelope = envelope;
    threshold |= 1u;
    if (trigger->bar == 0) trigger->bar = threshold;
    if (envelope > trigger->bar) {
        trigger->bar = envelope << 1;
        trigger->wait = delay;
        trigger->hold = quiet;
    } else if (trigger->wait > 0 || trigger->hold > 0) {
        if (envelope > threshold && envelope > trigger->bar >> 3) trigger->hold = quiet;
        else if (trigger->hold > 0) trigger->hold--;
        if (trigger->wait > 0) return --trigger->wait == 0;
    } else if (envelope <= threshold) {
        trigger->bar = threshold;
    } else if (envelope << 2 < trigger->bar) {
        /* The bar follows the envelope down, but keeps clear of what is left of it. */
        trigger->bar = envelope << 2;
    }
    return 0;
}

#ifdef TREELET_STORED
/* Puts the next level into the row of each signal. The rows are rings, and `next` is the oldest place. The
 * first levels stand for all that came before them. */
TREELET_INLINE void treelet_push_rings(const treelet_model *m, int32_t *next, TREELET_STORED *row, const TREELET_STORED *levels, size_t signals, int is_first) {
    size_t length = (size_t)TREELET_GET(m, window_length), first = (size_t)*next, end = is_first ? length : first + 1u, place;
    for (; signals > 0; signals--, levels++, row += length) {
        /* Through a volatile pointer, since the compiler would otherwise link the library's large memset. */
        for (place = first; place < end; place++) ((volatile TREELET_STORED *)row)[place] = *levels;
    }
    *next = end == length ? 0 : (int32_t)end;
}

TREELET_OUTLINE void treelet_reverse(TREELET_STORED *first, TREELET_STORED *end) {
    while (end - first > 1) {
        TREELET_STORED last = *--end;
        *end = *first;
        *first++ = last;
    }
}

/* Turns each ring until its oldest level is first. */
TREELET_INLINE void treelet_unroll(const treelet_model *m, int32_t *next, TREELET_STORED *row, size_t signals) {
    size_t length = (size_t)TREELET_GET(m, window_length);
    for (; signals > 0; signals--, row += length) {
        treelet_reverse(row, row + *next);
        treelet_reverse(row + *next, row + length);
        treelet_reverse(row, row + length);
    }
    *next = 0;
}
#endif

#endif
