// Explains the witness and derivative symbols that a linker complains of.

#ifndef WITNESS_LINK_EXPLAIN_H
#define WITNESS_LINK_EXPLAIN_H

#include "witness/Link/Describe.h"
#include "witness/Link/Symbols.h"

namespace witness {

struct Complaint {
  /// Points into the log.
  StringRef symbol;
  bool isDuplicate = false;
};

/// The witness and derivative symbols that a log of ld, gold, lld, Apple's
/// linker or a dynamic loader calls undefined or duplicate, each once. In a
/// text that has no such message, all that it mentions.
std::vector<Complaint> readLinkerLog(StringRef log);

struct Explanation {
  /// Such as `the reverse-mode witness of ease(_:) in Curves, wrt: t`.
  std::string meaning;
  std::vector<Provider *> clients;
  /// Those whose definition the clients can see.
  std::vector<Provider *> definers;
  std::vector<NearMiss> nearMisses;
  std::string advice;
};

class Explainer {
public:
  explicit Explainer(SearchPath &path) : path(path), namer(path) {}

  /// Fails if the symbol is not that of a witness or a derivative. It may have
  /// the underscore that Mach-O adds.
  absl::StatusOr<Explanation> explain(Complaint complaint);

private:
  absl::StatusOr<mangle::SymbolKey> readKey(StringRef &symbol);
  void findWitnessRoles(const mangle::SymbolKey &symbolKey,
                        const WitnessKey &key, Explanation &explanation);
  void findFunctionRoles(NameId symbol, Explanation &explanation);
  std::string describeMeaning(const mangle::SymbolKey &symbolKey,
                              const WitnessKey &key);
  std::string advise(const Explanation &explanation, Complaint complaint,
                     NameId original);

  SearchPath &path;
  SymbolNamer namer;
  Mangler mangler;
};

} // namespace witness

#endif // WITNESS_LINK_EXPLAIN_H
