// Takes apart the text of a member of a type, of which the IR keeps no more
// than the name and type of a variable.

#ifndef WITNESS_TEXT_MEMBERTEXT_H
#define WITNESS_TEXT_MEMBERTEXT_H

#include "witness/IR/Context.h"
#include "witness/IR/Declaration.h"

namespace witness {

/// Text that it does not understand ends up in `rest`.
struct MemberText {
  MemberText(const Context &context, const Declaration &member);

  bool has(StringRef modifier) const {
    return llvm::is_contained(modifiers, modifier);
  }
  bool isStorage() const { return keyword == "var" || keyword == "subscript"; }
  bool isOperator() const;
  /// Such as `weight(_:width:)`. That of a variable has no parentheses.
  std::string fullName() const;
  /// As they are spelled, each with a comma.
  std::string parameterTypes() const;
  /// The parameters' names, and then `self`.
  SmallVector<std::string> parameterNames() const;
  /// For each `@differentiable`, a mask such as `SU` over those.
  SmallVector<std::string> derivativeMasks() const;

  struct Parameter {
    /// Empty where Swift writes `_`.
    StringRef label;
    StringRef name, type;
  };

  /// Attributes too, with their arguments.
  SmallVector<StringRef> modifiers;
  /// `func`, `init`, `subscript` or `var`, which `let` counts as. It is empty
  /// for any other declaration.
  StringRef keyword;
  StringRef name;
  SmallVector<Parameter> parameters;
  /// Effects, the result, requirements and accessors.
  StringRef rest;
};

/// Removes and returns what comes before the first of `stops` that is outside
/// brackets and strings.
StringRef takeUntil(StringRef &text, StringRef stops);
/// Removes and returns the attributes that the text starts with.
SmallVector<StringRef> takeAttributes(StringRef &text);
/// Visits the identifiers and keywords, without their backticks.
void forEachWord(StringRef text, function_ref<void(StringRef)> visit);

/// Whether it declares an operator or a precedence group.
bool isOperatorDeclaration(const Context &context,
                           const Declaration &declaration);

/// That part of the text, or nothing. Attributes and keywords count too.
StringRef findModifier(StringRef text, StringRef modifier);
inline bool hasModifier(const Context &context, const Declaration &declaration,
                        StringRef modifier) {
  return !findModifier(context[declaration.text], modifier).empty();
}

/// The members of a `public extension` are public unless they say otherwise.
/// `container` is null at the top level.
bool isExportedIn(const Context &context, const Declaration *container,
                  const Declaration &member);

/// Such as `weight(_:width:)`.
std::string withLabels(StringRef name, ArrayRef<StringRef> labels);

} // namespace witness

#endif // WITNESS_TEXT_MEMBERTEXT_H
