/* The calls for a loaded model that measures how far a row is from its training rows. */
#include "treelet.h"
#include "treelet_distance.h"

#define TREELET_SECTION_OF_DISTANCES 3u

/* The loader has checked that it ends within the file. */
static uint32_t treelet_next_varint(const uint8_t **at) {
    uint32_t number = 0, byte;
    unsigned shift = 0;
    do {
        byte = TREELET_BYTE((*at)++);
        number |= (byte & 0x7fu) << shift;
    } while (byte > 0x7fu && (shift += 7) < 32);
    return number;
}

const uint8_t *treelet_section_(const treelet_model *model, uint32_t wanted, size_t *size) {
    const uint8_t *at = model->sections, *found = NULL;
    uint32_t left = model->kind ? treelet_next_varint(&at) : 0u;
    for (; left > 0; left--) {
        uint32_t number = treelet_next_varint(&at);
        size_t length = (size_t)treelet_next_varint(&at);
        if (number == wanted) found = at, *size = length;
        at += length;
    }
    return found;
}

/* Finds the section, and checks that it is whole and reads only inputs that exist. */
static treelet_status treelet_find_distances(const treelet_model *model, const uint8_t **found) {
    size_t size = 0;
    const uint8_t *section, *term;
    uint32_t terms, region;
    if (!model->is_loaded) return TREELET_ERROR_NOT_A_MODEL;
    *found = section = treelet_section_(model, TREELET_SECTION_OF_DISTANCES, &size);
    if (!section) return TREELET_ERROR_WRONG_CALL;
    if (size < TREELET_DISTANCE_HEADER || model->classes == 0) return TREELET_ERROR_MALFORMED;
    terms = TREELET_BYTE(section);
    region = 3u + terms + TREELET_BYTE(section + 1) * (2u + (terms + 1u) / 2u);
    if (terms - 1u >= 128u || TREELET_BYTE(section + 2) == 0) return TREELET_ERROR_MALFORMED;
    if (size != TREELET_DISTANCE_HEADER + TREELET_DISTANCE_TERM * terms + TREELET_BYTE(section + 2) * region) return TREELET_ERROR_MALFORMED;
    for (term = section + TREELET_DISTANCE_HEADER; terms > 0; terms--, term += TREELET_DISTANCE_TERM) {
        if (treelet_read(term, 2) >= model->inputs) return TREELET_ERROR_MALFORMED;
    }
    return TREELET_BYTE(section) > TREELET_DISTANCE_ROOM ? TREELET_ERROR_UNSUPPORTED : TREELET_OK;
}

/* A function of its own, so that its stack is free again while the trees are walked. */
TREELET_OUTLINE void treelet_measure_distance(const treelet_model *model, const uint8_t *section, const void *row, treelet_score *score) {
    int32_t terms[TREELET_DISTANCE_ROOM], rest[TREELET_DISTANCE_ROOM];
    treelet_distance(model, section, TREELET_BYTE(section), 1, row, terms, rest, score);
}

treelet_status treelet_judge_(const treelet_model *model, const void *row, int *class_number, treelet_score *score) {
    const uint8_t *section;
    treelet_prediction answer;
    treelet_status status = treelet_find_distances(model, &section);
    if (status != TREELET_OK) return status;
    treelet_measure_distance(model, section, row, score);
    answer.class_number = (int)model->classes;
    if (score->value <= treelet_read(section + 5, 4)) treelet_answer_(model, row, &answer);
    *class_number = answer.class_number;
    return TREELET_OK;
}

treelet_status treelet_predict_with_score(const treelet_model *model, enum treelet_type type, const void *row, size_t count, int *class_number, treelet_score *score) {
    treelet_status status = treelet_accepts_row_(model, type, count, TREELET_SCORED);
    return status == TREELET_OK ? treelet_judge_(model, row, class_number, score) : status;
}

treelet_status treelet_threshold(const treelet_model *model, uint32_t *threshold, uint16_t *period) {
    const uint8_t *section;
    treelet_status status = treelet_find_distances(model, &section);
    if (status != TREELET_OK) return status;
    *period = (uint16_t)treelet_read(section + 3, 2);
    *threshold = treelet_read(section + 5, 4);
    return TREELET_OK;
}
