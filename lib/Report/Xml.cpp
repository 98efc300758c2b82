// Escapes text for XML.

#include "Xml.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

std::string witness::escapeXml(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  // Unicode's noncharacters are not printable either.
  llvm::printHTMLEscaped(makePrintable(text), os);
  return escaped;
}
