// Makes types, signatures and configurations that are sure to print and
// re-read.

#include "witness/IR/Builders/TypeBuilder.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/Signature.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace witness;
using llvm::Twine;

bool TypeBuilder::fail(const Twine &message, absl::StatusCode code) {
  if (error.ok())
    error = absl::Status(code, makePrintable(message.str()));
  return false;
}

/// Whether `text` is one word to the lexer.
static bool isWord(StringRef text, bool allowsDots) {
  enum : uint8_t { Letter = 0, Dot = 1, NotAscii = 2, Other = 4 };
  static constexpr auto classes = [] {
    std::array<uint8_t, 256> table{};
    std::fill(table.begin(), table.begin() + 128, Other);
    std::fill(table.begin() + 128, table.end(), NotAscii);
    for (char c : std::string_view("abcdefghijklmnopqrstuvwxyz0123456789_$"
                                   "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
      table[c] = Letter;
    table['.'] = Dot;
    return table;
  }();
  uint8_t seen = 0;
  for (uint8_t c : text.bytes())
    seen |= classes[c];
  const uint8_t *begin = text.bytes_begin();
  return !text.empty() && !(seen & (allowsDots ? Other : Other | Dot)) &&
         (!(seen & NotAscii) ||
          llvm::isLegalUTF8String(&begin, text.bytes_end()));
}

bool TypeBuilder::checkIdentifier(StringRef name) {
  return (isWord(name, /*allowsDots=*/false) && !llvm::isDigit(name[0]) &&
          name[0] != '$') ||
         fail("'" + name + "' is not an identifier");
}

bool TypeBuilder::checkSymbol(StringRef name) {
  return isWord(name, /*allowsDots=*/true) ||
         fail("'" + name +
              "' is not a symbol: use letters, digits, '_', '$' and '.'");
}

bool TypeBuilder::checkKeyword(StringRef word) {
  // The reader expects an operand in or after these.
  return checkIdentifier(word) &&
         ((word != "undef" && word != "where" && word != "clang") ||
          fail("'" + word + "' cannot be used as a keyword"));
}

bool TypeBuilder::checkTypeName(StringRef name) {
  static constexpr StringRef keywords[] = {"Type", "Protocol", "undef",
                                           "where"};
  if (!checkIdentifier(name))
    return false;
  bool isReserved =
      llvm::is_contained(keywords, name) || name.starts_with("τ_") ||
      (!llvm::isUpper(name[0]) && classifyModifier(name) != Modifier::Other);
  return !isReserved ||
         fail("'" + name + "' is reserved, and cannot name a type");
}

TypeId TypeBuilder::withinLimits(TypeId type) {
  if (!context[type].exceedsLimits())
    return type;
  fail("a type exceeds the limit of " + Twine(limits::typeDepth) +
           " levels or " + Twine(limits::typeSize) + " nodes",
       absl::StatusCode::kResourceExhausted);
  return {};
}

bool TypeBuilder::checkNode(TypeId type, TypeKind first, TypeKind last,
                            StringRef wanted) {
  if (!context.contains(type))
    return fail(wanted + (type ? " is from another context" : " is missing"));
  TypeKind kind = context[type].kind;
  if (kind < first || kind > last)
    return fail("something else is given where " + wanted + " is needed");
  return bool(withinLimits(type));
}

bool TypeBuilder::checkObjects(ArrayRef<TypeId> types) {
  return llvm::all_of(types, [&](TypeId type) {
    return checkType(type) && (!context[type].is(TypeKind::Address) ||
                               fail("an address cannot be part of a type"));
  });
}

bool TypeBuilder::checkRequirements(ArrayRef<TypeId> requirements) {
  return llvm::all_of(requirements, [&](TypeId requirement) {
    return checkNode(requirement, TypeKind::Conformance, TypeKind::SameType,
                     "a requirement");
  });
}

bool TypeBuilder::checkSignature(TypeId signature) {
  return !signature || checkNode(signature, TypeKind::Signature,
                                 TypeKind::Signature, "a signature");
}

bool TypeBuilder::checkConfiguration(const Configuration &configuration) {
  for (IndexSubsetId subset : {configuration.parameters, configuration.results})
    if (!context.contains(subset) || context[subset].empty())
      return fail("a configuration needs parameter indices and result indices");
  if (configuration.kind > DifferentiabilityKind::Linear)
    return fail("there is no such kind of differentiability");
  return checkSignature(configuration.signature);
}

bool TypeBuilder::checkDerivativeKind(DerivativeKind kind) {
  return kind <= DerivativeKind::VJP ||
         fail("there is no such kind of derivative");
}

TypeId TypeBuilder::named(StringRef name, ArrayRef<TypeId> arguments) {
  if (!checkTypeName(name) || !checkObjects(arguments))
    return {};
  return withinLimits(context.getNamed(context.getName(name), arguments));
}

TypeId TypeBuilder::member(TypeId base, StringRef name,
                           ArrayRef<TypeId> arguments) {
  if (!checkNode(base, TypeKind::Named, TypeKind::Parameter,
                 "a named type or a generic parameter") ||
      !checkTypeName(name) || !checkObjects(arguments))
    return {};
  SmallVector<TypeId, 4> children = {base};
  llvm::append_range(children, arguments);
  return withinLimits(
      context.getType(TypeKind::Member, context.getName(name), children));
}

TypeId TypeBuilder::builtin(StringRef name) {
  return member(context.getNamed(names::builtin), name);
}

TypeId TypeBuilder::tuple(ArrayRef<TypeId> elements,
                          ArrayRef<StringRef> labels) {
  if (!checkObjects(elements))
    return {};
  if (!labels.empty() && labels.size() != elements.size()) {
    fail("a tuple needs as many labels as elements, or none");
    return {};
  }
  if (elements.size() == 1)
    return elements[0];
  SmallVector<TypeId, 8> children(elements);
  for (auto [label, child] : llvm::zip(labels, children)) {
    if (label.empty())
      continue;
    if (!checkIdentifier(label))
      return {};
    child = context.getType(TypeKind::Labeled, context.getName(label), child);
  }
  return withinLimits(context.getTuple(children));
}

TypeId TypeBuilder::address(TypeId pointee) {
  return checkObjects(pointee) ? withinLimits(context.getAddress(pointee))
                               : TypeId();
}

TypeId TypeBuilder::metatype(TypeId instance, bool isThick) {
  if (!checkNode(instance, TypeKind::Named, TypeKind::Tuple,
                 "a named type, a generic parameter or a tuple"))
    return {};
  return modified(
      isThick ? Modifier::Thick : Modifier::Thin,
      context.getType(TypeKind::Metatype, context.getName("Type"), instance));
}

TypeId TypeBuilder::modified(Modifier modifier, TypeId type) {
  using enum Modifier;
  if (!checkObjects(type))
    return {};
  if (modifier == Differentiable)
    return withinLimits(context.getType(TypeKind::Modified,
                                        names::differentiableReverse, type));
  if (modifier > None || llvm::is_contained({Lifetime, Convention, Isolated,
                                             PackElement, OpaqueResult, Other},
                                            modifier)) {
    fail("the modifier is unknown, or takes arguments");
    return {};
  }
  return withinLimits(context.getModified(modifier, type));
}

TypeId TypeBuilder::function(const FunctionTypeSpec &spec) {
  NameId attributes[] = {names::conventionThin, names::conventionMethod,
                         spec.representation == Representation::C
                             ? context.getName("@convention(c)")
                             : NameId(),
                         names::of(Modifier::CalleeGuaranteed)};
  if (!checkObjects(spec.parameters) || !checkObjects(spec.results) ||
      !checkSignature(spec.signature) || !checkSignature(spec.pattern) ||
      !checkObjects(spec.substitutions))
    return {};
  if (spec.representation > Representation::Closure) {
    fail("there is no such representation");
    return {};
  }
  if (spec.substitutions.size() !=
      Signature::decode(context, spec.pattern).numParameters()) {
    fail("a pattern needs one substitution for each of its parameters");
    return {};
  }

  FunctionType function;
  function.attributes = {attributes[size_t(spec.representation)]};
  function.signature = spec.signature;
  if ((function.pattern = spec.pattern))
    function.substitutions = context.getList(spec.substitutions);
  llvm::append_range(function.parameters, spec.parameters);
  llvm::append_range(function.results, spec.results);
  return withinLimits(function.encode(context));
}

TypeId TypeBuilder::parameter(uint32_t depth, uint32_t index) {
  if (depth <= GenericParameter::maxDepth &&
      index <= GenericParameter::maxIndex)
    return context.getParameter({depth, index});
  fail("the depth or the index of a generic parameter is too large",
       absl::StatusCode::kResourceExhausted);
  return {};
}

TypeId TypeBuilder::conformance(TypeId subject, TypeId protocol) {
  if (!checkObjects({subject, protocol}))
    return {};
  return withinLimits(
      context.getType(TypeKind::Conformance, {subject, protocol}));
}

TypeId TypeBuilder::sameType(TypeId left, TypeId right) {
  if (!checkObjects({left, right}))
    return {};
  return withinLimits(context.getType(TypeKind::SameType, {left, right}));
}

TypeId TypeBuilder::list(ArrayRef<TypeId> types) {
  return checkObjects(types) ? withinLimits(context.getList(types)) : TypeId();
}

TypeId TypeBuilder::parameterList(uint32_t depth, uint32_t count) {
  if (!parameter(depth, count))
    return {};
  SmallVector<TypeId, 4> parameters;
  for (uint32_t index = 0; index < count; ++index)
    parameters.push_back(context.getParameter({depth, index}));
  return context.getList(parameters);
}

TypeId TypeBuilder::signature(ArrayRef<uint32_t> parameterCounts,
                              ArrayRef<TypeId> requirements) {
  if (!checkRequirements(requirements))
    return {};
  if (parameterCounts.empty() || llvm::is_contained(parameterCounts, 0U)) {
    fail("a signature needs a parameter at each depth");
    return {};
  }
  Signature result;
  uint64_t total = 0;
  for (auto [depth, count] : llvm::enumerate(parameterCounts)) {
    if ((total += count) > GenericParameter::maxIndex) {
      fail("a signature has too many parameters",
           absl::StatusCode::kResourceExhausted);
      return {};
    }
    if (!result.parameterLists.emplace_back(parameterList(depth, count)))
      return {};
  }
  llvm::append_range(result.requirements, requirements);
  return withinLimits(result.encode(context));
}

Configuration TypeBuilder::configuration(ArrayRef<uint32_t> parameters,
                                         ArrayRef<uint32_t> results,
                                         TypeId signature,
                                         DifferentiabilityKind kind) {
  Configuration result{kind, context.getIndexSubset(parameters),
                       context.getIndexSubset(results), signature};
  return checkConfiguration(result) ? result : Configuration();
}
