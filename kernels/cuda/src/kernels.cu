// All the device code. "make ptx" compiles it to kernels.ptx, and the stand-in driver compiles it as C++.
#ifdef __CUDACC__
#include "hardware.cuh"
#endif

#include "launch.cuh"
#include "neuron.cuh"
#include "fitness.cuh"
#include "swarm.cuh"
#include "descent.cuh"
#include "relax.cuh"
