// Works out who owns each value, and what each use does to it.

#ifndef WITNESS_LIB_IR_TYPED_OWNERSHIPDECODER_H
#define WITNESS_LIB_IR_TYPED_OWNERSHIPDECODER_H

#include "witness/IR/Typed/TypedBody.h"

namespace witness {

/// The body must have its types, and its ops must be decoded.
void decodeOwnership(TypedBody &body);

} // namespace witness

#endif // WITNESS_LIB_IR_TYPED_OWNERSHIPDECODER_H
