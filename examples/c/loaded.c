/* Classifies a flower with a model that is loaded at run time. docs/c.md says how to build it. */
#include <stdio.h>

#include "treelet.h"

int main(int count, char **arguments) {
    /* In firmware, these bytes lie in flash. */
    static uint8_t bytes[4096];
    const float flower[] = {6.1f, 2.8f, 4.7f, 1.2f};
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    treelet_model model;
    treelet_status status;
    uint8_t confidence;
    int species;

    if (!file) {
        fputs("name a model file of the iris data\n", stderr);
        return 2;
    }
    status = treelet_load(&model, bytes, fread(bytes, 1, sizeof bytes, file));
    fclose(file);
    if (status == TREELET_OK) status = treelet_predict_with_confidence(&model, TREELET_F32, flower, 4, &species, &confidence);
    if (status != TREELET_OK) {
        fprintf(stderr, "refused with status %d; treelet.h lists them\n", (int)status);
        return 1;
    }
    printf("class %d, with confidence %d of 255\n", species, confidence);
    return 0;
}
