// The module that both halves of the benchmark build, and the half in C.

#ifndef WITNESS_BENCHMARKS_WORKLOAD_H
#define WITNESS_BENCHMARKS_WORKLOAD_H

#include "witness-c/Witness.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Combines the last value with an earlier one.
struct Step {
  const char *operation;
  uint32_t other;
};

/// A function of Floats with its two derivatives and its witness.
struct Entry {
  const char *name, *jvp, *vjp;
  uint32_t numParameters;
  /// The witness selects so many of the first parameters.
  uint32_t numSelected;
  uint32_t numSteps;
  struct Step steps[16];
};

WitnessModule *buildInC(WitnessContext *context, const struct Entry *entries,
                        size_t count, WitnessStatus *status);

/// Opens the file, and returns how many of the entries' witnesses it finds.
size_t lookUpInC(WitnessContext *context, const char *path,
                 const struct Entry *entries, size_t count,
                 WitnessStatus *status);

#ifdef __cplusplus
}
#endif

#endif // WITNESS_BENCHMARKS_WORKLOAD_H
