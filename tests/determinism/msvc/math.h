double sqrt(double value);
float sqrtf(float value);
float fabsf(float value);
