// The spelling of each kind of witness and derivative.

#ifndef WITNESS_LIB_MANGLE_AUTODIFFKINDS_H
#define WITNESS_LIB_MANGLE_AUTODIFFKINDS_H

#include "witness/Mangle/Node.h"
#include "witness/Mangle/SymbolKey.h"

namespace witness::mangle {

struct AutoDiffSpelling {
  AutoDiffKind kind;
  NodeKind nodeKind;
  llvm::StringLiteral text;
};

inline constexpr AutoDiffSpelling autoDiffSpellings[] = {
    {AutoDiffKind::ForwardWitness, NodeKind::Witness, "WJf"},
    {AutoDiffKind::ReverseWitness, NodeKind::Witness, "WJr"},
    {AutoDiffKind::NormalWitness, NodeKind::Witness, "WJd"},
    {AutoDiffKind::LinearWitness, NodeKind::Witness, "WJl"},
    {AutoDiffKind::JVP, NodeKind::Derivative, "TJf"},
    {AutoDiffKind::VJP, NodeKind::Derivative, "TJr"},
    {AutoDiffKind::Differential, NodeKind::Derivative, "TJd"},
    {AutoDiffKind::Pullback, NodeKind::Derivative, "TJp"},
    {AutoDiffKind::JVPVTableThunk, NodeKind::DerivativeVTableThunk, "TJVf"},
    {AutoDiffKind::VJPVTableThunk, NodeKind::DerivativeVTableThunk, "TJVr"},
};

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_AUTODIFFKINDS_H
