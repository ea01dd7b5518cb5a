#include <collectives/kernels.cu>
