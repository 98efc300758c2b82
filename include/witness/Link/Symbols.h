// The symbols that witnesses and derivatives have in object files.

#ifndef WITNESS_LINK_SYMBOLS_H
#define WITNESS_LINK_SYMBOLS_H

#include "absl/container/node_hash_map.h"
#include "witness/Link/SearchPath.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Mangler.h"

namespace witness {

/// A symbol says more than SIL does: the module and kind of each type in the
/// signature, and the protocol of each member. Those facts come from the other
/// symbols and the declarations on the search path. Where they are missing, the
/// status is FailedPrecondition and names the type.
class SymbolNamer {
public:
  explicit SymbolNamer(SearchPath &path) : path(path) {}

  /// `owner` is the module on the path that has the witness.
  absl::StatusOr<mangle::SymbolKey> keyOf(const Witness &witness,
                                          Provider &owner);

  /// Such as `6Curves4easeyS2fFWJrSpSr`.
  absl::StatusOr<std::string> witnessSymbol(const Witness &witness,
                                            Provider &owner);

  /// Such as `$s6Curves4easeyS2fFTJrSpSr`.
  absl::StatusOr<std::string> derivativeSymbol(const Witness &witness,
                                               Provider &owner,
                                               DerivativeKind kind);

private:
  class SignatureConverter;
  /// The types that symbols mention, by their name in SIL. None stands for a
  /// name that is several types.
  using Mentions =
      absl::flat_hash_map<TypeId, std::optional<mangle::SymbolType>>;

  void addMentions(NameId symbol, Mentions &mentions);
  const Mentions &mentionsIn(Provider &provider);

  SearchPath &path;
  Mangler mangler;
  Demangler demangler;
  absl::node_hash_map<Provider *, Mentions> mentionsByProvider;
};

/// The key of the witness that a symbol is, or is a derivative of.
WitnessKey toWitnessKey(Context &context, const mangle::SymbolKey &key);

} // namespace witness

#endif // WITNESS_LINK_SYMBOLS_H
