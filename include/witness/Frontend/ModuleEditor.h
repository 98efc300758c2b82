// One module from its start to its file: build, ask, verify, save and load.

#ifndef WITNESS_FRONTEND_MODULEEDITOR_H
#define WITNESS_FRONTEND_MODULEEDITOR_H

#include "witness/Frontend/ModuleSet.h"
#include "witness/IR/Builders/Builder.h"
#include "witness/IR/Typed/TypedModule.h"
#include "witness/Verify/Verifier.h"

namespace witness {

struct DerivativeRequest;
struct Gaps;

enum class Format : uint8_t { Text, Binary };

/// A Builder that owns its module, and knows the modules that this one uses.
class ModuleEditor : public Builder {
public:
  /// Starts a canonical module that imports Builtin, Swift and
  /// _Differentiation.
  ModuleEditor(Context &context, StringRef name);
  ModuleEditor(const ModuleEditor &) = delete;
  ModuleEditor &operator=(const ModuleEditor &) = delete;

  /// These take text or binary, and do not verify it. Syntax errors and damage
  /// give DataLoss, with the diagnostics as its message.
  static absl::StatusOr<std::unique_ptr<ModuleEditor>> load(Context &context,
                                                            StringRef path);
  static absl::StatusOr<std::unique_ptr<ModuleEditor>>
  read(Context &context, StringRef bytes, StringRef fileName = "<memory>");

  /// Each adds to `imports`, and reads the declarations of types. A path is a
  /// file or a folder of them.
  absl::Status importPath(StringRef path);
  absl::Status importModule(const Module &other);
  /// Declares a function with the type that it has in `imports`.
  absl::Status importFunction(StringRef name);

  /// Gives a function's body its meaning, with the imports and the tangent
  /// hook. The result is a snapshot, which lasts as long as the editor. Only
  /// its `environment` and its aggregates' `nominal` must not be used once a
  /// declaration or a table has been added.
  absl::StatusOr<TypedBody> decode(StringRef name);
  /// Decodes each function that has a body, until `visit` fails. It may add and
  /// replace functions, and is not given those that it adds.
  absl::Status forEachBody(function_ref<absl::Status(const TypedBody &)> visit);
  /// What those two decode with. It is made afresh once the declarations, the
  /// tables, the witnesses, the imports or the hook have changed. A module that
  /// was loaded is read as the verifier reads it: finding out how takes as long
  /// as `verify`, at the first call and after each new import.
  std::shared_ptr<TypedModule> typed();

  /// Gives a function a witness, unless it has one, and generates the
  /// derivatives that this lacks. Without `parameters`, it selects all that are
  /// differentiable. It verifies the module first. What cannot be
  /// differentiated gives FailedPrecondition, and leaves the module as it was.
  absl::StatusOr<WitnessKey> differentiate(StringRef function,
                                           ArrayRef<uint32_t> parameters = {});
  /// The same for every witness that the module defines, all or none.
  absl::Status differentiateWitnesses();

  /// Errors give InvalidArgument, with the diagnostics as its message. `strict`
  /// makes it an error that something could not be checked.
  absl::Status verify(bool strict = false);
  /// The errors and warnings of the last `verify` or `differentiate`.
  ArrayRef<Diagnostic> diagnostics() const { return findings; }
  /// What `verify` uses. It lasts until the imports change.
  VerifyOptions verifyOptions(bool strict = false);

  /// What was built is written so that swiftc can compile it: blocks come after
  /// those whose values they use, and a canonical witness that has only one
  /// derivative gets another that traps. The module itself does not change.
  absl::Status write(raw_ostream &os, Format format) const;
  /// Replaces the file in one step, and only if all went well.
  absl::Status save(StringRef path, Format format = Format::Binary) const;

  /// Where types, functions and witnesses from other modules are found.
  ModuleSet imports;

private:
  explicit ModuleEditor(std::unique_ptr<Module> loaded);
  static absl::StatusOr<std::unique_ptr<ModuleEditor>>
  read(Context &context, std::unique_ptr<llvm::MemoryBuffer> buffer);

  absl::StatusOr<SmallVector<WitnessKey>>
  generate(ArrayRef<DerivativeRequest> requests);
  absl::Status readImports();
  ArrayRef<const Module *> importedModules();

  std::unique_ptr<Module> owned;
  /// Those that the module was loaded with, which `write` leaves as they are.
  std::shared_ptr<const Gaps> loadedGaps;
  std::vector<const Module *> imported;
  std::vector<Diagnostic> findings;
  /// A module that is built from nothing keeps the usual reading.
  bool wasLoaded = true;
  /// How many imports there were when the reading was found.
  std::optional<size_t> numImportsRead;
  std::shared_ptr<TypedModule> typedModule;
  /// The sizes of what that has seen.
  std::array<size_t, 5> typedState{};
};

} // namespace witness

#endif // WITNESS_FRONTEND_MODULEEDITOR_H
