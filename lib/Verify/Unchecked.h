// Sums up what the text does not decide, as one warning.

#ifndef WITNESS_LIB_VERIFY_UNCHECKED_H
#define WITNESS_LIB_VERIFY_UNCHECKED_H

#include "witness/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

namespace witness {

/// It holds no types, so that those of several contexts can be joined.
class Unchecked {
public:
  enum class Cause : uint8_t { Undeclared, Ambiguous, Opaque, Declared };

  /// Counts a pair of derivatives, about which `type` leaves doubt.
  void add(Location location, StringRef type, Cause cause);
  /// Adds what was found in later items.
  void append(const Unchecked &later);

  void report(Diagnostics &diagnostics, Severity severity) const;

private:
  void addType(StringRef type, Cause cause);

  size_t count = 0;
  Location first;
  std::vector<std::pair<std::string, Cause>> types;
  llvm::StringSet<> seen;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_UNCHECKED_H
