/* Gives each sample on standard input to the header m.h and to the loaded m.bin. Prints their answers, and
 * fails if they differ. */
#include <stdio.h>

#include "m.h"
#include "treelet.h"

int main(void) {
    static uint8_t file[4096];
    static int16_t samples[MODEL_WINDOW];
    static int32_t features[128];
    static model_stream generated;
    treelet_model model;
    treelet_stream loaded;
    short sample;
    FILE *source = fopen("m.bin", "rb");
    size_t size = fread(file, 1, sizeof file, source);
    fclose(source);
    if (treelet_load(&model, file, size) != TREELET_OK) return 1;
    treelet_stream_init(&loaded, TREELET_I16, 1, MODEL_WINDOW, samples, features, 128);
    while (scanf("%hd", &sample) == 1) {
        treelet_prediction answer;
        float value = 0;
        int ends = model_stream_push(&generated, &sample, &value);
        if (ends != (treelet_stream_push(&loaded, &model, &sample, &answer) == TREELET_OK)) return 2;
        if (ends && value != answer.value) return 3;
        if (ends) printf("%.9g\n", value);
    }
    return 0;
}
