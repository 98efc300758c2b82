// Printing diagnostics. LLVM's SMDiagnostic is not used because it draws no
// caret under a line with a `τ`, and prints lines of any length.

#include "witness/Support/Diagnostics.h"
#include "witness/Support/SourceManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

std::string witness::makePrintable(StringRef text) {
  if (llvm::all_of(text, llvm::isPrint))
    return text.str();
  std::string result;
  const llvm::UTF8 *at = text.bytes_begin();
  while (at != text.bytes_end()) {
    const llvm::UTF8 *next = at;
    llvm::UTF32 code = 0;
    bool isValid =
        llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                  llvm::strictConversion) == llvm::conversionOK;
    if (isValid && llvm::sys::unicode::isPrintable(code)) {
      result.append(at, next);
      at = next;
    } else if (*at++ == '\t') {
      result += ' ';
    } else {
      result += llvm::formatv("\\x{0:X-2}", unsigned(at[-1])).str();
    }
  }
  return result;
}

/// Moves `offset` back to the start of a character.
static size_t characterStart(StringRef text, size_t offset) {
  while (offset > 0 && offset < text.size() && (text[offset] & 0xC0) == 0x80)
    --offset;
  return offset;
}

static std::string clipEnd(StringRef text, size_t limit) {
  if (text.size() <= limit)
    return makePrintable(text);
  return makePrintable(text.take_front(characterStart(text, limit))) + "...";
}

static void printSourceLine(const SourcePosition &position, raw_ostream &os) {
  constexpr size_t reach = 160;
  StringRef before = position.lineText.take_front(position.offset);
  size_t start =
      characterStart(before, before.size() - std::min(before.size(), reach));
  std::string shown =
      (start ? "..." : "") + makePrintable(before.drop_front(start));
  os << shown << clipEnd(position.lineText.substr(position.offset), reach)
     << '\n';
  os.indent(std::max(0, llvm::sys::unicode::columnWidthUTF8(shown)));
  os.changeColor(raw_ostream::GREEN, /*Bold=*/true) << '^';
  os.resetColor() << '\n';
}

static void printMessage(Severity severity, const SourcePosition &position,
                         StringRef message, StringRef name, raw_ostream &os) {
  static constexpr raw_ostream::Colors colors[] = {
      raw_ostream::RED, raw_ostream::MAGENTA, raw_ostream::CYAN};
  os.changeColor(raw_ostream::SAVEDCOLOR, /*Bold=*/true);
  if (position.line)
    os << makePrintable(position.file) << ':' << position.line << ':'
       << position.column() << ": ";
  else if (!position.file.empty())
    os << makePrintable(position.file) << ": ";
  os.changeColor(colors[size_t(severity)], /*Bold=*/true)
      << spell(severity) << ": ";
  os.resetColor() << clipEnd(message, limits::messageLength);
  if (!name.empty())
    os << " [" << name << ']';
  os << '\n';
  if (position.line)
    printSourceLine(position, os);
}

void witness::printDiagnostics(ArrayRef<Diagnostic> diagnostics,
                               SourceManager &sources, raw_ostream &os) {
  size_t shown[2] = {0, 0};
  for (const Diagnostic &diagnostic : diagnostics) {
    size_t count = ++shown[diagnostic.severity == Severity::Error];
    if (count == limits::errorsShown + 1)
      printMessage(Severity::Note, {},
                   llvm::formatv("only the first {0} {1}s are shown",
                                 limits::errorsShown,
                                 spell(diagnostic.severity))
                       .str(),
                   "", os);
    if (count > limits::errorsShown)
      continue;
    printMessage(diagnostic.severity, sources.resolve(diagnostic.location),
                 diagnostic.message, infoOf(diagnostic.kind).name, os);
    for (const Diagnostic::Note &note : diagnostic.notes)
      printMessage(Severity::Note, sources.resolve(note.location), note.message,
                   "", os);
  }
}
