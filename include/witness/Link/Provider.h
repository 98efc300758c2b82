// One module that others may use, read only as far as the questions need.

#ifndef WITNESS_LINK_PROVIDER_H
#define WITNESS_LINK_PROVIDER_H

#include "witness/Binary/Binary.h"
#include "witness/Text/Parser.h"

namespace witness {

/// Who may refer to a definition.
enum class Visibility : uint8_t { File, SwiftModule, Everyone };
Visibility visibilityOf(Linkage linkage);

/// The Swift module that a file's own definitions name, if any do. Copies and
/// derivatives do not count, since they may carry another module's name.
NameId inferSwiftModule(const Module &module);

/// Syntax errors and damage are reported to the diagnostics, which must outlive
/// the provider. What cannot be read then looks absent.
class Provider {
public:
  /// Borrows the module, whose witnesses must no longer change. `file` is what
  /// messages call it.
  Provider(const Module &module, StringRef file);
  /// Parses a text at once, and only opens a stored module.
  Provider(Context &context, std::unique_ptr<llvm::MemoryBuffer> buffer,
           Diagnostics &diagnostics, const ParseOptions &options = {});

  /// These two read all of a stored module; the second only if it has no name.
  const Module &module();
  /// The name that the module was given, or else the one that it implies.
  /// A text may have neither, and then the id names nothing.
  NameId swiftModule();
  void setSwiftModule(NameId name) {
    knownName = name;
    if (owned.module)
      owned.module->name = name;
  }
  /// The Swift module, or else the file.
  StringRef shortName() {
    return swiftModule() ? context[swiftModule()] : StringRef(file);
  }

  Stage stage() { return header().stage; }

  /// A module with at least the declarations, tables and functions' types. It
  /// is always the same one.
  const Module &typeInformation();

  /// Declarations too, in the module's order.
  std::vector<Witness> findWitnesses(NameId original);
  std::optional<Function> findFunction(NameId symbol);

  struct Parameters {
    SmallVector<std::string> names;
    bool areFromBody = false;
  };
  /// What a function's symbol and body call its parameters. It need not be
  /// here.
  Parameters parametersOf(const FunctionRef &function);

  /// Whether this file may refer to a definition in `owner`.
  bool canSee(Provider &owner, Linkage linkage);

  /// Gives up the module, which must not be a borrowed one.
  ParsedModule take() &&;

  Context &context;
  const std::string file;

private:
  template <typename T>
  T orReport(absl::StatusOr<T> read);
  const Module &header();

  Diagnostics *diagnostics = nullptr;
  unsigned threads = 1;
  std::optional<StoredModule> stored;
  ParsedModule owned;
  std::unique_ptr<Module> types, storedHeader;
  const Module *whole = nullptr;
  std::optional<NameId> knownName;
  absl::flat_hash_map<NameId, SmallVector<WitnessId, 2>> witnessesByOriginal;
  /// Only of long functions, which many witnesses may ask about.
  absl::flat_hash_map<NameId, Parameters> knownParameters;
};

} // namespace witness

#endif // WITNESS_LINK_PROVIDER_H
