// The entry point of the libFuzzer program for WITNESS_FUZZ_TARGET.

#include "Targets.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  witness::fuzz::WITNESS_FUZZ_TARGET({data, size});
  return 0;
}
