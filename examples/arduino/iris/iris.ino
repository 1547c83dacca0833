// Reads four measurements from the serial port, as in "6.1 2.8 4.7 1.2", and names the flower.
// examples/README.md says how to make iris.h.
#include "iris.h"

void setup() {
  Serial.begin(9600);
}

void loop() {
  if (!Serial.available()) return;
  if (isspace(Serial.peek())) {
    Serial.read();
    return;
  }
  float flower[IRIS_INPUTS];
  for (float &measurement : flower) measurement = Serial.parseFloat();
  Serial.println(iris_class_name(iris_predict(flower)));
}
