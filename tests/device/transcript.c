/* Loads each file in `files`, makes every call of the C runtime with it, and prints a line of the
 * outcomes. tests/loader.rs makes the same line with Rust.
 *
 * `files` is little-endian words. For each model: its size, its bytes, the input type, the fraction
 * bits, the number of rows, the values in a row, and the rows' values. */
#include <stdio.h>
#include <stdlib.h>

#include "status.h"

enum { CHANNELS = 3, LENGTH = 16, FEATURES = 128 };

static FILE *files;
static const size_t value_sizes[] = {4, 1, 2, 4};

/* Each array is allocated at its exact size, so that the sanitizer sees any access past its end. */
static void *take(size_t size) {
    void *bytes = malloc(size);
    if (fread(bytes, 1, size, files) != size) abort();
    return bytes;
}

static uint32_t take_word(void) {
    uint32_t word;
    if (fread(&word, 4, 1, files) != 1) abort();
    return word;
}

static void *take_row(enum treelet_type type, size_t count) {
    uint8_t *row = (uint8_t *)malloc(count * value_sizes[type]);
    size_t index;
    for (index = 0; index < count; index++) {
        uint32_t word = take_word();
        memcpy(row + index * value_sizes[type], &word, value_sizes[type]);
    }
    return row;
}

/* Prints an error, or else says that there is a result to print. */
static int is_ok(treelet_status status) {
    if (status != TREELET_OK) printf(" %s", status_name(status));
    return status == TREELET_OK;
}

static void print(uint32_t word) {
    printf(" %lx", (unsigned long)word);
}

static void print_answer(const treelet_model *model, const treelet_prediction *answer) {
    print(model->classes ? (uint32_t)answer->class_number : treelet_bits(answer->value));
}

static void print_digest(const float *chances, size_t classes) {
    uint32_t digest = 0;
    /* With no votes at all, a probability is NaN, whose sign may be either. */
    for (; classes > 0; classes--, chances++) digest = digest * 31 + (*chances == *chances ? treelet_bits(*chances) : 1);
    print(digest);
}

static void print_scored(int number, const treelet_score *score) {
    print(((score->value ^ score->value >> 16) * 31 + (uint32_t)score->input) << 8 | (uint32_t)number);
}

static void run(const treelet_model *model, enum treelet_type type, int8_t bits, size_t rows, size_t count) {
    size_t classes = model->classes, index;
    float *chances = (float *)malloc(classes * sizeof *chances);
    int32_t *features = (int32_t *)malloc(FEATURES * sizeof *features), fixed;
    treelet_stream streams[5];
    treelet_event_stream events;
    treelet_calibration calibration;
    void *samples[6];
    for (index = 0; index < 6; index++) samples[index] = malloc(CHANNELS * LENGTH * value_sizes[type]);
    for (index = 0; index < 5; index++) treelet_stream_init(streams + index, type, CHANNELS, LENGTH, samples[index], features, FEATURES);
    treelet_event_stream_init(&events, type, CHANNELS, LENGTH, samples[5], features, FEATURES);
    treelet_calibration_start(&calibration, 3);
    while (rows-- > 0) {
        void *row = take_row(type, count);
        treelet_prediction answer;
        uint8_t confidence;
        treelet_score score;
        uint32_t threshold;
        int number;
        if (is_ok(treelet_predict(model, type, row, count, &answer))) print_answer(model, &answer);
        if (is_ok(treelet_predict_fixed(model, type, row, count, bits, &fixed))) print((uint32_t)fixed);
        if (is_ok(treelet_predict_with_confidence(model, type, row, count, &number, &confidence))) print((uint32_t)number << 8 | confidence);
        if (is_ok(treelet_probabilities(model, type, row, count, chances, classes))) print_digest(chances, classes);
        if (is_ok(treelet_predict_with_score(model, type, row, count, &number, &score))) print_scored(number, &score);
        if (is_ok(treelet_predict_with_score(model, type, row, count, &number, &score))) {
            treelet_calibration_add(&calibration, score.value);
            if (is_ok(treelet_calibration_threshold(&calibration, &threshold) ? TREELET_OK : TREELET_WAITING)) print(threshold);
        }
        if (count == CHANNELS) {
            if (is_ok(treelet_stream_push(streams, model, row, &answer))) print_answer(model, &answer);
            if (is_ok(treelet_stream_push_fixed(streams + 1, model, row, bits, &fixed))) print((uint32_t)fixed);
            if (is_ok(treelet_stream_push_with_confidence(streams + 2, model, row, &number, &confidence))) print((uint32_t)number << 8 | confidence);
            if (is_ok(treelet_stream_push_with_probabilities(streams + 3, model, row, &number, chances, classes))) print_digest(chances, classes);
            if (is_ok(treelet_stream_push_with_score(streams + 4, model, row, &number, &score))) print_scored(number, &score);
            if (is_ok(treelet_event_stream_push(&events, model, row, &number))) print((uint32_t)number);
        }
        free(row);
    }
    for (index = 0; index < 6; index++) free(samples[index]);
    free(features);
    free(chances);
}

int main(void) {
    uint32_t size;
    files = fopen("files", "rb");
    while (fread(&size, 4, 1, files) == 1) {
        void *bytes = take(size);
        enum treelet_type type = (enum treelet_type)take_word();
        int8_t bits = (int8_t)treelet_signed(take_word());
        size_t rows = take_word(), count = take_word();
        treelet_model model;
        treelet_prediction answer;
        if (is_ok(treelet_load(&model, bytes, size))) {
            print(model.fingerprint);
            print(model.max_steps);
            run(&model, type, bits, rows, count);
        } else {
            if (treelet_predict(&model, type, NULL, count, &answer) != TREELET_ERROR_NOT_A_MODEL) abort();
            free(take(4 * rows * count));
        }
        putchar('\n');
        free(bytes);
    }
    return fclose(files);
}
