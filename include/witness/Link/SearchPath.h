// A set of modules in which to look up witnesses, functions and types.

#ifndef WITNESS_LINK_SEARCHPATH_H
#define WITNESS_LINK_SEARCHPATH_H

#include "witness/IR/TypeSystem/TypeSystem.h"
#include "witness/Link/Provider.h"
#include "llvm/Support/FileSystem/UniqueID.h"

#include <deque>
#include <set>

namespace witness {

/// Something that was looked up, and the module that provides it.
template <typename T>
struct Found {
  const T &operator*() const { return item; }
  const T *operator->() const { return &item; }

  T item;
  Provider *provider;
};

/// Asks for a witness that covers some parameters. What is left out matches
/// anything.
struct WitnessQuery {
  NameId original;
  std::optional<DifferentiabilityKind> kind;
  IndexSubsetId parameters;
  IndexSubsetId results;
  /// An id that names nothing asks for a witness without a signature.
  std::optional<TypeId> signature;
  bool needsDefinition = false;
};

/// Where several modules have an answer, a definition wins over a copy, a copy
/// over a declaration, and then the first module that was added. A lookup for a
/// `client` finds only what that file may refer to, and its own definition
/// first.
///
/// Faults in a file are reported to the diagnostics; see Provider. Not for use
/// from several threads at once, since lookups decode into the context.
class SearchPath {
public:
  SearchPath(Context &context, Diagnostics &diagnostics,
             ParseOptions options = {})
      : context(context), diagnostics(diagnostics), options(options) {}

  /// Borrows a module of the same context.
  Provider &add(const Module &module, StringRef file = "<memory>");
  /// Text or binary.
  Provider &add(std::unique_ptr<llvm::MemoryBuffer> buffer);
  /// Adds a file, or the `.sil` and `.wmod` files in a folder. It leaves out
  /// those that it has, and those in `except`. Fails if one cannot be opened.
  absl::Status addPath(StringRef path, ArrayRef<std::string> except = {});

  /// Keys that are only spelled differently are equal.
  std::optional<Found<Witness>> findWitness(const WitnessKey &key,
                                            Provider *client = nullptr);
  /// The witness with those very parameters, or else with the fewest more.
  std::optional<Found<Witness>> findCovering(const WitnessQuery &query,
                                             Provider *client = nullptr);
  /// The same among `candidates`, which are witnesses of the query's original.
  std::optional<Found<Witness>>
  chooseCovering(const WitnessQuery &query, ArrayRef<Found<Witness>> candidates,
                 Provider *client = nullptr);
  /// Every witness of an original, be it a declaration or private.
  std::vector<Found<Witness>> findWitnesses(NameId original);

  std::optional<Found<Function>> findFunction(NameId symbol,
                                              Provider *client = nullptr);

  /// Whether a witness of the key's original has that key, however spelled.
  bool hasKey(const Witness &witness, const WitnessKey &key);

  /// For `VerifyOptions::imports` and `TypeSystem`. This reads the declarations
  /// and tables of all modules.
  std::vector<const Module *> typeInformation();
  /// The types of all modules. It lasts until another is added.
  TypeSystem &typeSystem();

  std::deque<Provider> &providers() { return all; }

  /// The witnesses that Swift's standard library exports. They have keys, but
  /// no types or derivatives, so the lookups above do not search them.
  Provider &standardLibrary();

  Context &context;

private:
  bool hasSignature(const Witness &witness, TypeId signature);

  Diagnostics &diagnostics;
  ParseOptions options;
  std::deque<Provider> all;
  std::set<llvm::sys::fs::UniqueID> files;
  std::optional<TypeSystem> types;
  std::optional<Module> standardModule;
  std::optional<Provider> standard;
};

} // namespace witness

#endif // WITNESS_LINK_SEARCHPATH_H
