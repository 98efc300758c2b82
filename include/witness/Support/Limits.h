// The sizes past which input is refused. docs/limits.md lists them for users.

#ifndef WITNESS_SUPPORT_LIMITS_H
#define WITNESS_SUPPORT_LIMITS_H

#include <cstdint>

namespace witness::limits {

/// Bounds every recursion over a type.
inline constexpr uint32_t typeDepth = 512;
/// The nodes of a type when it is written out. Stored and computed types share
/// subtrees, so depth alone would allow an exponential size.
inline constexpr uint32_t typeSize = 1U << 22;
inline constexpr uint32_t declarationDepth = 128;
/// In a longer signature, requirements that others imply are not looked for.
inline constexpr uint32_t minimizedRequirements = 64;
inline constexpr uint32_t instructionResults = UINT16_MAX;
/// Applies to text and binary alike: FlatBuffers offsets are 31 bits wide.
inline constexpr uint64_t fileSize = (1U << 31) - 1;
/// The scalars and pointers in one lowered value, and the bytes of LLVM IR.
inline constexpr uint32_t loweredScalars = 4096;
inline constexpr uint32_t loweredSize = 1U << 29;
/// Work stops at `errorsCollected`; the first `errorsShown` are printed.
inline constexpr uint32_t errorsCollected = 1000;
inline constexpr uint32_t errorsShown = 100;
/// The bytes of a message that are shown.
inline constexpr uint32_t messageLength = 2000;

} // namespace witness::limits

#endif // WITNESS_SUPPORT_LIMITS_H
