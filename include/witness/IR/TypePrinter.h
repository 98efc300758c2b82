// Spells types as the compiler does.

#ifndef WITNESS_IR_TYPEPRINTER_H
#define WITNESS_IR_TYPEPRINTER_H

#include "witness/IR/Context.h"
#include "witness/Support/TextBuffer.h"

#include <string>

namespace witness {

/// `repeats`, if given, is used and updated for the type and all its parts.
void appendType(const Context &context, TypeId type, TextBuffer &out,
                Repeats *repeats = nullptr);

std::string spell(const Context &context, TypeId type);
/// For a message: a long type is cut short, at no cost for the rest.
std::string spellBriefly(const Context &context, TypeId type);

} // namespace witness

#endif // WITNESS_IR_TYPEPRINTER_H
