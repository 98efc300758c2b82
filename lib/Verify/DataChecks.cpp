// Checks the instructions on aggregates and memory, and builtins.

#include "BodyChecks.h"
#include "BodyReports.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

/// Whether it is one of the library's types whose members depend on the
/// platform. Compiled code is full of those, and no input could declare them.
static bool isFromToolchain(const Context &context, const Nominal &nominal) {
  return !nominal.isAmbiguous &&
         (nominal.standard || nominal.standardDeclaration ||
          isUnlistedToolchainType(context[context[nominal.path].name()]));
}

/// Returns whether the op's aggregate is known, and is of that kind.
bool BodyChecks::checkOwner(TypeId type, DeclarationKind kind) {
  if (op->aggregate && op->aggregate->kind == kind)
    return true;
  TypeId object = rules.objectTypeOf(type);
  if (!object)
    return false;
  if (op->aggregate || context[object].is(TypeKind::Tuple) ||
      isFunctionType(context, object) ||
      !builtinNameOf(context, object).empty()) {
    StringRef wanted = kind == DeclarationKind::Struct ? "a struct"
                       : kind == DeclarationKind::Enum ? "an enum"
                                                       : "a class";
    if (op->is(OpKind::Struct) || op->is(OpKind::Enum))
      reportResultKind(wanted);
    else
      reportKind(wanted, type);
  } else if (const Nominal *nominal = checks.types.catalog.find(object);
             nominal && !isFromToolchain(context, *nominal)) {
    leaveUnchecked(checks.spell(nominal->path), Unchecked::Cause::Members);
  }
  return false;
}

bool BodyChecks::checkMember(TypeId owner, DeclarationKind kind) {
  if (!checkOwner(owner, kind))
    return false;
  if (op->index != Op::unresolved)
    return true;
  Diagnostic &error = report(
      Diag::UnknownMember, checks.spellInScope(rules.objectTypeOf(owner)),
      (kind == DeclarationKind::Enum ? "case '#" : "stored property '#") +
          context[body.phraseOf(*op).member()].str() + "'");
  if (const Declaration *declaration = op->aggregate->nominal->declaration)
    checks.noteAt(error, declaration->location, "the type is declared here");
  return false;
}

void BodyChecks::checkStruct() {
  if (!checkOwner(op->type, DeclarationKind::Struct))
    return;
  expectTypes("the struct", op->operands, op->aggregate->members, "field",
              "the struct's declaration has");
  if (!op->aggregate->nominal->declaration && op->operands.size() == 1 &&
      context[op->type].isNamed(names::array))
    checkArrayBuffer(op->operand(0));
}

/// Its type depends on whether the platform has Objective-C.
void BodyChecks::checkArrayBuffer(const OpOperand &buffer) {
  auto bufferNamed = [&](StringRef name) {
    return context.getNamed(context.getName(name),
                            context[op->type].children());
  };
  if (!mayBeSame(buffer.type, bufferNamed("_ArrayBuffer")))
    expectType(buffer, bufferNamed("_ContiguousArrayBuffer"),
               "the struct's declaration has");
}

void BodyChecks::checkTuple() {
  // Unless it is written, the type follows from the operands.
  if (!body.phraseOf(*op).type())
    return;
  if (SmallVector<TypeId, 8> elements; rules.getElements(op->type, elements))
    expectTypes("the tuple", op->operands, elements, "element", "its type has");
  else if (rules.aggregateOf(op->type))
    reportResultKind("a tuple");
}

void BodyChecks::checkEnum() {
  if (!checkMember(op->type, DeclarationKind::Enum))
    return;
  const StoredMember &chosen = op->aggregate->members[op->index];
  expectTypes("the enum", op->operands,
              ArrayRef(chosen.type).drop_front(!chosen.hasPayload), "payload",
              "the case holds");
}

void BodyChecks::checkTupleElement() {
  TypeId tuple = rules.objectTypeOf(op->operand(0).type);
  if (!tuple || op->type)
    return;
  TypeNode node = context[checks.types.reduce(tuple, body.environment())];
  if (node.is(TypeKind::Tuple) && !node.has(HasPack))
    report(Diag::UnknownMember, checks.spellInScope(tuple),
           op->index == Op::unresolved ? "such element"
                                       : "element " + llvm::utostr(op->index));
  else if (!node.has(HasOpaque | HasParameter | HasLocalArchetype | HasPack))
    reportKind("a tuple", tuple);
}

void BodyChecks::checkDestructure() {
  TypeId whole = rules.objectTypeOf(op->operand(0).type);
  SmallVector<TypeId, 8> elements;
  if (op->opcode() == Opcode::DestructureStruct) {
    if (!checkOwner(whole, DeclarationKind::Struct))
      return;
    elements.resize(op->aggregate->members.size());
  } else if (!rules.getElements(whole, elements)) {
    if (op->aggregate)
      reportKind("a tuple", whole);
    return;
  }
  expectCount("the instruction", op->numResults(), "result",
              "its operand splits into", elements.size());
}

void BodyChecks::checkCases() {
  TypeId subject = rules.objectTypeOf(op->operand(0).type);
  if (!checkOwner(subject, DeclarationKind::Enum))
    return;
  ArrayRef<StoredMember> members = op->aggregate->members;
  ArrayRef<Case> cases = body.casesOf(*op);
  llvm::SmallDenseSet<uint32_t, 8> covered;
  for (const Case &next : cases) {
    if (next.index == Op::unresolved) {
      report(Diag::UnknownMember, checks.spellInScope(subject),
             "case '#" + context[next.path].str() + "'");
      return;
    }
    if (!covered.insert(next.index).second)
      report(Diag::WrongCases, mnemonic(),
             "has the case '" + members[next.index].name.str() + "' twice");
  }
  if (op->has(Flag::Default) || covered.size() == members.size())
    return;
  uint32_t missing = 0;
  while (covered.contains(missing))
    ++missing;
  Diagnostic &error =
      report(Diag::WrongCases, mnemonic(),
             "has neither the case '" + members[missing].name.str() +
                 "' nor a default");
  if (const Declaration *declaration = op->aggregate->nominal->declaration)
    checks.noteAt(error, declaration->location, "the enum is declared here");
}

void BodyChecks::checkSwitchEnum() {
  checkCases();
  if (op->has(Flag::Default) && body.hasOwnership() &&
      !rules.isAddress(op->operand(0).type))
    checkDefaultBlock();
  for (auto [next, edge] :
       llvm::zip(body.casesOf(*op), body.cfg().successors(op->block))) {
    if (next.index == Op::unresolved || rules.isAddress(op->operand(0).type))
      continue;
    const StoredMember &chosen = op->aggregate->members[next.index];
    SmallVector<OpOperand, 4> arguments = argumentsOf(edge.to);
    // Without ownership, a block need not take the payload.
    if (arguments.size() > 1 || (arguments.empty() && !body.hasOwnership()))
      continue;
    expectTypes("the block of a case", arguments,
                ArrayRef(chosen.type).drop_front(!chosen.hasPayload),
                "argument", "the case holds");
    if (!arguments.empty())
      checkForwarded(arguments[0]);
  }
}

/// It takes the enum, or else the payload of the only case that is left.
void BodyChecks::checkDefaultBlock() {
  ArrayRef<Edge> edges = body.cfg().successors(op->block);
  if (!op->aggregate || edges.empty())
    return;
  ArrayRef<StoredMember> members = op->aggregate->members;
  ArrayRef<Case> cases = body.casesOf(*op);
  const OpOperand &subject = op->operand(0);
  SmallVector<OpOperand, 4> arguments = argumentsOf(edges.back().to);
  if (arguments.size() == 1)
    checkForwarded(arguments[0]);
  if (cases.size() + 1 != members.size() && arguments.size() <= 1 &&
      (!arguments.empty() || body.ownershipOf(subject) == Ownership::Owned))
    expectTypes("the default block", arguments, ArrayRef(subject), "argument",
                "the switch passes");
}

/// The argument of a successor has the ownership of the terminator's operand.
void BodyChecks::checkForwarded(const OpOperand &argument) {
  Ownership subject = body.ownershipOf(op->operand(0));
  if (llvm::is_contained({Ownership::Owned, Ownership::Guaranteed}, subject) &&
      body.ownershipOf(argument) != subject &&
      !op->flags.has(Flag::Owned, Flag::Guaranteed, Flag::Unowned) &&
      rules.trivialityOf(argument.type, body.environment()) ==
          Triviality::NonTrivial)
    reportOwnership(argument, subject == Ownership::Owned
                                  ? "it comes from an owned value"
                                  : "it comes from a guaranteed value");
}

void BodyChecks::checkSwitchValue() {
  // Older compilers switched on functions too.
  if (TypeId subject = op->operand(0).type;
      !mayBe(subject, TypeCategory::BuiltinInteger) &&
      !mayBe(subject, TypeCategory::Function))
    return reportKind("a builtin integer", subject);
  llvm::SmallDenseSet<uint32_t, 8> seen;
  for (const OpOperand &key : op->operands.drop_front()) {
    expectType(key, op->operand(0).type, "the subject has");
    if (key.value && !seen.insert(key.value.index).second)
      report(Diag::WrongCases, mnemonic(),
             "has the case '" + spell(context, body, key) + "' twice");
  }
}

/// A `load` or a `store` says what it does to ownership just if there is any.
void BodyChecks::checkQualifier(TypeId moved) {
  if (op->opcode() != Opcode::Load && op->opcode() != Opcode::Store)
    return;
  if (op->flags.empty() == body.hasOwnership()) {
    report(Diag::WrongFlag, mnemonic(),
           body.hasOwnership()
               ? "needs an ownership qualifier in an '[ossa]' function"
               : "takes an ownership qualifier only in an '[ossa]' function");
    return;
  }
  if (!body.hasOwnership())
    return;
  Triviality triviality = rules.trivialityOf(moved, body.environment());
  bool isTrivial = op->has(Flag::Trivial);
  // A case such as `nil` is stored as a trivial value.
  bool hasOwnership =
      op->is(OpKind::Load)
          ? triviality == Triviality::NonTrivial
          : llvm::is_contained({Ownership::Owned, Ownership::Guaranteed},
                               body.ownershipOf(op->operand(0)));
  if (isTrivial ? hasOwnership : triviality == Triviality::Trivial)
    report(
        Diag::WrongFlag, mnemonic(),
        (isTrivial ? "cannot be [trivial] for '" : "must be [trivial] for '") +
            checks.spellInScope(moved) + "'");
}

void BodyChecks::checkStore() {
  expectType(op->operand(0), rules.pointeeOf(op->operand(1).type),
             "the address is of");
  checkQualifier(op->operand(0).type);
  if (op->opcode() == Opcode::StoreBorrow)
    checkStoreBorrow();
}

void BodyChecks::checkLoad() {
  checkQualifier(op->type);
  // Raw SIL may have opaque values. The layouts of other types depend on how
  // their modules were built.
  if (op->type &&
      (context[op->type].is(TypeKind::Parameter) ||
       context[op->type].is(Modifier::Any)) &&
      checks.module.isCanonical() && rules.passing == Passing::ByAddress &&
      checks.types.layoutOf(op->type, body.environment()).least ==
          Layout::AddressOnly)
    reportKind("the address of a loadable type", op->operand(0).type);
}

/// Raw SIL copies such values, and a mandatory pass takes the copies out.
void BodyChecks::checkCopy() {
  if (op->opcode() != Opcode::CopyValue || !checks.module.isCanonical())
    return;
  // A generic type may be copyable for some arguments.
  const Aggregate *aggregate = rules.aggregateOf(op->type);
  const Declaration *declaration =
      aggregate ? aggregate->nominal->declaration : nullptr;
  if (!declaration || !declaration->inherited ||
      !checks.types.catalog.argumentsOf(op->type).empty())
    return;
  for (TypeId inherited : context[declaration->inherited].children())
    if (context[inherited].is(TypeKind::Inverse) &&
        checks.spell(inherited) == "~Copyable")
      reportKind("a copyable value", op->type);
}

void BodyChecks::checkProjectBox() {
  TypeId box = rules.objectTypeOf(op->operand(0).type);
  if (!rules.isKnown(box))
    return;
  if (TypeNode node = context[box];
      node.is(TypeKind::Box) && op->index >= context[node[1]].numChildren)
    report(Diag::UnknownMember, checks.spellInScope(box), "such field");
}

void BodyChecks::checkBuiltin() {
  const BuiltinSignature *builtin = op->builtin;
  if (!builtin || builtin->name.builtin == Builtin::UnlistedIntrinsic) {
    NameId name = body.phraseOf(*op).string();
    const absl::Status &status = rules.builtinOf(name).status();
    if (builtin ||
        (absl::IsNotFound(status) && checks.options.allowUnknownInstructions))
      leaveUnchecked(context[name], Unchecked::Cause::UnknownInstruction);
    else
      report(Diag::UnknownBuiltin, context[name], messageOf(status));
    return;
  }
  if (builtin->isVariadic)
    return leaveUnchecked(context[body.phraseOf(*op).string()],
                          Unchecked::Cause::Insides);
  size_t count = std::clamp<size_t>(op->operands.size(), builtin->numRequired,
                                    builtin->parameters.size());
  expectTypes("the builtin", op->operands,
              ArrayRef(builtin->parameters).take_front(count), "operand",
              "the builtin's signature has");
  expectResult(builtin->result, "the builtin gives");
}
