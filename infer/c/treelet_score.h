/* A row's score, which says how far it is from the training rows, and a way to find a threshold for it on
 * the device. */
#ifndef TREELET_SCORE_H
#define TREELET_SCORE_H

#include "treelet_base.h"

typedef struct treelet_score {
    /* It grows with the distance. Above the model's threshold, the answer is `anomaly` or `unknown`. */
    uint32_t value;
    /* The input that is most off. In a model of windows, it is the number of a feature. */
    size_t input;
} treelet_score;

#define TREELET_KEPT_SCORES 16

/* Collects normal scores, and gives the threshold that one in `period` of them is above. There is a
 * threshold after about `period` scores. It gets better up to 16 times as many. Its fields are private. */
typedef struct treelet_calibration {
    uint16_t period, seen;
    /* The threshold's place among the highest scores, from 1. Those are in descending order. */
    uint8_t rank;
    uint32_t highest[TREELET_KEPT_SCORES];
} treelet_calibration;

/* Starts anew, for one false alarm in `period` normal rows or windows: 100 is 1%. */
static inline void treelet_calibration_start(treelet_calibration *calibration, uint16_t period) {
    size_t place;
    calibration->period = period;
    /* The next row is as likely to be the highest as any before it, so it counts too. */
    calibration->seen = 1;
    calibration->rank = 0;
    /* Through a volatile pointer, since the compiler would otherwise link the library's large memset. */
    for (place = 0; place < TREELET_KEPT_SCORES; place++) ((volatile uint32_t *)calibration->highest)[place] = 0;
}

/* Adds the value of a normal row's score. It returns 1 once it has all the scores that it can use. */
static inline int treelet_calibration_add(treelet_calibration *calibration, uint32_t score) {
    size_t place;
    if (calibration->rank == TREELET_KEPT_SCORES) return 1;
    for (place = 0; place < TREELET_KEPT_SCORES; place++) {
        uint32_t kept = calibration->highest[place];
        if (score > kept) calibration->highest[place] = score, score = kept;
    }
    if (++calibration->seen >= calibration->period) calibration->seen = 0, calibration->rank++;
    return calibration->rank == TREELET_KEPT_SCORES;
}

/* If there are scores enough, sets `threshold` and returns 1. A score above that is an alarm. */
static inline int treelet_calibration_threshold(const treelet_calibration *calibration, uint32_t *threshold) {
    if (calibration->rank > 0) *threshold = calibration->highest[calibration->rank - 1];
    return calibration->rank > 0;
}

#endif
