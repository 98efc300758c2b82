// The messages that the checks of bodies share.

#include "BodyReports.h"
#include "BodyChecks.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

std::string witness::spell(const Context &context, const TypedBody &body,
                           ValueId value) {
  if (!value)
    return "undef";
  LocalName name = body.body().values[value.index].name;
  return "%" + (name.isNumber() ? llvm::utostr(name.number())
                                : context[name.name()].str());
}

Location witness::locationOfDefinition(const TypedBody &body, ValueId value) {
  if (!value)
    return {};
  const Op *definition = body.definitionOf(value);
  return definition ? body.locationOf(*definition)
                    : body[body.blockOf(value)].location;
}

SmallVector<OpOperand, 4> BodyChecks::argumentsOf(BlockId block) const {
  SmallVector<OpOperand, 4> arguments;
  for (uint32_t index = 0; index < body[block].numArguments; ++index) {
    ValueId argument = body[block].argument(index);
    arguments.push_back({argument, body.typeOf(argument)});
  }
  return arguments;
}

bool BodyChecks::expectCount(StringRef owner, size_t given, StringRef noun,
                             StringRef source, size_t expected) {
  if (given != expected)
    report(Diag::CountMismatch, owner, counted(given, noun), source, expected);
  return given == expected;
}

void BodyChecks::expectResult(TypeId expected, StringRef source) {
  if (op->numResults())
    return expectType({op->result(), op->type}, expected, source);
  if (mayBeSame(op->type, expected))
    return;
  noteWidths(op->type, expected);
  report(Diag::ValueType, "the result", checks.spellInScope(op->type), source,
         checks.spellInScope(expected));
}

void BodyChecks::noteWidths(TypeId given, TypeId expected) {
  StringRef a = builtinNameOf(context, rules.objectTypeOf(given)),
            b = builtinNameOf(context, rules.objectTypeOf(expected));
  if (std::min(a, b) == "Int32" && std::max(a, b) == "Int64")
    checks.mixesWordWidths = true;
}

void BodyChecks::reportType(const OpOperand &given, TypeId expected,
                            StringRef source) {
  if (checks.diagnostics.isFull())
    return;
  noteWidths(given.type, expected);
  Diagnostic &error = report(Diag::ValueType, spell(context, body, given),
                             checks.spellInScope(given.type), source,
                             checks.spellInScope(expected));
  if (Location defined = locationOfDefinition(body, given); defined != location)
    checks.noteAt(error, defined, "it is defined here");
}

void BodyChecks::reportKind(StringRef wanted, TypeId actual) {
  report(Diag::OperandKind, mnemonic(), wanted, checks.spellInScope(actual));
}

void BodyChecks::reportResultKind(StringRef wanted) {
  report(Diag::ResultKind, mnemonic(), wanted, checks.spellInScope(op->type));
}

void BodyChecks::reportOwnership(ValueId value, StringRef need) {
  static constexpr StringRef words[] = {"not marked with an ownership", "owned",
                                        "guaranteed", "unowned", "unknown"};
  Diagnostic &error = report(Diag::WrongOwnership, spell(context, body, value),
                             words[size_t(body.ownershipOf(value))], need);
  if (Location defined = locationOfDefinition(body, value); defined != location)
    checks.noteAt(error, defined, "it is defined here");
}

void BodyChecks::leaveUnchecked(StringRef name, Unchecked::Cause cause) {
  checks.unchecked.add(Unchecked::Subject::Instruction, location, name, cause);
}
