// The linkage of functions, globals and witnesses.

#ifndef WITNESS_IR_LINKAGE_H
#define WITNESS_IR_LINKAGE_H

#include "witness/Support/LLVM.h"

#include <optional>

namespace witness {

/// Stored modules hold these numbers: only ever append.
enum class Linkage : uint8_t {
  /// None is written: public for a definition, else public_external.
  Default,
  Public,
  NonAbi,
  Package,
  PackageNonAbi,
  Hidden,
  Shared,
  Private,
  PublicExternal,
  PackageExternal,
  HiddenExternal,
  SharedExternal,
  PrivateExternal,
};
inline constexpr Linkage lastLinkage = Linkage::PrivateExternal;

StringRef spell(Linkage linkage);
std::optional<Linkage> parseLinkage(StringRef spelling);

inline Linkage resolveDefault(Linkage linkage, bool isDefinition) {
  if (linkage != Linkage::Default)
    return linkage;
  return isDefinition ? Linkage::Public : Linkage::PublicExternal;
}

inline bool isExternal(Linkage linkage) {
  using enum Linkage;
  return linkage == PublicExternal || linkage == PackageExternal ||
         linkage == HiddenExternal || linkage == SharedExternal ||
         linkage == PrivateExternal;
}

} // namespace witness

#endif // WITNESS_IR_LINKAGE_H
