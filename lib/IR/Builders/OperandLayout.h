// Puts an opcode's keywords and punctuation around a list of operands.

#ifndef WITNESS_LIB_IR_BUILDERS_OPERANDLAYOUT_H
#define WITNESS_LIB_IR_BUILDERS_OPERANDLAYOUT_H

#include "witness/IR/Opcode.h"

#include <string>

namespace witness {

/// Follows each operand in an outline.
inline constexpr char outlineSeparator = '|';

/// Takes an outline: for each operand, the piece of a shape that stands for it
/// alone. Gives the whole shape, or none if the operands do not fit the syntax.
std::optional<std::string> layOutOperands(Opcode opcode, StringRef outline);

} // namespace witness

#endif // WITNESS_LIB_IR_BUILDERS_OPERANDLAYOUT_H
