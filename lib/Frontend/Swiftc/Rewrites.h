// The steps of `rewriteForSwiftc`.

#ifndef WITNESS_LIB_FRONTEND_SWIFTC_REWRITES_H
#define WITNESS_LIB_FRONTEND_SWIFTC_REWRITES_H

#include "../Drafts/Drafts.h"
#include "witness/IR/Typed/TypedModule.h"
#include "witness/Mangle/Node.h"

namespace witness {

/// `typed` is of the module that the draft is a fresh copy of.
void padLabelledTuples(ModuleDraft &draft, TypedModule &typed);
void revealOpaqueResults(ModuleDraft &draft, TypedModule &typed);
void stateDerivativeTypes(ModuleDraft &draft, TypedModule &typed);

void mendTypes(ModuleDraft &draft);
void mendPhrases(ModuleDraft &draft);
void mendDeclarations(ModuleDraft &draft);
void declareAllGenericParameters(ModuleDraft &draft);
void restoreVariadics(ModuleDraft &draft);
void restoreAccessLevels(ModuleDraft &draft);
void restoreDifferentiableAccessors(ModuleDraft &draft);
void exportWitnesses(ModuleDraft &draft);
void exportPropertyDescriptors(ModuleDraft &draft);
/// It changes qualified names, so it comes after those that compare them.
void mendClasses(ModuleDraft &draft);
void addImplicitImports(ModuleDraft &draft);

/// A name that a declaration has in common with its symbols, such as
/// `.Point.move(by:)`. Overloads that differ only in their types share it.
std::string qualifiedNameOf(const Context &context,
                            const Declaration &declaration,
                            ModuleDraft::Containers containers);
std::string qualifiedNameOf(const mangle::Node &symbol);

/// Whether it is an accessor of a property or a subscript of type `some P`.
bool isOpaqueStorage(const mangle::Node &symbol);

/// Replaces a part of the declaration's text, which `part` must point into.
void replaceText(Context &context, Declaration &declaration, StringRef part,
                 StringRef replacement);

/// Replaces or removes a modifier, an attribute or a keyword. Returns whether
/// the declaration had it.
bool replaceModifier(Context &context, Declaration &declaration,
                     StringRef modifier, StringRef replacement = "");

/// The `{ get set }` that the text of a property or a subscript ends in, or the
/// empty end of the text.
StringRef accessorsOf(StringRef text);

} // namespace witness

#endif // WITNESS_LIB_FRONTEND_SWIFTC_REWRITES_H
