/* Classifies a flower in plain C. examples/README.md says how to make iris.h. */
#include <stdio.h>

#include "iris.h"

int main(void) {
    float flower[IRIS_INPUTS], chances[IRIS_CLASSES];
    int species;

    flower[IRIS_INPUT_SEPAL_LENGTH] = 6.1f;
    flower[IRIS_INPUT_SEPAL_WIDTH] = 2.8f;
    flower[IRIS_INPUT_PETAL_LENGTH] = 4.7f;
    flower[IRIS_INPUT_PETAL_WIDTH] = 1.2f;
    species = iris_predict(flower);
    iris_probabilities(flower, chances);
    printf("%s, with probability %.2f\n", iris_class_name(species), (double)chances[species]);
    return 0;
}
