// A function's text with comments for people, and the picture of its blocks.

#ifndef WITNESS_LIB_DRIVER_SHOW_LISTING_H
#define WITNESS_LIB_DRIVER_SHOW_LISTING_H

#include "FunctionNames.h"
#include "witness/IR/Typed/TypedBody.h"
#include "witness/Text/Printer.h"

namespace witness {

struct Listing {
  Listing(Context &context, const TypedBody &body, const FunctionNames &names)
      : context(context), body(body), names(names),
        text(printPieces(context, body.body())) {}

  StringRef labelOf(BlockId block) const;
  std::string nameOf(ValueId value) const;
  /// What its text does not show at a glance, such as a callee's name or a
  /// number's value. It may be empty.
  std::string explain(const Op &op) const;

  void printBlocks(raw_ostream &os) const;
  /// The statements of a Graphviz graph, whose nodes' names start with
  /// `prefix`.
  void drawBlocks(raw_ostream &os, StringRef prefix) const;

  Context &context;
  const TypedBody &body;
  const FunctionNames &names;
  const BodyText text;
};

inline bool isApplication(const Op &op) {
  using enum OpKind;
  return llvm::is_contained({Apply, BeginApply, TryApply, PartialApply},
                            op.kind);
}

/// For the inside of a Graphviz string.
std::string escapeForDot(StringRef text);

} // namespace witness

#endif // WITNESS_LIB_DRIVER_SHOW_LISTING_H
