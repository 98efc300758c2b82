// The ids by which the parts of the IR name each other.

#ifndef WITNESS_IR_IDS_H
#define WITNESS_IR_IDS_H

#include "witness/Support/Id.h"

namespace witness {

// Interned in a Context, so equal ids mean equal contents.
using NameId = Id<struct NameTag>;
using TypeId = Id<struct TypeTag>;
using ShapeId = Id<struct ShapeTag>;
using IndexSubsetId = Id<struct IndexSubsetTag>;

// Owned by a Module.
using FunctionId = Id<struct FunctionTag>;
using GlobalId = Id<struct GlobalTag>;
using WitnessId = Id<struct WitnessTag>;
using TableId = Id<struct TableTag>;
using DeclarationId = Id<struct DeclarationTag>;

// Owned by a Body. The value that names nothing is `undef`.
using ValueId = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;

} // namespace witness

#endif // WITNESS_IR_IDS_H
