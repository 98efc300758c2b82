// Writes SIL text.

#ifndef WITNESS_TEXT_PRINTER_H
#define WITNESS_TEXT_PRINTER_H

#include "witness/IR/Module.h"

namespace witness {

void printModule(const Module &module, raw_ostream &os);

std::string printToString(const Module &module);

} // namespace witness

#endif // WITNESS_TEXT_PRINTER_H
