// Names the parts of a body in messages.

#ifndef WITNESS_LIB_VERIFY_BODYREPORTS_H
#define WITNESS_LIB_VERIFY_BODYREPORTS_H

#include "witness/IR/Typed/TypedBody.h"

namespace witness {

/// Such as `%0`.
std::string spell(const Context &context, const TypedBody &body, ValueId value);

/// That of its instruction, or of the block that it is an argument of.
Location locationOfDefinition(const TypedBody &body, ValueId value);

} // namespace witness

#endif // WITNESS_LIB_VERIFY_BODYREPORTS_H
