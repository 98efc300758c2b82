// Takes each kind of operand off the parser's stack.

#include "Parser.h"
#include "StandardTypes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

namespace witness::mangle {

using K = NodeKind;

/// Pops the run of nodes at the top of the stack that satisfy `predicate`.
template <typename Predicate>
const Node *Parser::popWhile(Predicate predicate) {
  size_t first = stack.size();
  while (first > 0 && predicate(*stack[first - 1]))
    --first;
  const Node *list = makeList(Nodes(stack).drop_front(first));
  stack.truncate(first);
  return list;
}

/// list ::= 'y' | element '_' element*
template <typename PopElement>
const Node *Parser::popList(PopElement popElement, NodeKind kind) {
  NodeVector elements;
  bool isComplete = popIf(K::EmptyListMark);
  while (!isComplete && !failed) {
    isComplete = popIf(K::SeparatorMark);
    elements.push_back(require(popElement()));
  }
  std::reverse(elements.begin(), elements.end());
  return make(kind, "", elements);
}

const Node *Parser::popOperand(Operand operand, const Node *following) {
  switch (operand) {
  case Operand::Identifier:
    return require(popIf(K::Identifier));
  case Operand::Name:
    return require(popIf(&Node::isName));
  case Operand::NameList:
    return popNameList();
  case Operand::Module:
    return require(popModule());
  case Operand::Context:
    return popContext();
  case Operand::Entity:
    return require(popIf(&Node::isEntity));
  case Operand::Varied:
    // Absent where the variant comes first: see `popOriginal`.
    if (stack.empty() || (stack.back()->isVariant() && !stack.back()->child(0)))
      return nullptr;
    [[fallthrough]];
  case Operand::Symbol:
    // A C function is specialized or wrapped under its plain name.
    if (stack.empty() ||
        (stack.back()->kind < K::OtherType &&
         stack.back()->kind != K::Identifier) ||
        stack.back()->kind == K::Module)
      return fail();
    return stack.pop_back_val();
  case Operand::Original:
    return popOriginal();
  case Operand::OptionalOriginal:
    return stack.empty() ? nullptr : popOriginal();
  case Operand::OptionalFile:
    return popIf(K::FileDiscriminator);
  case Operand::Labels:
    return popLabels(following);
  case Operand::TypeAndFile:
    if (popIf(K::FileDiscriminator))
      if (const Node *type = popType())
        return make(type->kind, type->text, type->children,
                    type->traits | FilePrivate);
    [[fallthrough]];
  case Operand::Type:
    return popType();
  case Operand::Types: {
    const Node *types = popWhile([](const Node &n) { return n.isType(); });
    return types->children.empty() ? fail() : types;
  }
  case Operand::TypeList:
    return popList([&] { return popType(); });
  case Operand::Tuple:
    return popList([&] { return popTupleElement(); }, K::Tuple);
  case Operand::BoxFields:
    return popBoxFields();
  case Operand::Nominal:
    return require(popIf(&Node::isNominal));
  case Operand::Protocol:
    return popProtocol();
  case Operand::ProtocolList:
    return popList([&] { return popProtocol(); });
  case Operand::MemberName:
    return popMemberName();
  case Operand::MemberPath:
    return popMemberPath();
  case Operand::Function:
    return popFunction();
  case Operand::Result:
  case Operand::Parameters:
    return popParameters();
  case Operand::Annotations:
    if (stack.empty() || stack.back()->kind != K::Annotation)
      return nullptr;
    return popWhile([](const Node &n) { return n.kind == K::Annotation; });
  case Operand::GenericArguments:
    popWhile([](const Node &n) { return n.kind == K::RetroactiveConformance; });
    return popGenericArguments();
  case Operand::BoundGeneric:
    return popBoundGeneric();
  case Operand::BoundOptional:
    return make(K::BoundGeneric, "",
                {getStandardType('q'), makeList(popType())});
  case Operand::TypeMember: {
    const Node *name = popMemberName();
    return makeMemberType(popType(), name);
  }
  case Operand::TypePath: {
    const Node *path = popMemberPath();
    return makeMemberType(popType(), path->children);
  }
  case Operand::Signature:
    return require(popIf(K::Signature));
  case Operand::OptionalSignature:
    return popIf(K::Signature);
  case Operand::Requirements:
    return popWhile([](const Node &n) { return n.isRequirement(); });
  case Operand::RequirementList:
    return popList([&] { return popIf(&Node::isRequirement); });
  case Operand::DeclaredConformance:
    return popDeclaredConformance();
  case Operand::ConformanceRef: {
    if (const Node *reference = popIf(K::ConformanceRef))
      return reference;
    const Node *module = require(popModule());
    return make(K::ConformanceRef, "%!", {popProtocol(), module});
  }
  case Operand::Conformance:
    return require(popIf(K::Conformance));
  case Operand::ConformanceList:
    return popList([&] { return popIf(K::Conformance); });
  case Operand::SpecializationArguments: {
    // Names and types of constants and closures, down to the function itself.
    size_t available = stack.size();
    return popWhile([&](const Node &n) {
      return available-- > 1 && (n.isType() || n.kind == K::Identifier);
    });
  }
  case Operand::Absent:
    return nullptr;
  default:
    llvm_unreachable("an immediate is not on the stack");
  }
}

const Node *Parser::popModule() {
  if (const Node *name = popIf(K::Identifier))
    return makeLeaf(K::Module, name->text);
  return popIf(K::Module);
}

const Node *Parser::popContext() {
  if (const Node *module = popModule())
    return module;
  if (const Node *entity = popIf(&Node::isEntity))
    return entity;
  if (const Node *extension = popIf(K::Extension))
    return extension;
  return require(popIf(K::Derivative));
}

/// protocol ::= context name | type
const Node *Parser::popProtocol() {
  if (const Node *protocol = popIf(K::Protocol))
    return protocol;
  const Node *name = require(popIf(&Node::isName));
  return make(K::Protocol, "%1", {popContext(), name});
}

/// original ::= variant* (entity | global)
///
/// The compiler moves thunks and specializations to the front, outermost first.
const Node *Parser::popOriginal() {
  const Node *original = popIf(&Node::isGlobal);
  if (!original)
    original = require(popIf(&Node::isEntity));
  while (const Node *leading = popIf(&Node::isVariant)) {
    if (leading->child(0) || failed)
      return fail();
    NodeVector children(leading->children);
    children[0] = original;
    Node *wrapped = make(leading->kind, leading->text, children);
    wrapped->number = leading->number;
    original = wrapped;
  }
  return original;
}

/// labels ::= 'y' | (identifier | '_'){number of parameters}
const Node *Parser::popLabels(const Node *type) {
  if (popIf(K::EmptyListMark))
    return nullptr;
  if (type->kind == K::GenericType)
    type = type->child(0);
  if (!(type->traits & Labelled) || stack.empty())
    return nullptr;
  const Node *parameters = type->child(1);
  size_t count = parameters->kind == K::Tuple ? parameters->children.size() : 1;
  if (count > stack.size())
    return fail();
  Nodes labels = Nodes(stack).take_back(count);
  for (const Node *label : labels)
    failed |= label->kind != K::Identifier && label->kind != K::SeparatorMark;
  const Node *list = makeList(labels);
  stack.pop_back_n(count);
  return list;
}

/// names ::= (name '_')+
const Node *Parser::popNameList() {
  NodeVector names;
  while (popIf(K::SeparatorMark))
    names.push_back(require(popIf(&Node::isName)));
  if (names.empty())
    return fail();
  std::reverse(names.begin(), names.end());
  return names.size() == 1 ? names[0] : makePhrase("(%,0)", makeList(names));
}

/// element ::= type identifier? 'd'?
const Node *Parser::popTupleElement() {
  bool isVariadic = popIf(K::VariadicMark);
  const Node *label = popIf(K::Identifier);
  const Node *type = popType();
  if (isVariadic)
    type = make(K::OtherType, "%0...", type);
  return label ? make(K::TupleElement, "%1: %0", {type, label}) : type;
}

const Node *Parser::popParameters() {
  static constexpr Node emptyTuple{K::Tuple};
  return popIf(K::EmptyListMark) ? &emptyTuple : popType();
}

/// function ::= result parameters annotation*
const Node *Parser::popFunction() {
  const Node *annotations = popOperand(Operand::Annotations, nullptr);
  const Node *parameters = popParameters();
  return make(K::FunctionType, "", {popParameters(), parameters, annotations},
              Compound | Labelled);
}

/// A box marks its mutable fields as `inout`.
const Node *Parser::popBoxFields() {
  return popList([&]() -> const Node * {
    if (const Node *field = popIf(K::InOutType))
      return makePhrase("var %0", field->child(0));
    return makePhrase("let %0", popType());
  });
}

/// member-name ::= identifier protocol-type?
const Node *Parser::popMemberName() {
  const Node *protocol = popIf(K::Protocol);
  return make(K::MemberName, protocol ? "%1.%0" : "%0",
              {require(popIf(K::Identifier)), protocol});
}

const Node *Parser::popMemberPath() {
  const Node *path = popList([&] { return popMemberName(); });
  failed |= path->children.empty();
  return path;
}

/// Only the whole path can be referred back to, not the types along it.
const Node *Parser::makeMemberType(const Node *base, Nodes names) {
  for (const Node *name : names)
    base = make(K::MemberType, "%0.%1", {base, name});
  substitutions.push_back(base);
  return base;
}

/// conformance ::= type protocol module signature?
const Node *Parser::popDeclaredConformance() {
  const Node *signature = popIf(K::Signature);
  const Node *module = require(popModule());
  const Node *protocol = popProtocol();
  const Node *type = popType();
  if (signature)
    type = make(K::GenericType, "", {type, signature});
  return makePhrase("%0", {type, protocol, module});
}

/// arguments ::= 'y' (type* '_')* type*
///
/// Returns a list for each level of nesting, the innermost first.
const Node *Parser::popGenericArguments() {
  NodeVector levels;
  do
    levels.push_back(popWhile([](const Node &n) { return n.isType(); }));
  while (popIf(K::SeparatorMark));
  return popIf(K::EmptyListMark) ? makeList(levels) : fail();
}

/// type ::= nominal arguments retroactive-conformance* 'G'
const Node *Parser::popBoundGeneric() {
  const Node *conformances = popWhile(
      [](const Node &n) { return n.kind == K::RetroactiveConformance; });
  const Node *levels = popGenericArguments();
  const Node *nominal = require(popIf(&Node::isNominal));
  if (failed)
    return nullptr;
  return bind(nominal, levels->children,
              conformances->children.empty() ? nullptr : conformances);
}

/// Whether a symbol has a list of generic arguments for this context, be it
/// empty.
static bool isGenericLevel(const Node &context) {
  switch (context.kind) {
  case K::Variable:
  case K::Subscript:
    return context.child(4) && !context.child(4)->text.empty();
  case K::Anonymous:
  case K::Static:
  case K::Extension:
    return false;
  default:
    return true;
  }
}

/// Hands the lists in `levels` to `declaration` and the contexts around it.
const Node *Parser::bind(const Node *declaration, Nodes levels,
                         const Node *conformances) {
  if (levels.empty())
    return declaration;
  if ((!declaration->isEntity() && declaration->kind != K::Extension) ||
      !spend(1))
    return fail();

  const Node *arguments = nullptr;
  if (isGenericLevel(*declaration)) {
    arguments = levels.front();
    levels = levels.drop_front();
  }
  if (!levels.empty()) {
    NodeVector children(declaration->children);
    children[0] = bind(children[0], levels, nullptr);
    declaration = make(declaration->kind, declaration->text, children);
  }
  if (!arguments || arguments->children.empty())
    return declaration;
  return make(K::BoundGeneric, "", {declaration, arguments, conformances});
}

} // namespace witness::mangle
