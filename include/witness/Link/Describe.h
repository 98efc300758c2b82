// What there is to say about a witness, in the terms of Swift source.

#ifndef WITNESS_LINK_DESCRIBE_H
#define WITNESS_LINK_DESCRIBE_H

#include "witness/Link/SearchPath.h"

namespace witness {

/// Where a JVP or a VJP comes from.
enum class DerivativeOrigin : uint8_t {
  Absent,
  Registered,
  Generated,
  /// It does nothing but trap.
  Stub,
  /// Generated or a stub: the module lacks the body that would tell.
  Unknown,
};
StringRef spell(DerivativeOrigin origin);

DerivativeOrigin originOf(const Witness &witness, DerivativeKind kind,
                          Provider &owner);

/// `parameterNames` of the original, or of its derivatives if only they have a
/// body.
SmallVector<std::string> parameterNames(const Witness &witness,
                                        Provider &owner);

/// Such as `x, self`. A parameter that has no name goes by its index.
std::string describeIndices(ArrayRef<uint32_t> indices,
                            ArrayRef<std::string> names = {});
/// The same for a symbol's mask, such as `SU`.
std::string describeMask(StringRef mask, ArrayRef<std::string> names = {});

/// Such as `wrt: x, self`, followed by the results, kind and signature unless
/// they are the usual ones.
std::string describe(const Context &context, const Configuration &configuration,
                     ArrayRef<std::string> names);
std::string describe(const Witness &witness, Provider &owner);

/// Such as `Curves (curves.sil)`.
std::string describe(Provider &provider);

/// A definition that a file might have meant, and why it does not do.
struct NearMiss {
  Found<Witness> witness;
  std::string reason;
  /// Then it is only not visible.
  bool hasSameKey;
};

/// The closest definitions of the key's original on the path and in the
/// standard library, best first, for a key that `client` finds no definition
/// of.
std::vector<NearMiss> findNearMisses(const WitnessKey &key, Provider *client,
                                     SearchPath &path);

} // namespace witness

#endif // WITNESS_LINK_DESCRIBE_H
