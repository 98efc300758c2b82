// What every command needs: its options, a context, and a way to report.

#ifndef WITNESS_LIB_DRIVER_SESSION_H
#define WITNESS_LIB_DRIVER_SESSION_H

#include "Files.h"
#include "SwiftInputs.h"

#include "witness/Link/SearchPath.h"

namespace witness {

enum class ExitStatus { Success = 0, Faults = 1, Failure = 2 };

/// Prints a failure of the tool's own, if the status is one.
ExitStatus reportFailure(const absl::Status &status);

/// How many modules a command takes.
enum class InputArity {
  One,
  /// All Swift files form one of them, and a package gives all of its own.
  Many,
  /// Each input is a release of the same module.
  Releases,
};

struct SessionOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> searchPath;
  std::string moduleName;
  bool strict = false;
  bool noVerify = false;
  bool allowUnknownInstructions = false;
  unsigned threads = 0;
  /// A folder, `none`, or empty for the one on `PATH`.
  std::string toolchain;
  /// As in CompileOptions.
  std::vector<std::string> swiftcFlags, retryFlags;
  InputArity arity = InputArity::Many;
};

class Session {
public:
  explicit Session(SessionOptions options) : options(std::move(options)) {}

  /// Reads text or binary, whichever the buffer holds.
  ParsedModule load(std::unique_ptr<llvm::MemoryBuffer> buffer,
                    uint32_t firstLine = 1);

  /// For a command that takes one module and loads it by itself. Also loads the
  /// search path.
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> readSoleInput();

  /// Adds to `searchPath`, as `libraries`, the modules that the inputs depend
  /// on, and the `-I` paths.
  absl::Status loadSearchPath();

  /// Adds the inputs to `searchPath`, and then the libraries. Of a stored
  /// module it reads nothing yet.
  absl::Status openInputs();

  /// Verifies a module against the libraries, unless that is turned off.
  void check(const ParsedModule &parsed, function_ref<void()> sideJob = {});

  /// Reports only the faults that no other module could remedy. That takes no
  /// imports, so its time does not grow with their number.
  void checkAlone(const Module &module);

  /// For a command that only reports on its input, and so has no reason to warn
  /// of unknown types: `checkAlone`, or with `--strict` a full check.
  void checkForReport(const Module &module, ArrayRef<Provider *> imports);

  /// Null if there is none, or if the user wants none. The first call looks for
  /// it. Thread-safe.
  Toolchain *toolchain();

  /// Null unless Swift sources were among the inputs or libraries.
  CFunctions *cFunctions() { return foreign ? &*foreign : nullptr; }

  /// Whether the module came from Swift sources, so that its file is one in the
  /// cache, which the user did not name.
  bool isCompiled(const Provider &provider) const {
    return llvm::is_contained(compiled, &provider);
  }

  /// The Swift files that the module was compiled from, if it was.
  std::vector<std::string> sourcesOf(const Module &module) const {
    return module.name ? swift.sources.lookup(context[module.name])
                       : std::vector<std::string>();
  }

  void reportNoWitness(StringRef name, Location file);

  /// Writes to standard output unless there were errors, and finishes.
  ExitStatus finishWithReport(function_ref<void(raw_ostream &)> write);

  /// Prints the diagnostics, and the status if it is a failure of the tool's
  /// own, and says what they add up to.
  ExitStatus finish(const absl::Status &status = absl::OkStatus());

  const SessionOptions options;
  Context context;
  Diagnostics diagnostics;
  SearchPath searchPath{context,
                        diagnostics,
                        {options.allowUnknownInstructions, 1, options.threads}};
  std::vector<Provider *> inputs, libraries;
  /// Whether what `readSoleInput` gave came from Swift sources.
  bool isSoleInputCompiled = false;

private:
  void check(const Module &module, ArrayRef<Provider *> imports,
             bool hasAllItems, function_ref<void()> sideJob = {});
  Provider &add(InputModule module);

  SwiftInputs swift{options};
  std::vector<const Provider *> compiled;
  std::optional<CFunctions> foreign;
  /// What `load` calls its modules, if anything.
  std::string moduleName = options.moduleName;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_SESSION_H
