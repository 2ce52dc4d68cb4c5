double sqrt(double value);
float sqrtf(float value);
