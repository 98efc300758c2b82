// Errors and warnings: collected where they are found, and printed later.

#ifndef WITNESS_SUPPORT_DIAGNOSTICS_H
#define WITNESS_SUPPORT_DIAGNOSTICS_H

#include "witness/Support/Id.h"
#include "witness/Support/LLVM.h"
#include "witness/Support/Limits.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>
#include <string>

namespace witness {

class SourceManager;

enum class Severity : uint8_t { Error, Warning, Note };
StringRef spell(Severity severity);

enum class Diag : uint8_t {
#define DIAGNOSTIC(Id, ...) Id,
#include "witness/Support/Diagnostics.def"
};

struct DiagnosticInfo {
  /// Stable across releases, unlike the wording.
  StringRef name;
  Severity severity;
  const char *format;
};
const DiagnosticInfo &infoOf(Diag kind);

struct Diagnostic {
  struct Note {
    /// None for a note that adds only words.
    Location location;
    std::string message;
  };

  template <typename... Arguments>
  [[gnu::cold, gnu::noinline]] Diagnostic &note(Location at, const char *format,
                                                const Arguments &...arguments) {
    notes.push_back({at, llvm::formatv(format, arguments...).str()});
    return *this;
  }

  Diag kind;
  Severity severity;
  Location location;
  std::string message;
  std::vector<Note> notes;
  /// The symbol of the function in which the verifier found it, if in one.
  std::string function;
};

class Diagnostics {
public:
  /// Inlined, it would swell the frames of recursive callers.
  template <typename... Arguments>
  [[gnu::cold, gnu::noinline]] Diagnostic &
  report(Diag kind, Location location, const Arguments &...arguments) {
    return add({kind, infoOf(kind).severity, location,
                llvm::formatv(infoOf(kind).format, arguments...).str()});
  }
  Diagnostic &add(Diagnostic diagnostic);

  size_t numErrors() const { return errorCount; }
  bool hasErrors() const { return errorCount != 0; }
  /// Whether there are so many errors that looking for more is of no use.
  bool isFull() const { return errorCount >= limits::errorsCollected; }

  /// All diagnostics, in source order.
  std::vector<Diagnostic> take();

private:
  std::deque<Diagnostic> all;
  size_t errorCount = 0;
};

/// Prints each as `file:line:column: error: message [name]`, with its source
/// line, a caret and its notes. Uses colour if the stream has it.
void printDiagnostics(ArrayRef<Diagnostic> diagnostics, SourceManager &sources,
                      raw_ostream &os);

/// Replaces what a terminal would act on, and invalid UTF-8, by escapes.
std::string makePrintable(StringRef text);

} // namespace witness

#endif // WITNESS_SUPPORT_DIAGNOSTICS_H
