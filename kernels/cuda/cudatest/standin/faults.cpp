// Runs small kernels, of which most are wrong, and prints what the stand-in makes of each.
#include "hardware.h"

#include <stdio.h>

constexpr uint64_t base = 1 << 20;
constexpr Array<int> words{base, 64};

static void attempt(const char* name, Kernel kernel) {
  standin::Memory memory;
  memory.add(base, 256);
  const char* fault = standin::run(memory, kernel, nullptr, 2);
  printf("%s: %s\n", name, fault ? fault : "sound");
}

static int own() { return warp_in_grid() * 32 + lane(); }

int main() {
  attempt("index", [](const void*) { words.set(own() + 1, 0); });
  attempt("allocation", [](const void*) { Array<int>{base, 65}.set(own() + 1, 0); });
  attempt("alignment", [](const void*) { Array<double>{base + 4, 1}.set(0, 0); });
  attempt("unwritten", [](const void*) { words.get(own()); });
  attempt("warps", [](const void*) { words.set(lane(), 0); });
  attempt("lanes", [](const void*) { words.set(own(), 0), exchange(0, 1), words.get(own() ^ 1); });
  attempt("overwrite", [](const void*) { words.set(own(), 0), warp_sync(), words.get(own() ^ 1), exchange(0, 1), words.set(own(), 1); });
  attempt("exit", [](const void*) { lane() < 31 ? warp_sync() : void(); });
  attempt("masks", [](const void*) { exchange(0, 1 + lane() % 2); });
  attempt("synchronised", [](const void*) {
    words.set(own(), lane());
    warp_sync();
    if (words.get(own() ^ 5) != exchange(lane(), 5) || votes(lane() < 3) != 7) standin::fault("an exchange is wrong");
  });
}
