// Stores modules in the keyed binary format, and reads them back whole or in
// part. docs/binary-format.md specifies the format.

#ifndef WITNESS_BINARY_BINARY_H
#define WITNESS_BINARY_BINARY_H

#include "absl/status/statusor.h"
#include "witness/IR/Module.h"
#include "llvm/ADT/FunctionExtras.h"

namespace witness {

/// The format that is written, and the oldest that is read.
inline constexpr uint32_t binaryVersion = 1;
inline constexpr uint32_t oldestBinaryVersion = 1;

/// Whether the bytes start like a stored module, even a cut one.
bool isBinaryModule(StringRef bytes);

/// Equal modules give equal bytes. Fails, with nothing written, only if the
/// module is too large for the format.
absl::Status writeBinary(const Module &module, raw_ostream &os);

/// The same in two steps: the result writes the bytes when it is called.
/// Encoding only reads the module and its context.
using EncodedModule = llvm::unique_function<void(raw_ostream &)>;
absl::StatusOr<EncodedModule> encodeBinary(const Module &module);

/// A stored module. Opening it takes constant time, and each read checks and
/// decodes only what it touches. Damage gives a DataLoss status, then and on
/// every later read.
class StoredModule {
public:
  static absl::StatusOr<StoredModule>
  open(Context &context, std::unique_ptr<llvm::MemoryBuffer> buffer);

  StoredModule(StoredModule &&) noexcept;
  StoredModule &operator=(StoredModule &&) noexcept;
  ~StoredModule();

  /// Only the name and the stage.
  absl::StatusOr<std::unique_ptr<Module>> readHeader();

  /// Checks every byte of the file. `threads` is the most to use, or 0 for as
  /// many as there are cores.
  absl::StatusOr<std::unique_ptr<Module>> readModule(unsigned threads = 1);

  /// What other modules' types depend on: the declarations, the tables, and the
  /// functions without their bodies.
  absl::StatusOr<std::unique_ptr<Module>> readTypeInformation();

  /// All but the functions and witnesses, which can be found by their keys.
  absl::StatusOr<std::unique_ptr<Module>> readUnindexed();

  /// Keys compare as in Module::findWitness.
  absl::StatusOr<std::optional<Witness>> findWitness(const WitnessKey &key);

  /// All witnesses of an original, in the module's order.
  absl::StatusOr<std::vector<Witness>> findWitnesses(NameId original);

  absl::StatusOr<std::optional<Function>> findFunction(NameId name);

private:
  class Reader;
  explicit StoredModule(std::unique_ptr<Reader> reader);

  std::unique_ptr<Reader> reader;
};

} // namespace witness

#endif // WITNESS_BINARY_BINARY_H
