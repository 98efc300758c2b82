// Spells types as the compiler does.

#ifndef WITNESS_IR_TYPEPRINTER_H
#define WITNESS_IR_TYPEPRINTER_H

#include "witness/IR/Context.h"

#include <string>

namespace witness {

void appendType(const Context &context, TypeId type,
                SmallVectorImpl<char> &out);

std::string spell(const Context &context, TypeId type);

} // namespace witness

#endif // WITNESS_IR_TYPEPRINTER_H
