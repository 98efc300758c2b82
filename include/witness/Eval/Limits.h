// What the interpreter may take. docs/gradcheck.md lists these for users.

#ifndef WITNESS_EVAL_LIMITS_H
#define WITNESS_EVAL_LIMITS_H

#include "witness/Support/Limits.h"

namespace witness::limits {

/// The defaults of RunOptions.
inline constexpr uint64_t runSteps = 40'000'000;
inline constexpr uint64_t runMemory = 1U << 30;
/// The bytes that an interpreter's translated code takes.
inline constexpr uint64_t codeSize = 1U << 30;
inline constexpr uint32_t callDepth = 100'000;
/// The most steps of one derivative's run in a gradient check.
inline constexpr uint64_t checkSteps = 200'000'000;
/// Bounds every recursion over a value, and the nesting of coroutines and
/// of the initializers of globals.
inline constexpr uint32_t valueDepth = 128;

} // namespace witness::limits

#endif // WITNESS_EVAL_LIMITS_H
