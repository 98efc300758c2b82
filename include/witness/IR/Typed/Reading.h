// The choices that the text of a module leaves open.

#ifndef WITNESS_IR_TYPED_READING_H
#define WITNESS_IR_TYPED_READING_H

#include "absl/container/flat_hash_set.h"
#include "witness/IR/Typed/TypeRules.h"

namespace witness {

/// What a module's text means where SIL prints two things alike. The default is
/// right for nearly all modules.
struct Reading {
  friend bool operator==(const Reading &, const Reading &) = default;

  void applyTo(TypeCatalog &catalog) const {
    catalog.wordBits = wordBits;
    catalog.mark(homonyms, &Nominal::isAmbiguous);
    catalog.mark(possibleHomonyms, &Nominal::mayHideAnother);
  }

  /// Names that are one type here, and another in an imported module or inside
  /// a function.
  SmallVector<NameId> homonyms;
  /// Declared types whose names inlined code may use for other types.
  SmallVector<NameId> possibleHomonyms;
  /// Generic parameters that are named like a type.
  absl::flat_hash_set<NameId> misleadingParameters;
  Passing passing = Passing::ByAddress;
  /// The width of `Int`.
  unsigned wordBits = 64;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_READING_H
