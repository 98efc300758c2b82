// Writes SIL text.

#ifndef WITNESS_TEXT_PRINTER_H
#define WITNESS_TEXT_PRINTER_H

#include "witness/IR/Module.h"

namespace witness {

/// `threads` is the most to use, or 0 for as many as there are cores. The text
/// does not depend on it.
void printModule(const Module &module, raw_ostream &os, unsigned threads = 1);

std::string printToString(const Module &module);
/// The blocks, without braces.
std::string printToString(Context &context, const Body &body);

/// The same in pieces, without indentation or line ends. A label may be empty.
struct BodyText {
  std::vector<std::string> labels, instructions;
};
BodyText printPieces(Context &context, const Body &body);

} // namespace witness

#endif // WITNESS_TEXT_PRINTER_H
