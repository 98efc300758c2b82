// Finds types with which to run a generic function.

#include "TypeTable.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

/// The protocols of the standard library that its types conform to.
static bool conformsInLibrary(const TypeInfo &type, StringRef protocol) {
  auto isOneOf = [&](StringRef list) {
    return llvm::is_contained(llvm::split(list, ' '), protocol);
  };
  if (isOneOf("Copyable Escapable Sendable BitwiseCopyable"))
    return true;
  bool isNumber = type.is(TypeClass::Real) || type.is(TypeClass::Integer);
  if (isNumber && isOneOf("AdditiveArithmetic Numeric SignedNumeric Comparable "
                          "Equatable Hashable Strideable SIMDScalar Decodable "
                          "Encodable ExpressibleByIntegerLiteral "
                          "CustomStringConvertible"))
    return true;
  switch (type.kind) {
  case TypeClass::Real:
    return isOneOf(
        "FloatingPoint BinaryFloatingPoint ExpressibleByFloatLiteral");
  case TypeClass::Integer:
    return isOneOf("BinaryInteger FixedWidthInteger SignedInteger");
  case TypeClass::Vector:
    return isOneOf("SIMD SIMDStorage AdditiveArithmetic Equatable Hashable");
  case TypeClass::Array:
    return isOneOf("Sequence Collection BidirectionalCollection Equatable "
                   "RandomAccessCollection MutableCollection");
  case TypeClass::Class:
    return protocol == "AnyObject";
  default:
    return false;
  }
}

bool TypeTable::conforms(const TypeInfo &type, TypeId bound) {
  if (context[bound].is(TypeKind::Inverse))
    return true;
  if (context[bound].is(TypeKind::Composition))
    return llvm::all_of(context[bound].children(),
                        [&](TypeId part) { return conforms(type, part); });
  if (context[bound].isNamed(names::differentiable))
    return !tangentOf(type).is(TypeClass::Unknown);
  for (const TypeInfo *self = &type; self; self = self->superclass) {
    if (self->type == bound)
      return true;
    for (auto [table, module] :
         program.types().describe(self->type).conformances)
      if (context.canonical(context.view(table->header).formalType(1)) == bound)
        return true;
  }
  // A protocol of the program's own may reuse a name of the library's.
  return !program.types().describe(bound).declaration &&
         conformsInLibrary(type, qualifiedNameOf(context, bound));
}

/// The position of the last generic parameter that a type mentions.
static size_t lastParameter(const Context &context, TypeId type,
                            const Signature &signature) {
  if (!type || !context[type].has(HasParameter))
    return 0;
  if (context[type].is(TypeKind::Parameter))
    return signature.positionOf(context[type].parameter()).value_or(0);
  size_t last = 0;
  for (TypeId child : context[type].children())
    last = std::max(last, lastParameter(context, child, signature));
  return last;
}

std::optional<SmallVector<TypeId>>
TypeTable::chooseArguments(ArrayRef<TypeId> scopes) {
  Signature signature;
  for (TypeId scope : scopes) {
    Signature part = Signature::decode(context, context.canonical(scope));
    llvm::append_range(part.requirements, signature.requirements);
    if (scope)
      signature = part;
  }
  size_t count = signature.numParameters();
  if (!count)
    return SmallVector<TypeId>();

  TypeId real = named("Double");
  SmallVector<TypeId> candidates = {real, named("Float"), named("Int"),
                                    named("SIMD4", real), named("Array", real)};
  for (TypeId requirement : signature.requirements)
    if (TypeId other = context[requirement][1];
        context[requirement].is(TypeKind::SameType) &&
        !context[other].has(HasParameter))
      candidates.push_back(other);
  for (const Module *module : program.modules())
    for (const Declaration &declaration : module->declarations())
      if (declaration.hasMembers() && declaration.name &&
          declaration.kind <= DeclarationKind::Class) {
        size_t arity = declaration.parameters
                           ? context[declaration.parameters].numChildren
                           : 0;
        candidates.push_back(context.getNamed(
            declaration.name, SmallVector<TypeId>(arity, real)));
      }

  SmallVector<TypeId> chosen(count, real);
  auto isMet = [&](TypeId requirement) {
    TypeNode node = context[requirement];
    TypeId subject = substitute(node[0], signature, chosen),
           other = substitute(node[1], signature, chosen);
    if (!subject || !other)
      return false;
    return node.is(TypeKind::SameType)
               ? subject == program.types().expandAliases(other)
               : conforms(describe(subject), other);
  };
  // Backtracks, and tests each requirement once its parameters are chosen.
  SmallVector<size_t> tried(count, 0);
  size_t position = 0;
  constexpr size_t maxWork = 1 << 20;
  for (size_t work = 0; work < maxWork;
       work += 1 + signature.requirements.size()) {
    if (tried[position] == candidates.size()) {
      tried[position] = 0;
      if (position-- == 0)
        break;
      continue;
    }
    chosen[position] = candidates[tried[position]++];
    bool fits = llvm::all_of(signature.requirements, [&](TypeId requirement) {
      return lastParameter(context, requirement, signature) != position ||
             isMet(requirement);
    });
    if (fits && ++position == count)
      return chosen;
  }
  return std::nullopt;
}
