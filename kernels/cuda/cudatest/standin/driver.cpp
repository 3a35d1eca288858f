// A stand-in for libcuda.so.1 that runs the kernels' source on the CPU. It is compiled against the real
// cuda.h, so its symbols and types are the driver's, and it refuses what the driver's manual forbids.
//
//   STANDIN_CARDS    the cards, as capability:MiB; the default is 9.0:20,8.0:20
//   STANDIN_VERSION  the CUDA version that it supports; the default is 12000
//   STANDIN_WRONG    if set, its exponentials are 1 % off
//   STANDIN_FAULT    the number of the launch that fails
#include "hardware.h"

#include <cuda.h>
#include <stdio.h>

#include <deque>
#include <mutex>
#include <string>

#include "../../src/kernels.cu"

struct CUfunc_st {
  CUcontext context;
  Kernel kernel;
  unsigned most_threads;
};

struct CUmod_st {
  CUcontext context;
  std::string ptx;
};

// A card and its primary context.
struct CUctx_st {
  int major, minor;
  size_t total, used;
  standin::Memory memory;
  // A fault is noticed only by a call that waits for the card. From then on every call fails.
  bool faulted, noticed;
};

namespace {

std::mutex calls;
std::deque<CUctx_st> cards;
bool initialised;
thread_local CUcontext current;
uint64_t next_address = 0xd000000000000000;
const char* last_fault = "unspecified launch failure";
long long launches, widest;

long long setting(const char* name, long long otherwise) { return getenv(name) ? atoll(getenv(name)) : otherwise; }

CUresult wait() {
  current->noticed = current->faulted;
  return current->faulted ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

// number_after reads the number that follows the first mark from a place on.
double number_after(const std::string& text, const std::string& mark, size_t from = 0) {
  const size_t at = text.find(mark, from);
  return at == text.npos ? NAN : atof(text.c_str() + at + mark.size());
}

} // namespace

#define REQUIRE(condition, error) \
  if (!(condition)) return CUDA_ERROR_##error
#define STARTED                 \
  std::lock_guard lock(calls); \
  REQUIRE(initialised, NOT_INITIALIZED)
#define ON_DEVICE(device) \
  STARTED;                \
  REQUIRE(device >= 0 && size_t(device) < cards.size(), INVALID_DEVICE)
#define IN_CONTEXT                   \
  STARTED;                           \
  REQUIRE(current, INVALID_CONTEXT); \
  REQUIRE(!current->noticed, LAUNCH_FAILED)

CUresult cuDriverGetVersion(int* version) {
  *version = setting("STANDIN_VERSION", 12000);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : nullptr;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_LAUNCH_FAILED ? last_fault : nullptr;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned flags) {
  std::lock_guard lock(calls);
  REQUIRE(flags == 0, INVALID_VALUE);
  const char* list = getenv("STANDIN_CARDS") ? getenv("STANDIN_CARDS") : "9.0:20,8.0:20";
  for (int major, minor, size, n; !initialised && sscanf(list, "%d.%d:%d%n", &major, &minor, &size, &n) == 3; list += n + (list[n] == ',')) {
    cards.push_back({major, minor, size_t(size) << 20});
  }
  REQUIRE(!cards.empty(), NO_DEVICE);
  standin::warp.exp2_error = getenv("STANDIN_WRONG") ? 1.01f : 1;
  initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  STARTED;
  *count = cards.size();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  ON_DEVICE(ordinal);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  ON_DEVICE(device);
  memset(name, '?', size);
  snprintf(name, size, "Stand-in");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  ON_DEVICE(device);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: *value = 1000000; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 1; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = cards[device].major; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = cards[device].minor; break;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  ON_DEVICE(device);
  *bytes = cards[device].total;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ON_DEVICE(device);
  *context = &cards[device];
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  STARTED;
  current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  IN_CONTEXT;
  return wait();
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  IN_CONTEXT;
  const std::string ptx = (const char*)image;
  const size_t last = ptx.find_last_not_of('\n');
  REQUIRE(last != ptx.npos && ptx[last] == '}', INVALID_PTX);
  // PTX 8.n came with CUDA 12.n.
  REQUIRE(round(100 * number_after(ptx, "\n.version ")) + 11200 <= setting("STANDIN_VERSION", 12000), UNSUPPORTED_PTX_VERSION);
  REQUIRE(number_after(ptx, "\n.target sm_") <= 10 * current->major + current->minor, INVALID_PTX);
  *module = new CUmod_st{current, ptx};
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  IN_CONTEXT;
  REQUIRE(module && module->context == current, INVALID_HANDLE);
  const size_t entry = module->ptx.find(std::string(".visible .entry ") + name + "(");
  REQUIRE(entry != std::string::npos, NOT_FOUND);
  REQUIRE(number_after(module->ptx, "_param_0[", entry) == sizeof(Launch), INVALID_PTX);
  for (const auto& [known, kernel] : kernels) {
    if (strcmp(known, name) == 0) {
      *function = new CUfunc_st{current, kernel, unsigned(number_after(module->ptx, ".maxntid ", entry))};
      return CUDA_SUCCESS;
    }
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  IN_CONTEXT;
  *free = current->total - current->used, *total = current->total;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  IN_CONTEXT;
  REQUIRE(size > 0, INVALID_VALUE);
  REQUIRE(size <= current->total - current->used, OUT_OF_MEMORY);
  current->used += size;
  current->memory.add(*address = next_address, size);
  next_address += (size + 4096) / 256 * 256;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  IN_CONTEXT;
  REQUIRE(current->memory.allocations.count(address), INVALID_VALUE);
  current->used -= current->memory.allocations[address].size;
  current->memory.remove(address);
  return wait();
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  IN_CONTEXT;
  const standin::Allocation* a = current->memory.find(to, size);
  REQUIRE(a && from, INVALID_VALUE);
  memcpy(a->bytes + (to - a->address), from, size);
  for (size_t at = to - a->address, end = at + size; at < end; at += 4) a->uses[at / 4].written = standin::by_host;
  return wait();
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  IN_CONTEXT;
  const standin::Allocation* a = current->memory.find(from, size);
  REQUIRE(a && to, INVALID_VALUE);
  for (size_t at = from - a->address, end = at + size; at < end && !current->faulted; at += 4) {
    if (a->uses[at / 4].written == standin::never) current->faulted = true, last_fault = "a word is fetched that nothing wrote";
  }
  memcpy(to, a->bytes + (from - a->address), size);
  return wait();
}

CUresult cuLaunchKernel(CUfunction f, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned shared, CUstream stream, void** parameters, void** extra) {
  IN_CONTEXT;
  REQUIRE(f && f->context == current && !stream, INVALID_HANDLE);
  REQUIRE(grid_x >= 1 && grid_x <= INT32_MAX && parameters && !extra, INVALID_VALUE);
  // Beyond the driver's limits, these are what hardware.cuh takes for granted.
  REQUIRE(grid_y == 1 && grid_z == 1 && block_x == f->most_threads && block_y == 1 && block_z == 1 && shared == 0, INVALID_VALUE);
  if (current->faulted) return CUDA_SUCCESS;
  const Launch launch = *(const Launch*)parameters[0];
  widest = std::max<long long>(widest, launch.count);
  const char* fault = standin::run(current->memory, f->kernel, &launch, grid_x * (long long)block_x / 32);
  if (fault) last_fault = fault;
  current->faulted = ++launches == setting("STANDIN_FAULT", 0) || fault;
  return CUDA_SUCCESS;
}

// standin_counts gives the fields of cudatest.Counts, and starts them afresh.
extern "C" void standin_counts(long long* counts) {
  std::lock_guard lock(calls);
  counts[0] = standin::warp.exponentials, counts[1] = launches, counts[2] = widest, counts[3] = 0;
  for (const CUctx_st& card : cards) counts[3] += card.used;
  standin::warp.exponentials = launches = widest = 0;
}
