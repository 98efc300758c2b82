// What a module's text means where SIL prints two things alike.

#ifndef WITNESS_LIB_VERIFY_READING_H
#define WITNESS_LIB_VERIFY_READING_H

#include "absl/container/flat_hash_set.h"
#include "witness/IR/Module.h"
#include "witness/IR/TypeSystem/CallTypes.h"

namespace witness {

/// The default is the usual reading: each name is one type, and indirect values
/// are passed by address.
struct Reading {
  /// What the module itself proves. This demangles every function's name.
  static Reading shownBy(const Module &module);

  /// The same with all that the module does not rule out.
  Reading withDoubts(const Module &module,
                     ArrayRef<const Module *> imports) const;
  /// Completes "that is an error unless".
  std::string describeDoubts(const Context &context) const;

  friend bool operator==(const Reading &, const Reading &) = default;

  /// Names that are one type here, and another in an imported module or inside
  /// a function.
  SmallVector<NameId> homonyms;
  /// Declared types whose names inlined code may use for other types.
  SmallVector<NameId> possibleHomonyms;
  /// Generic parameters that are named like a type.
  absl::flat_hash_set<NameId> misleadingParameters;
  /// Whether an imported module may have made `CGFloat` differentiable.
  bool mayImportConformance = false;
  Passing passing = Passing::ByAddress;
};

/// The generic parameters of a function type that have names.
SmallVector<NameId> namedParametersOf(const Context &context, TypeId function);

} // namespace witness

#endif // WITNESS_LIB_VERIFY_READING_H
