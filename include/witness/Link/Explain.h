// Explains the witness and derivative symbols that a linker complains of.

#ifndef WITNESS_LINK_EXPLAIN_H
#define WITNESS_LINK_EXPLAIN_H

#include "witness/Link/Describe.h"
#include "witness/Link/Symbols.h"
#include "llvm/ADT/StringMap.h"

namespace witness {

struct Subject;

struct Complaint {
  /// Points into the log. Apple's linker gives the demangled text.
  StringRef symbol;
  bool isDuplicate = false;
};

/// The witnesses, derivatives and thunks of them that the log of a linker or a
/// dynamic loader calls undefined or duplicate, each once. In a text that has
/// no such message, all that it mentions.
std::vector<Complaint> readLinkerLog(StringRef log);

struct Explanation {
  /// Such as `the reverse-mode witness of ease(_:) in Curves, wrt: t`.
  std::string meaning;
  std::vector<Provider *> clients;
  /// Those whose definition the clients can see.
  std::vector<Provider *> definers;
  std::vector<NearMiss> nearMisses;
  std::string advice;
  /// Dispatch thunks and method descriptors are made from SIL, but not in it.
  bool appearsInSil = true;
};

class Explainer {
public:
  explicit Explainer(SearchPath &path) : path(path), namer(path) {}

  /// Fails if the symbol has nothing to do with derivatives. It may be
  /// demangled, or have the prefix that Mach-O or a DLL's import adds.
  absl::StatusOr<Explanation> explain(Complaint complaint);

private:
  StringRef findSymbol(StringRef text);
  absl::StatusOr<Subject> read(StringRef &symbol);
  WitnessKey keyOf(const Subject &subject);
  void findWitnessRoles(const mangle::SymbolKey &symbolKey,
                        const WitnessKey &key, Explanation &explanation);
  void findFunctionRoles(Complaint complaint, Explanation &explanation);
  std::string describeMeaning(const Subject &subject, const WitnessKey &key);
  std::string advise(const Explanation &explanation, Complaint complaint,
                     NameId original);

  SearchPath &path;
  SymbolNamer namer;
  /// Made for the first demangled name. None stands for several symbols.
  std::optional<llvm::StringMap<NameId>> symbolsByText;
};

} // namespace witness

#endif // WITNESS_LINK_EXPLAIN_H
